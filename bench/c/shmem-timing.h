/* The timing loop over OpenSHMEM. */
#include <shmem.h>

#include "timing.h"

static void start(void) {
  shmem_init();
  me = shmem_my_pe();
  images = shmem_n_pes();
}

static void barrier(void) { shmem_barrier_all(); }

static double largest(double value) {
  static double mine, all;
  mine = value;
  shmem_double_max_reduce(SHMEM_TEAM_WORLD, &all, &mine, 1);
  return all;
}
