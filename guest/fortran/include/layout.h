// What the plugin tells the coarray library of a derived type: where its allocatable components lie.
#pragma once

/** The start of gfortran's table for a dynamic type. */
struct vtable {
  int hash;
  unsigned size;
  const void *extends, *initial_value, *copy;
  /** Runs the final subroutines on an array or a scalar, and frees its components. */
  void (*finalise)(void *descriptor, int element_size, _Bool with_coarrays);
};

/** A component that is allocatable, or that is a record with a layout of its own. */
struct part {
  int offset, rank;
  /** A record, or `count` of them, in place. Otherwise the part is a pointer, or a descriptor. */
  _Bool is_inline, is_coarray;
  unsigned count;
  /** Of an element, or of a character if there is a `length_at`. */
  unsigned size;
  const struct layout *element;
  /** Where its deferred length and its dynamic type lie, counted from the part; or 0. */
  int length_at, vtable_at;
};

struct layout {
  unsigned size, part_count;
  const struct part *parts;
  /** Null unless the type has a final subroutine of its own. */
  const struct vtable *vtable;
};

/** The linker gathers these from all files, so that the library can find the layout of a dynamic type. */
struct known_type {
  int hash;
  const struct layout *layout;
};

#define KNOWN_TYPE(number, hash)                                                                           \
  __attribute__((used, retain, section("coarray_types"))) static const struct known_type known##number = { \
      hash, &layouts[number]}
