// The elements that one side of an assignment names, and the transfers of those that the runtime can move as they are.
// A function that takes the `rank` gets it as a constant when it is inlined, and its loop is then unrolled.
#pragma once

#include "library.h"

struct element {
  enum type type;
  int kind;
  size_t size;
};

/** In place of an image: memory that is no coindexed object. */
enum { LOCAL = -1 };

/** The first axis is the fastest. */
struct section {
  int image;
  char *address;
  struct element element;
  int rank;
  struct axis {
    size_t extent;
    /** In bytes. */
    int64_t stride;
    /** With a vector subscript, element i lies `vector[i]` strides from the address. */
    int32_t *vector;
  } axes[MAX_RANK];
};

/** Any assignment. Like all transfers, it returns whether the images were there: one to a failed image does nothing. */
__attribute__((nomerge)) bool assign(const struct section *to, const struct section *from) LINKED_AS(assign_sections);

INLINE int image_of(const struct section *section) { return section->image == LOCAL ? job.me : section->image; }

INLINE bool is_contiguous(const struct section *section, int rank) {
  int64_t bytes = section->element.size;
  bool is = true;
  for (int k = 0; k < rank; bytes *= section->axes[k++].extent) {
    is = is && !section->axes[k].vector && (section->axes[k].extent == 1 || section->axes[k].stride == bytes);
  }
  return is;
}

/** Whether the runtime's strides, which have 32 bits, describe it. */
INLINE bool is_strided(const struct section *section, int rank) {
  bool is = true;
  for (int k = 0; k < rank; k++) {
    is = is && !section->axes[k].vector && section->axes[k].stride == (int32_t)section->axes[k].stride;
  }
  return is;
}

INLINE void describe_strided(coarray_section *into, const struct section *section, int rank) {
  into->address = section->address;
  into->type = COARRAY_OPAQUE(section->element.size);
  into->index = NULL;
  into->rank = rank;
  for (int k = 0; k < rank; k++) {
    into->axes[rank - 1 - k].extent = section->axes[k].extent;
    into->axes[rank - 1 - k].stride = section->axes[k].stride;
  }
}

/** Whether the import reached its image. One that met any other error is made again with no stat, to be reported. */
#define REACHES(import, ...)                                                                       \
  ({                                                                                               \
    int code;                                                                                      \
    [[clang::nomerge]] import(__VA_ARGS__, &code);                                                 \
    bool is_error = __builtin_expect(code != COARRAY_OK, false) && code != COARRAY_FAILED_IMAGE;   \
    if (is_error) [[clang::nomerge]] import(__VA_ARGS__, NULL);                                    \
    code != COARRAY_FAILED_IMAGE;                                                                  \
  })

INLINE bool get_bytes(int image, const void *remote, void *local, size_t bytes) {
  return REACHES(coarray_get, image, remote, local, bytes);
}

INLINE bool put_bytes(int image, void *remote, const void *local, size_t bytes) {
  return REACHES(coarray_put, image, remote, local, bytes, NULL);
}

/** One of the sections is local. Both are contiguous. */
INLINE bool move_bytes(const struct section *to, const struct section *from, bool is_put, size_t bytes) {
  return is_put ? put_bytes(to->image, to->address, from->address, bytes)
                : get_bytes(image_of(from), from->address, to->address, bytes);
}

INLINE bool move_described(int image, const coarray_section *to, const coarray_section *from, bool is_put) {
  return is_put ? REACHES(coarray_put_section, image, to, from, NULL) : REACHES(coarray_get_section, image, from, to);
}
