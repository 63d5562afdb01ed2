// The common statements, which move numbers with no conversion. A unit that inlines any step includes this file.
#pragma once

#include "walk.h"

/** The descriptor is of the same element on this image, which has the same address. */
INLINE char *checked_address(const struct coarray *coarray, const struct descriptor *remote) {
  size_t offset = remote->data - data_of(coarray);
  // An offset that is far too large was a negative one.
  int64_t low = offset > coarray->bytes && offset > INT32_MAX ? (int64_t)(int32_t)offset : (int64_t)offset;
  check_within(coarray, low, low + remote->element_size);
  return remote->data;
}

// One number at a fixed place is the only access that gfortran lowers itself. These have the parameters that it passes.

STEP(void, get_number)(struct coarray *coarray, size_t offset, int index, struct descriptor *remote, void *subscripts,
                       struct descriptor *local, int remote_kind, int local_kind, bool may_overlap, int *stat) {
  get_bytes(image_at(index), checked_address(coarray, remote), local->data, local->element_size);
}

STEP(void, send_number)(struct coarray *coarray, size_t offset, int index, struct descriptor *remote, void *subscripts,
                        struct descriptor *local, int remote_kind, int local_kind, bool may_overlap, int *stat,
                        void *team) {
  put_bytes(image_at(index), checked_address(coarray, remote), local->data, local->element_size);
}

#define GET_NUMBER(name, T)                                                                                      \
  STEP(T, get_##name)(struct walk *from) {                                                                       \
    T value = 0;                                                                                                 \
    end_walk(from, arrive(from) && get_bytes(from->section.image, from->section.address, &value, sizeof value)); \
    return value;                                                                                                \
  }
NUMBERS(GET_NUMBER)

/** A walk whose address got to the library could not stay in registers. */
INLINE const struct section *copy_section(struct section *copy, const struct section *section, int rank) {
  copy->image = section->image;
  copy->address = section->address;
  copy->element = section->element;
  copy->rank = rank;
  for (int k = 0; k < rank; k++) copy->axes[k] = section->axes[k];
  return copy;
}

/** The common case is one shape, which the runtime can describe. `assign` has all other cases, and the errors. */
INLINE bool move_numbers(const struct section *to, const struct section *from, int rank, bool is_put) {
  size_t bytes = to->element.size;
  bool is_common = is_strided(to, rank) & is_strided(from, rank);
  for (int k = 0; k < rank; bytes *= to->axes[k++].extent) is_common &= to->axes[k].extent == from->axes[k].extent;
  if (__builtin_expect(!is_common || bytes == 0, false)) {
    struct section target, source;
    return assign(copy_section(&target, to, rank), copy_section(&source, from, rank));
  }
  if (is_contiguous(to, rank) & is_contiguous(from, rank)) return move_bytes(to, from, is_put, bytes);
  coarray_section target, source;
  describe_strided(&target, to, rank);
  describe_strided(&source, from, rank);
  return move_described(is_put ? to->image : from->image, &target, &source, is_put);
}

/** The sides have one type and rank, and only one is coindexed. */
STEP(void, assign_numbers)(struct walk *to, struct walk *from, int rank, bool is_put) {
  bool reached = (arrive(to) & arrive(from)) && move_numbers(&to->section, &from->section, rank, is_put);
  end_walk(to, reached);
  end_walk(from, reached);
}

STEP(void, atomic)(struct walk *atom, int operator, int32_t value, int32_t expected, void *old, int old_kind, void *stat,
                   int stat_kind) {
  void *address = arrive(atom) ? atom->section.address : NULL;
  int image = image_of(&atom->section);
  end_walk(atom, update_atom(image, address, operator, value, expected, old, old_kind, stat, stat_kind));
}
