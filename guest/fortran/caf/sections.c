// Describing the elements that one side of an assignment names. Moving them is transfer.c's job.
#include "caf.h"

SHARED struct element element_of(const struct descriptor *descriptor, int kind) {
  return (struct element){descriptor->type, kind, descriptor->element_size};
}

SHARED ptrdiff_t stride_in_bytes(const struct descriptor *descriptor, int dimension) {
  ptrdiff_t size = descriptor->element_size;
  return descriptor->dim[dimension].stride * (descriptor->span > size ? descriptor->span : size);
}

/** Adds an axis, along which the element `lower` lies at the section's present address. */
SHARED void add_triplet(struct section *section, struct triplet triplet, ptrdiff_t lower, ptrdiff_t stride) {
  if (triplet.step == 0) fatal("a coindexed section has a stride of 0");
  ptrdiff_t extent = (triplet.last - triplet.first + triplet.step) / triplet.step;
  section->address += (triplet.first - lower) * stride;
  section->axes[section->rank++] = (struct axis){extent < 0 ? 0 : extent, triplet.step * stride};
}

/** All of a local array or scalar. */
SHARED void describe(struct section *section, const struct descriptor *descriptor, int kind) {
  section->image = LOCAL;
  section->address = descriptor->data;
  section->element = element_of(descriptor, kind);
  section->rank = descriptor->rank;
  for (int k = 0; k < descriptor->rank; k++) {
    ptrdiff_t extent = descriptor->dim[k].upper - descriptor->dim[k].lower + 1;
    section->axes[k] = (struct axis){extent < 0 ? 0 : extent, stride_in_bytes(descriptor, k)};
  }
}

/** New local memory, which the caller frees. */
SHARED void describe_buffer(struct section *section, struct element element, size_t count) {
  section->image = LOCAL;
  section->address = allocate_or_die(count * element.size);
  section->element = element;
  section->rank = 1;
  section->axes[0] = (struct axis){count, element.size};
}

SHARED size_t count_of(const struct section *section) {
  size_t count = 1;
  for (int k = 0; k < section->rank; k++) count *= section->axes[k].extent;
  return count;
}

SHARED bool is_contiguous(const struct section *section) {
  ptrdiff_t bytes = section->element.size;
  for (const struct axis *axis = section->axes; axis < section->axes + section->rank; axis++) {
    if (axis->vector || (axis->extent != 1 && axis->stride != bytes)) return false;
    bytes *= axis->extent;
  }
  return true;
}

SHARED ptrdiff_t offset_along(const struct axis *axis, size_t position) {
  if (!axis->vector) return position * axis->stride;
  ptrdiff_t subscript = load_integer((const char *)axis->vector + position * axis->vector_kind, axis->vector_kind);
  return (subscript - axis->lower) * axis->stride;
}

/** The runtime would take an address in another coarray, or in the program's own memory. */
SHARED void check_within(const struct section *section, const struct coarray *coarray) {
  if (count_of(section) == 0) return;
  int64_t low = section->address - coarray->data, high = low + section->element.size;
  for (const struct axis *axis = section->axes; axis < section->axes + section->rank; axis++) {
    ptrdiff_t least = offset_along(axis, 0), most = least;
    for (size_t position = axis->vector ? 1 : axis->extent - 1; position < axis->extent; position++) {
      ptrdiff_t offset = offset_along(axis, position);
      if (offset < least) least = offset;
      if (offset > most) most = offset;
    }
    low += least;
    high += most;
  }
  if (low >= 0 && high <= coarray->bytes) return;
  fatal("the coindexed object is out of bounds: it lies at bytes %lld to %lld of a coarray of %zu bytes", low, high - 1,
        coarray->bytes);
}
