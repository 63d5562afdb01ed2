// Assignment between two sections, of which either may be on another image.
#include "caf.h"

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
  bool is_listed = !is_strided(section, section->rank);
  if (!is_listed && section->rank > 0) return describe_strided(into, section, section->rank);
  // The runtime's offsets are signed and of 32 bits, which from the middle reach across any array.
  int64_t low, high;
  find_span(section, &low, &high);
  int64_t middle = low + (high - low) / 2 / section->element.size * section->element.size;
  describe_strided(into, section, 0);
  into->address = section->address + middle;
  into->index = is_listed ? list_offsets(section, count, middle) : NULL;
  into->rank = 1;
  into->axes[0].extent = count;
  into->axes[0].stride = is_listed ? 1 : 0;
}

/** The elements are alike, and one side is local. */
static bool move(const struct section *to, const struct section *from, size_t count) {
  bool is_put = to->image != LOCAL;
  if (count_of(from) == count && is_contiguous(to, to->rank) && is_contiguous(from, from->rank)) {
    return move_bytes(to, from, is_put, count * to->element.size);
  }
  coarray_section target, source;
  to_runtime(&target, to, count);
  to_runtime(&source, from, count);
  bool reached = move_described(image_of(is_put ? to : from), &target, &source, is_put);
  if (target.index) free((void *)target.index);
  if (source.index) free((void *)source.index);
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

bool assign(const struct section *to, const struct section *from) {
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
