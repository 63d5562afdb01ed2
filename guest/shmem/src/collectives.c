// Collectives. Each is one call of the runtime, on the runtime's team of the group.
#include "internal.h"

#include <stdio.h>

// The runtime's collectives all complete earlier puts and started gets. OpenSHMEM promises that only of a barrier.
void shmem_sync_all(void) {
  MEANWHILE(traits, COMPLETES_NOTHING);
  coarray_sync_team(COARRAY_INITIAL_TEAM, NULL);
}

void shmem_barrier_all(void) {
  // If this PE goes on to compute, shmem_global_exit cannot make it flush.
  fflush(NULL);
  if (!shmem_exiting_) coarray_sync_team(COARRAY_INITIAL_TEAM, NULL);
}

int shmem_team_sync(shmem_team_t team) {
  if (team == SHMEM_TEAM_INVALID) return -1;
  MEANWHILE(traits, COMPLETES_NOTHING);
  coarray_sync_team(shmem_group_(team)->team, NULL);
  return 0;
}

void (shmem_sync)(int PE_start, int logPE_stride, int PE_size, long *pSync) {
  MEANWHILE(traits, COMPLETES_NOTHING);
  coarray_sync_team(shmem_active_set_(PE_start, logPE_stride, PE_size)->team, NULL);
}

void shmem_barrier(int PE_start, int logPE_stride, int PE_size, long *pSync) {
  coarray_sync_team(shmem_active_set_(PE_start, logPE_stride, PE_size)->team, NULL);
}

int shmem_broadcast_(const struct group *group, void *dest, const void *source, size_t bytes, int root, bool to_root) {
  if (group == NULL) return -1;
  if (root < 0 || root >= group->size) shmem_fail_("there is no root %d among %d PEs", root, group->size);
  bool is_root = group->me == root;
  MEANWHILE(traits, COMPLETES_NOTHING | (is_root ? 0 : NOT_THE_ROOT));
  coarray_broadcast_into(group->team, is_root && !to_root ? NULL : dest, source, bytes, root, NULL);
  return 0;
}

int shmem_collect_(const struct group *group, void *dest, const void *source, size_t bytes, bool fixed) {
  if (group == NULL) return -1;
  MEANWHILE(traits, COMPLETES_NOTHING);
  // Only all_gather checks that the sizes agree.
  if (fixed) coarray_all_gather(group->team, dest, source, bytes, NULL);
  else coarray_collect(group->team, dest, source, bytes, NULL);
  return 0;
}

int shmem_alltoall_(const struct group *group, void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst,
                    size_t count, size_t size) {
  if (group == NULL) return -1;
  MEANWHILE(traits, COMPLETES_NOTHING);
  coarray_all_to_all(group->team, dest, source, count, size, dst, sst, NULL);
  return 0;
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
  MEANWHILE(traits, COMPLETES_NOTHING);
  if (type != TYPE(long double)) {
    coarray_reduce_into(group->team, dest, source, count, type, op, NULL);
  } else {
    // This copy goes through the runtime, which checks both ranges.
    coarray_get(shmem_my_pe(), source, dest, bytes_of(count, size), NULL);
    coarray_reduce_with(group->team, dest, count, size, combine_long_doubles, &op, COARRAY_ALL_IMAGES, NULL);
  }
  return 0;
}

// An all-gather, and a sum of the first of its parts. That follows the tree of a reduction, to have the same bits.
int shmem_scan_(const struct group *group, void *dest, const void *source, size_t count, size_t size, int type,
                bool inclusive) {
  if (group == NULL) return -1;
  size_t bytes = bytes_of(count, size);
  char *parts = shmem_scratch_(bytes_of(bytes, group->size));
  shmem_collect_(group, parts, source, bytes, true);
  int summed = group->me + inclusive;
  if (summed == 0) memset(parts, 0, bytes);
  for (int width = 1; width < summed; width *= 2) {
    for (int pe = 0; pe + width < summed; pe += 2 * width) {
      char *sum = parts + pe * bytes, *term = sum + width * bytes;
      if (type == TYPE(long double)) combine_long_doubles(term, sum, count, &(int){COARRAY_SUM});
      else shmem_accumulate_(sum, term, count, size, type, COARRAY_SUM, shmem_my_pe());
    }
  }
  coarray_put(shmem_my_pe(), dest, parts, bytes, NULL, NULL);
  free(parts);
  return 0;
}
