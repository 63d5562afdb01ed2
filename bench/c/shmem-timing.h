/* The timing loop over OpenSHMEM 1.4, which Open MPI has too. */
#include <shmem.h>

#include "timing.h"

static long reduction_sync[SHMEM_REDUCE_SYNC_SIZE];

static void start(void) {
  for (int k = 0; k < SHMEM_REDUCE_SYNC_SIZE; k++) reduction_sync[k] = SHMEM_SYNC_VALUE;
  shmem_init();
  me = shmem_my_pe();
  images = shmem_n_pes();
}

static void barrier(void) { shmem_barrier_all(); }

static double largest(double value) {
  static double mine, all, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE + 1];
  mine = value;
  shmem_double_max_to_all(&all, &mine, 1, 0, 0, images, work, reduction_sync);
  return all;
}
