/* Single operations in OpenSHMEM 1.5. It has neither an accumulate nor a scatter, so those are extensions. */
#include <shmemx.h>

#include "shmem-timing.h"

#include "operations.h"

static void put8(long count) {
  for (long i = 0; i < count; i++) {
    shmem_double_p(&a[i & 1], (i & 1) + 1, 1);
    shmem_quiet();
  }
}

static void get8(long count) {
  for (long i = 0; i < count; i++) if (shmem_double_g(&b[i & 1], 1) != (i & 1) + 1) wrong++;
}

static void put1m(long count) {
  for (long i = 0; i < count; i++) {
    shmem_double_put(a, b, N, 1);
    shmem_quiet();
  }
}

static void strided4096(long count) {
  for (long i = 0; i < count; i++) {
    shmem_double_iput(a, b, COLUMNS, 1, ROWS, 1);
    shmem_quiet();
  }
}

static void acc4096(long count) {
  for (long i = 0; i < count; i++) {
    shmemx_double_accumulate(a, b, ROWS, SHMEMX_SUM, 1);
    shmem_quiet();
  }
}

static void scatter1000(long count) {
  for (long i = 0; i < count; i++) {
    shmemx_double_scatter(a, positions, b, PICKS, 1);
    shmem_quiet();
  }
}

static void fetchadd(long count) {
  for (long i = 0; i < count; i++) fetched = shmem_int64_atomic_fetch_add(counter, 1, 1);
}

static void burst1000(long count) {
  for (long i = 0; i < count; i++) {
    for (int k = 0; k < PICKS; k++) shmem_double_p(&a[positions[k]], b[k], 1);
    shmem_quiet();
  }
}

static void sum1(long count) {
  static double mine, sum[2]; /* In turn: a destination must be free on every image before the next call. */
  mine = me + 0.25;
  for (long i = 0; i < count; i++) {
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &sum[i & 1], &mine, 1);
    if (sum[i & 1] != 1.5) wrong++;
  }
}

static void sum1m(long count) {
  for (long i = 0; i < count; i++) shmem_double_sum_reduce(SHMEM_TEAM_WORLD, a, a, N);
}

int main(int argc, char **argv) {
  start();
  a = shmem_malloc(N * sizeof *a);
  b = shmem_malloc(N * sizeof *b);
  counter = shmem_malloc(sizeof *counter);
  prepare();

  const Row rows[] = {
    {"put8", false, put8, holds_two},
    {"get8", false, get8, none_wrong},
    {"put1m", false, put1m, holds_all},
    {"strided4096", false, strided4096, holds_column},
    {"acc4096", false, acc4096, holds_sums},
    {"fetchadd", false, fetchadd, counted},
    {"scatter1000", false, scatter1000, holds_picks},
    {"burst1000", false, burst1000, holds_picks},
    {"barrier", true, barriers, none_wrong},
    {"sum1", true, sum1, none_wrong},
    {"sum1m", true, sum1m, sums_ramp},
  };
  measure_named(rows, sizeof rows / sizeof *rows, argc, argv);
  shmem_finalize();
}
