// Assignment between two sections, of which either may be on another image.
#include "caf.h"

/** Whether the import reached its image. One that met any other error is made again with no stat, to be reported. */
#define REACHES(import, ...)                                                       \
  ({                                                                               \
    int code;                                                                      \
    import(__VA_ARGS__, &code);                                                    \
    if (code != COARRAY_OK && code != COARRAY_FAILED_IMAGE) import(__VA_ARGS__, NULL); \
    code != COARRAY_FAILED_IMAGE;                                                  \
  })

SHARED bool get_bytes(int image, const void *remote, void *local, size_t bytes) {
  return REACHES(coarray_get, image, remote, local, bytes);
}

SHARED bool put_bytes(int image, void *remote, const void *local, size_t bytes) {
  return REACHES(coarray_put, image, remote, local, bytes, NULL);
}

/** The offset of every element from `origin`, in array element order. */
static int32_t *list_offsets(const struct section *section, size_t count, int64_t origin) {
  int32_t *offsets = allocate_or_die(count * sizeof *offsets);
  size_t done = 1;
  offsets[0] = -origin;
  for (const struct axis *axis = section->axes; axis < section->axes + section->rank; done *= axis++->extent) {
    // Backwards, since the first block is the pattern for the others.
    for (size_t position = axis->extent; position-- > 0;) {
      uint32_t offset = offset_along(axis, position);
      for (size_t k = 0; k < done; k++) offsets[position * done + k] = offsets[k] + offset;
    }
  }
  return offsets;
}

/** A scalar is repeated `count` times. The caller frees the index. */
static void to_runtime(coarray_section *into, const struct section *section, size_t count) {
  bool is_listed = false;
  for (const struct axis *axis = section->axes; axis < section->axes + section->rank; axis++) {
    is_listed |= axis->vector || axis->stride != (int32_t)axis->stride;
  }
  // The runtime's offsets are signed and of 32 bits, which from the middle reach across any array.
  int64_t low = 0, high = 0;
  if (is_listed) find_span(section, &low, &high);
  int64_t middle = low + (high - low) / 2 / section->element.size * section->element.size;
  into->address = section->address + middle;
  into->type = COARRAY_OPAQUE(section->element.size);
  into->index = is_listed ? list_offsets(section, count, middle) : NULL;
  if (is_listed || section->rank == 0) {
    into->rank = 1;
    into->axes[0].extent = count;
    into->axes[0].stride = is_listed ? 1 : 0;
    return;
  }
  into->rank = section->rank;
  for (int k = 0; k < section->rank; k++) {
    into->axes[section->rank - 1 - k].extent = section->axes[k].extent;
    into->axes[section->rank - 1 - k].stride = section->axes[k].stride;
  }
}

/** The elements are alike, and one side is local. */
static bool move(const struct section *to, const struct section *from, size_t count) {
  bool is_put = to->image != LOCAL;
  int image = image_of(is_put ? to : from);
  if (count_of(from) == count && is_contiguous(to) && is_contiguous(from)) {
    size_t bytes = count * to->element.size;
    return is_put ? put_bytes(image, to->address, from->address, bytes)
                  : get_bytes(image, from->address, to->address, bytes);
  }
  coarray_section target, source;
  to_runtime(&target, to, count);
  to_runtime(&source, from, count);
  bool reached = is_put ? REACHES(coarray_put_section, image, &target, &source, NULL)
                        : REACHES(coarray_get_section, image, &source, &target);
  free((void *)target.index);
  free((void *)source.index);
  return reached;
}

static bool move_through_buffer(const struct section *to, const struct section *from, size_t count) {
  size_t given = count_of(from);
  struct section buffer;
  describe_buffer(&buffer, from->element, given);
  bool reached = from->element.size == 0 || move(&buffer, from, given);
  if (reached && !same_representation(to->element, from->element)) {
    char *packed = buffer.address;
    describe_buffer(&buffer, to->element, given);
    convert(buffer.address, to->element, packed, from->element, given);
    free(packed);
  }
  if (from->rank == 0) buffer.rank = 0;
  reached = reached && move(to, &buffer, count);
  free(buffer.address);
  return reached;
}

SHARED bool assign(const struct section *to, const struct section *from) {
  size_t count = count_of(to);
  if (from->rank > 0 && count_of(from) != count) {
    fatal("the sides of the assignment differ in shape: %zu elements on the left, and %zu on the right", count,
          count_of(from));
  }
  for (int k = 0; count > 0 && to->rank == from->rank && k < to->rank; k++) {
    if (to->axes[k].extent == from->axes[k].extent) continue;
    fatal(
        "the sides of the assignment differ in shape: dimension %d has %zu elements on the left, and %zu on the right",
        k + 1, to->axes[k].extent, from->axes[k].extent);
  }
  if (count == 0 || to->element.size == 0) return true;
  bool direct = same_representation(to->element, from->element) && (to->image == LOCAL || from->image == LOCAL);
  return direct ? move(to, from, count) : move_through_buffer(to, from, count);
}

SHARED bool gather(struct section *buffer, const struct section *from, size_t count) {
  describe_buffer(buffer, from->element, count);
  bool reached = assign(buffer, from);
  if (!reached) memset(buffer->address, 0, count * from->element.size);
  return reached;
}
