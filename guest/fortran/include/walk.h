// Following a designator such as `a(i)[2]%b(:)%c` to its elements. The plugin calls one function for each step, and
// hands each the result of the one before. An allocatable or pointer component costs one get, of its descriptor.
//
// The plugin counts the dimensions and the axes, so that an inlined step has no subscript that varies.
#pragma once

#include "section.h"

/** For a bound of a range that is left out. */
#define NO_BOUND INT64_MIN

/** A designator that is being followed, step by step, to its elements. */
struct walk {
  struct section section;
  /** Of the elements, if they have allocatable components. */
  const struct layout *layout;
  enum { FOUND, NOT_ALLOCATED, IMAGE_FAILED } outcome;
  /** The index of the image, from 0 while the cosubscripts come in. */
  int64_t index;
  struct any_stat stat;
  /** The array that the next subscripts apply to. */
  int rank;
  struct dimension {
    int64_t lower, upper, stride;
  } dimensions[MAX_RANK];
  /** Whether the section is all of that array, and so has its bounds. */
  bool is_whole;
  /** Whether it is a dummy whose last bound says nothing, so that its elements need only lie in the coarray. */
  bool is_open;
  bool is_empty;
  /** Of the first element from the address, until the subscripts have been checked. */
  int64_t offset;
  /** The least and the greatest offset of an element from there. */
  int64_t low, high;
  /** The first subscript that was out of bounds. That is no error if the section turns out to be empty. */
  struct stray {
    const char *name;
    int name_length, dimension;
    int64_t subscript, lower, upper;
  } stray;
  struct walk *next;
};

#ifdef COARRAY_LIBRARY
/** Sets any STAT= of the image selector, and frees the walk. */
static void end_walk(struct walk *walk, bool reached);
#else
// A walk that is inlined has no STAT= and no vector subscript, and ends with its statement.
#define _coarray_inline_new_walk() &(struct walk){}
INLINE void end_walk(struct walk *walk, bool reached) {}
#endif

STEP(struct walk *, at_scalar)(struct walk *walk, size_t size, bool is_string, char *address, size_t length) {
  walk->section.image = LOCAL;
  walk->section.address = address;
  walk->section.element.size = is_string ? size * length : size;
  walk->section.rank = walk->rank = walk->index = walk->offset = walk->low = walk->high = 0;
  walk->outcome = FOUND;
  walk->stat.variable = NULL;
  walk->stray.name = NULL;
  walk->is_open = walk->is_whole = walk->is_empty = false;
  return walk;
}

INLINE void take_bounds(struct walk *walk, const struct descriptor *array, int rank, int64_t unit) {
  walk->rank = rank;
  for (int k = 0; k < rank; k++) {
    walk->dimensions[k] = (struct dimension){array->dim[k].lower, array->dim[k].upper, array->dim[k].stride * unit};
  }
}

/** With `has_span` the array is a pointer, whose elements may be components of larger ones. */
STEP(struct walk *, at_array)(struct walk *walk, int rank, bool has_span, size_t size, bool is_string,
                                const struct descriptor *array, size_t length) {
  CALL_STEP(at_scalar)(walk, size, is_string, array->data, length);
  int64_t unit = walk->section.element.size;
  take_bounds(walk, array, rank, has_span && unit > 0 && array->span > unit ? array->span : unit);
  return walk;
}

STEP(struct walk *, open_ended)(struct walk *walk) {
  walk->is_open = true;
  return walk;
}

/** The last cosubscript comes first. */
STEP(struct walk *, cosubscript)(struct walk *walk, int64_t subscript, int64_t lower, int64_t upper) {
  walk->index = walk->index * (upper - lower + 1) + subscript - lower;
  return walk;
}

STEP(struct walk *, on_image)(struct walk *walk, const coarray_team *team, void *stat, int stat_kind) {
  if (!walk->section.address) fatal("the coarray is not allocated");
  walk->section.image = team ? image_in(*team, walk->index + 1) : image_at(walk->index + 1);
  walk->stat = (struct any_stat){stat, stat_kind};
  return walk;
}

INLINE void check_subscript(struct walk *walk, int k, int64_t subscript, const char *name, size_t name_length) {
  const struct dimension *bounds = &walk->dimensions[k];
  if (__builtin_expect(subscript >= bounds->lower && subscript <= bounds->upper, true)) return;
  bool is_open = walk->is_open && k == walk->rank - 1 && subscript == (int32_t)subscript;
  if (is_open || walk->stray.name) return;
  walk->stray = (struct stray){name, name_length, k + 1, subscript, bounds->lower, bounds->upper};
}

/** Checks the subscripts so far, and moves the address to the first element. */
INLINE void settle(struct walk *walk) {
  struct section *section = &walk->section;
  const struct stray *stray = &walk->stray;
  if (stray->name && !walk->is_empty) {
    fatal("%.*s is out of bounds: subscript %lld in dimension %d is outside the bounds %lld:%lld that the array has on "
          "image %d", stray->name_length, stray->name, stray->subscript, stray->dimension, stray->lower, stray->upper,
          image_of(section) + 1);
  }
  if (walk->is_open && !walk->is_empty) {
    const struct coarray *coarray = coarray_around(section->address);
    int64_t start = (size_t)(section->address - coarray->data) + walk->offset;
    check_within(coarray, start + walk->low, start + walk->high + section->element.size);
  }
  section->address = (char *)((uintptr_t)section->address + (uintptr_t)walk->offset);
  walk->offset = 0;
  walk->is_open = false;
}

/** Whether the elements are there. It ends the job unless they are, or their image has failed. */
INLINE bool arrive(struct walk *walk) {
  if (walk->outcome == NOT_ALLOCATED) {
    fatal("the component is not allocated or associated on image %d", image_of(&walk->section) + 1);
  }
  if (walk->outcome == FOUND) settle(walk);
  return walk->outcome == FOUND;
}

/** The elements along the axis lie from `first` to `last` bytes past the first, or the other way round. */
INLINE void add_axis(struct walk *walk, int position, struct axis axis, int64_t first, int64_t last) {
  walk->section.axes[position] = axis;
  walk->section.rank = position + 1;
  walk->is_empty |= axis.extent == 0;
  walk->low += first < last ? first : last;
  walk->high += first < last ? last : first;
}

INLINE void add_range(struct walk *walk, int position, int64_t extent, int64_t stride) {
  size_t kept = extent <= 0 || walk->outcome != FOUND ? 0 : extent < INT32_MAX ? extent : INT32_MAX;
  add_axis(walk, position, (struct axis){kept, stride}, 0, ((int64_t)kept - 1) * stride);
}

STEP(struct walk *, element)(struct walk *walk, int k, int64_t subscript, const char *name, size_t name_length) {
  check_subscript(walk, k, subscript, name, name_length);
  walk->offset += (subscript - walk->dimensions[k].lower) * walk->dimensions[k].stride;
  return walk;
}

STEP(struct walk *, range)(struct walk *walk, int k, int axis, int64_t first, int64_t last, int64_t step,
                           const char *name, size_t name_length) {
  const struct dimension *bounds = &walk->dimensions[k];
  if (step == 0) fatal("a coindexed section has a stride of 0");
  if (first == NO_BOUND) first = bounds->lower;
  if (last == NO_BOUND) last = bounds->upper;
  int64_t extent = step == 1 ? last - first + 1 : (last - first + step) / step;
  add_range(walk, axis, extent, step * bounds->stride);
  if (walk->section.axes[axis].extent == 0) return walk;
  check_subscript(walk, k, first + (extent - 1) * step, name, name_length);
  return CALL_STEP(element)(walk, k, first, name, name_length);
}

STEP(struct walk *, whole)(struct walk *walk, int rank, bool keeps_bounds) {
  walk->is_whole = keeps_bounds;
  for (int k = 0; k < rank; k++) {
    const struct dimension *bounds = &walk->dimensions[k];
    size_t extent = walk->outcome == FOUND && bounds->upper >= bounds->lower ? bounds->upper - bounds->lower + 1 : 0;
    add_axis(walk, k, (struct axis){extent, bounds->stride}, 0, ((int64_t)extent - 1) * bounds->stride);
  }
  return walk;
}

STEP(struct walk *, component)(struct walk *walk, ptrdiff_t offset, size_t size) {
  if (walk->is_open && walk->outcome == FOUND) settle(walk);
  walk->offset += offset;
  walk->section.element.size = size;
  walk->rank = 0;
  walk->is_whole = false;
  return walk;
}

/** Of a component of a fixed shape. */
STEP(struct walk *, dimension)(struct walk *walk, int k, int64_t lower, int64_t upper) {
  struct dimension *bounds = &walk->dimensions[k];
  int64_t stride = k == 0 ? walk->section.element.size : bounds[-1].stride * (bounds[-1].upper - bounds[-1].lower + 1);
  *bounds = (struct dimension){lower, upper, stride};
  walk->rank = k + 1;
  return walk;
}

/** The component is allocatable or a pointer. Its deferred length and its dynamic type lie so far from it, unless 0. */
STEP(struct walk *, follow)(struct walk *walk, int rank, ptrdiff_t length_at, ptrdiff_t vtable_at, bool has_span) {
  struct section *section = &walk->section;
  int image = image_of(section);
  union any_descriptor fetched;
  const struct vtable *type = NULL;
  size_t length = 0, bytes = rank > 0 ? descriptor_size(rank) : sizeof(void *);
  if (walk->outcome == FOUND) {
    settle(walk);
    bool reached = get_bytes(image, section->address, &fetched, bytes) &&
                   (!length_at || get_bytes(image, section->address + length_at, &length, sizeof length)) &&
                   (!vtable_at || get_bytes(image, section->address + vtable_at, &type, sizeof type));
    walk->outcome = !reached ? IMAGE_FAILED : fetched.of.data ? FOUND : NOT_ALLOCATED;
  }
  if (walk->outcome != FOUND) __builtin_memset(&fetched, length = 0, bytes);
  if (length_at) section->element.size *= length;
  section->address = fetched.of.data;
  int64_t size = walk->outcome == FOUND && type ? type->size : section->element.size;
  take_bounds(walk, &fetched.of, rank, rank > 0 && has_span && fetched.of.span > size ? fetched.of.span : size);
  return walk;
}

/** The last step of every walk. */
STEP(struct walk *, typed)(struct walk *walk, enum type type, int kind, const struct layout *layout) {
  walk->section.element.type = type;
  walk->section.element.kind = kind;
  walk->layout = layout;
  if (layout) walk->section.element.size = layout->size;
  return walk;
}
