// The most common access, which is the only one that gfortran lowers itself: one number, with no conversion.
#include "caf.h"

/** The descriptor is of the same element on this image, which has the same address. */
static char *checked_address(const struct coarray *coarray, const struct descriptor *remote) {
  size_t offset = remote->data - data_of(coarray);
  // An offset that is far too large was a negative one.
  int64_t low = offset > coarray->bytes && offset > INT32_MAX ? (int64_t)(int32_t)offset : (int64_t)offset;
  check_within(coarray, low, low + remote->element_size);
  return remote->data;
}

void CAF(get_number)(struct coarray *coarray, size_t offset, int index, struct descriptor *remote, void *subscripts,
                     struct descriptor *local, int remote_kind, int local_kind, bool may_overlap, int *stat) {
  get_bytes(image_at(index), checked_address(coarray, remote), local->data, local->element_size);
}

void CAF(send_number)(struct coarray *coarray, size_t offset, int index, struct descriptor *remote, void *subscripts,
                      struct descriptor *local, int remote_kind, int local_kind, bool may_overlap, int *stat,
                      void *team) {
  put_bytes(image_at(index), checked_address(coarray, remote), local->data, local->element_size);
}
