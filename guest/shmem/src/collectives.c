// Collectives. What the runtime lacks, or a group without a team, takes three steps: meet, get, meet again.
#include "internal.h"

static void meet(const struct group *group) {
  if (group->team != NO_TEAM) return coarray_sync_team(group->team, NULL);
  int32_t images[group->size];
  for (int pe = 0; pe < group->size; pe++) images[pe] = image_of(group, pe);
  coarray_sync_images(COARRAY_INITIAL_TEAM, images, group->size, NULL);
}

// Afterwards, no PE still reads this one's source.
static int part(const struct group *group) {
  shmem_quiet();
  meet(group);
  return 0;
}

// The runtime's syncs complete earlier puts and started gets, so a sync is a barrier too.
void shmem_sync_all(void) { coarray_sync_team(COARRAY_INITIAL_TEAM, NULL); }
void shmem_barrier_all(void) { coarray_sync_team(COARRAY_INITIAL_TEAM, NULL); }

int shmem_team_sync(shmem_team_t team) {
  if (team == SHMEM_TEAM_INVALID) return -1;
  meet(shmem_group_(team));
  return 0;
}

void (shmem_sync)(int PE_start, int logPE_stride, int PE_size, long *pSync) {
  meet(shmem_active_set_(&(struct group){0}, PE_start, logPE_stride, PE_size));
}

void shmem_barrier(int PE_start, int logPE_stride, int PE_size, long *pSync) {
  part(shmem_active_set_(&(struct group){0}, PE_start, logPE_stride, PE_size));
}

// Through the runtime, which checks both ranges.
static void copy(void *dest, const void *source, size_t bytes) {
  if (dest != source) coarray_get(shmem_my_pe(), source, dest, bytes, NULL);
}

int shmem_broadcast_(const struct group *group, void *dest, const void *source, size_t bytes, int root, bool to_root) {
  if (group == NULL) return -1;
  if (root < 0 || root >= group->size) shmem_fail_("there is no root %d among %d PEs", root, group->size);
  bool is_root = group->me == root;
  if (group->team != NO_TEAM) {
    coarray_broadcast(group->team, is_root ? (void *)source : dest, bytes, root, NULL);
  } else {
    meet(group);
    if (!is_root) coarray_get(image_of(group, root), source, dest, bytes, NULL);
    meet(group);
  }
  if (is_root && to_root) copy(dest, source, bytes);
  return 0;
}

int shmem_collect_(const struct group *group, void *dest, const void *source, size_t bytes, bool fixed) {
  if (group == NULL) return -1;
  static struct offer { const void *source; size_t bytes; } offered;
  struct offer offers[group->size];
  offered = (struct offer){source, bytes};
  meet(group);
  for (int pe = 0; pe < group->size; pe++) {
    coarray_start_get(image_of(group, pe), &offered, &offers[pe], sizeof offered, NULL);
  }
  shmem_quiet();
  for (int pe = 0; fixed && pe < group->size; pe++) {
    if (offers[pe].bytes != bytes) shmem_fail_("PE %d gives %zu bytes, and this PE %zu", pe, offers[pe].bytes, bytes);
  }
  char *next = dest;
  for (int pe = 0; pe < group->size; next += offers[pe++].bytes) {
    coarray_start_get(image_of(group, pe), offers[pe].source, next, offers[pe].bytes, NULL);
  }
  return part(group);
}

int shmem_alltoall_(const struct group *group, void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst,
                    size_t count, size_t size) {
  if (group == NULL) return -1;
  if (dst < 1 || sst < 1) shmem_fail_("the strides %td and %td must be 1 or more", dst, sst);
  size_t bytes = bytes_of(count, size);
  const char *from = (const char *)source + bytes_of(bytes_of(bytes, sst), group->me);
  meet(group);
  for (int step = 0; step < group->size; step++) {
    int pe = (group->me + step) % group->size;
    char *to = (char *)dest + bytes_of(bytes_of(bytes, dst), pe);
    if (dst == 1 && sst == 1) coarray_start_get(image_of(group, pe), from, to, bytes, NULL);
    else shmem_iget_(to, from, dst, sst, count, size, image_of(group, pe));
  }
  return part(group);
}

// The runtime has no 128-bit float.
static void combine_long_doubles(const void *left, void *right, size_t count, void *context) {
  const long double *a = left;
  long double *b = right;
  int op = *(int *)context;
  for (size_t k = 0; k < count; k++) {
    if (op == COARRAY_SUM) b[k] = a[k] + b[k];
    else if (op == COARRAY_PROD) b[k] = a[k] * b[k];
    else if (op == COARRAY_MIN ? a[k] < b[k] : a[k] > b[k]) b[k] = a[k];
  }
}

int shmem_reduce_(const struct group *group, void *dest, const void *source, size_t count, size_t size, int type,
                  int op) {
  if (group == NULL) return -1;
  size_t bytes = bytes_of(count, size);
  bool is_long_double = type == TYPE(long double);
  if (group->team != NO_TEAM) {
    if (dest != source) memmove(dest, source, bytes);
    if (!is_long_double) coarray_reduce(group->team, dest, count, type, op, COARRAY_ALL_IMAGES, NULL);
    else coarray_reduce_with(group->team, dest, count, size, combine_long_doubles, &op, COARRAY_ALL_IMAGES, NULL);
    return 0;
  }
  char *result = shmem_scratch_(bytes), *operand = shmem_scratch_(bytes);
  meet(group);
  coarray_get(image_of(group, 0), source, result, bytes, NULL);
  for (int pe = 1; pe < group->size; pe++) {
    coarray_get(image_of(group, pe), source, operand, bytes, NULL);
    if (is_long_double) combine_long_doubles(operand, result, count, &op);
    else shmem_accumulate_(result, operand, count, size, type, op, shmem_my_pe());
  }
  meet(group);
  copy(dest, result, bytes);
  free(result);
  free(operand);
  return 0;
}
