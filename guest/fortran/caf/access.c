// Coindexed objects that gfortran gives as an offset and a descriptor: `a(i, :)[2]`.
#include "caf.h"

static void describe_coindexed(struct section *section, const struct coarray *coarray, size_t offset, int image,
                               const struct descriptor *descriptor, const struct subscript *subscripts, int kind) {
  char *data = data_of(coarray);
  describe(section, descriptor, kind);
  section->image = image;
  section->address = data + offset;
  if (subscripts) section->rank = 0;
  for (int k = 0; subscripts && k < descriptor->rank; k++) {
    const struct subscript *subscript = &subscripts[k];
    ptrdiff_t lower = descriptor->dim[k].lower, stride = stride_in_bytes(descriptor, k);
    struct axis listed = {subscript->count, stride, subscript->vector, subscript->kind, lower};
    if (subscript->count == 0) add_triplet(section, subscript->triplet, lower, stride);
    else section->axes[section->rank++] = listed;
  }
  check_within(section, coarray);
}

/** An empty vector subscript looks like a triplet of undefined values, so it shows only on the other side. */
static bool is_empty(const struct section *local, const struct subscript *subscripts) {
  return subscripts && count_of(local) == 0;
}

/** The most common access: one element, with no conversion. */
static bool is_plain_scalar(const struct coarray *coarray, size_t offset, const struct descriptor *remote,
                            const struct descriptor *local, int remote_kind, int local_kind) {
  return (remote->rank | local->rank) == 0 && remote_kind == local_kind && remote->type == local->type &&
         remote->element_size == local->element_size && coarray && coarray->data &&
         (uint64_t)offset + remote->element_size <= coarray->bytes;
}

void CAF(get)(struct coarray *coarray, size_t offset, int index, struct descriptor *remote,
              struct subscript *subscripts, struct descriptor *local, int remote_kind, int local_kind, bool may_overlap,
              int *stat) {
  int image = image_at(index);
  if (is_plain_scalar(coarray, offset, remote, local, remote_kind, local_kind)) {
    return report_access(get_bytes(image, coarray->data + offset, local->data, local->element_size), stat);
  }
  struct section to, from;
  describe(&to, local, local_kind);
  if (is_empty(&to, subscripts)) return report_access(true, stat);
  describe_coindexed(&from, coarray, offset, image, remote, subscripts, remote_kind);
  report_access(assign(&to, &from), stat);
}

void CAF(send)(struct coarray *coarray, size_t offset, int index, struct descriptor *remote,
               struct subscript *subscripts, struct descriptor *local, int remote_kind, int local_kind,
               bool may_overlap, int *stat, coarray_team *team) {
  int image = team ? coarray_translate_image(*team, index - 1, COARRAY_INITIAL_TEAM) : image_at(index);
  if (is_plain_scalar(coarray, offset, remote, local, remote_kind, local_kind)) {
    return report_access(put_bytes(image, coarray->data + offset, local->data, local->element_size), stat);
  }
  struct section to, from;
  describe(&from, local, local_kind);
  if (is_empty(&from, subscripts)) return report_access(true, stat);
  describe_coindexed(&to, coarray, offset, image, remote, subscripts, remote_kind);
  report_access(assign(&to, &from), stat);
}

void CAF(sendget)(struct coarray *target, size_t target_offset, int target_index, struct descriptor *target_descriptor,
                  struct subscript *target_subscripts, struct coarray *source, size_t source_offset, int source_index,
                  struct descriptor *source_descriptor, struct subscript *source_subscripts, int target_kind,
                  int source_kind, bool may_overlap, int *stat) {
  struct section to, from;
  describe_coindexed(&to, target, target_offset, image_at(target_index), target_descriptor, target_subscripts,
                     target_kind);
  describe_coindexed(&from, source, source_offset, image_at(source_index), source_descriptor, source_subscripts,
                     source_kind);
  if (to.image == job.me) to.image = LOCAL;
  report_access(assign(&to, &from), stat);
}
