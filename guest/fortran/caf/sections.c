// Describing the elements that one side of an assignment names. Moving them is transfer.c's job.
#include "caf.h"

SHARED struct element element_of(const struct descriptor *descriptor, int kind) {
  return (struct element){descriptor->type, kind, descriptor->element_size};
}

/** All of a local array or scalar. */
SHARED void describe(struct section *section, const struct descriptor *descriptor, int kind) {
  section->image = LOCAL;
  section->address = descriptor->data;
  section->element = element_of(descriptor, kind);
  section->rank = descriptor->rank;
  int64_t size = descriptor->element_size,
          unit = descriptor->rank > 0 && descriptor->span > size ? descriptor->span : size;
  for (int k = 0; k < descriptor->rank; k++) {
    section->axes[k] = (struct axis){extent_within(&descriptor->dim[k]), descriptor->dim[k].stride * unit};
  }
}

/** New local memory, which the caller frees. */
SHARED void describe_buffer(struct section *section, struct element element, size_t count) {
  section->image = LOCAL;
  if ((uint64_t)count * element.size > SIZE_MAX) fatal("no memory for %zu elements of %zu bytes", count, element.size);
  section->address = allocate_or_die(count * element.size);
  section->element = element;
  section->rank = 1;
  section->axes[0] = (struct axis){count, element.size};
}

SHARED void describe_packed(struct descriptor *array, char *data, struct element element, const struct section *model) {
  *array = (struct descriptor){data, 0, element.size, .rank = model->rank, .type = element.type, .span = element.size};
  ptrdiff_t stride = 1;
  for (int k = 0; k < model->rank; stride *= model->axes[k++].extent) {
    array->dim[k] = (struct bounds){stride, 1, model->axes[k].extent};
    array->offset -= stride;
  }
}

SHARED char *address_at(const struct section *section, size_t position) {
  char *address = section->address;
  for (const struct axis *axis = section->axes; axis < section->axes + section->rank; position /= axis++->extent) {
    address += offset_along(axis, position % axis->extent);
  }
  return address;
}

SHARED size_t count_of(const struct section *section) {
  size_t count = 1;
  for (int k = 0; k < section->rank; k++) count *= section->axes[k].extent;
  return count;
}

SHARED int64_t offset_along(const struct axis *axis, size_t position) {
  return (axis->vector ? (int64_t)axis->vector[position] : (int64_t)position) * axis->stride;
}

SHARED void find_span(const struct section *section, int64_t *low, int64_t *high) {
  *low = *high = 0;
  for (const struct axis *axis = section->axes; axis < section->axes + section->rank; axis++) {
    int64_t least = offset_along(axis, 0), most = least;
    for (size_t position = axis->vector ? 1 : axis->extent - 1; position < axis->extent; position++) {
      int64_t offset = offset_along(axis, position);
      if (offset < least) least = offset;
      if (offset > most) most = offset;
    }
    *low += least;
    *high += most;
  }
}
