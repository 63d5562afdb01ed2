/* Fine-grained OpenSHMEM on two PEs, in version 1.4, which Open MPI has too. */
#include "shmem-timing.h"

#include <string.h>

enum { ROW = 16, SIDE = 16 };

/* These lie in the symmetric heap, since Open MPI reaches static data far more slowly. */
static long *grid, *row, *flag, *counter, *lock, *sums, *work, *syncs;
static long own[ROW], wrong, turn;

static void p(long count) {
  for (long i = 0; i < count; i++) shmem_long_p(&row[i % ROW], own[i % ROW], 1);
  shmem_quiet();
}

static void g(long count) {
  for (long i = 0; i < count; i++) wrong += shmem_long_g(&grid[i % ROW], 1) != i % ROW;
}

static void put128(long count) {
  for (long i = 0; i < count; i++) shmem_long_put(row, own, ROW, 1);
  shmem_quiet();
}

static void get128(long count) {
  for (long i = 0; i < count; i++) {
    shmem_long_get(row, grid, ROW, 1);
    wrong += row[ROW - 1] != ROW - 1;
  }
}

static void iget16(long count) {
  for (long i = 0; i < count; i++) {
    shmem_long_iget(row, grid, 1, SIDE, ROW, 1);
    wrong += row[1] != SIDE;
  }
}

static void fetchadd(long count) {
  for (long i = 0; i < count; i++) wrong += shmem_long_atomic_fetch_add(counter, 1, 1) != turn++;
}

static void locked(long count) {
  for (long i = 0; i < count; i++) {
    shmem_set_lock(lock);
    shmem_clear_lock(lock);
  }
}

static void pingpong(long count) {
  for (long i = 0; i < count; i++) {
    turn++;
    if (me == 0) shmem_long_p(flag, turn, 1);
    shmem_long_wait_until(flag, SHMEM_CMP_EQ, turn);
    if (me == 1) shmem_long_p(flag, turn, 0);
  }
}

static void barriers(long count) {
  for (long i = 0; i < count; i++) barrier();
}

static void sum1(long count) {
  for (long i = 0; i < count; i++) {
    shmem_long_sum_to_all(&sums[i & 1], &grid[2], 1, 0, 0, 2, work, syncs + (i & 1) * SHMEM_SYNC_SIZE);
    wrong += sums[i & 1] != 4;
  }
}

static bool none_wrong(long total) { return wrong == 0; }
static bool was_put(long total) { return me == 0 || (row[0] == own[0] && row[1] == own[1]); }

static const Row ROWS[] = {
  {"p", false, p, was_put},
  {"g", false, g, none_wrong},
  {"put128", false, put128, was_put},
  {"get128", false, get128, none_wrong},
  {"iget16", false, iget16, none_wrong},
  {"fetchadd", false, fetchadd, none_wrong},
  {"lock", false, locked, none_wrong},
  {"pingpong", true, pingpong, none_wrong},
  {"barrier", true, barriers, none_wrong},
  {"sum1", true, sum1, none_wrong},
};

static long *longs(size_t count) { return memset(shmem_align(64, count * sizeof(long)), 0, count * sizeof(long)); }

int main(int argc, char **argv) {
  start();
  grid = longs(SIDE * SIDE), row = longs(ROW), flag = longs(1), counter = longs(1), lock = longs(1), sums = longs(2);
  work = longs(SHMEM_REDUCE_MIN_WRKDATA_SIZE + 1), syncs = longs(2 * SHMEM_SYNC_SIZE);
  for (int k = 0; k < 2 * SHMEM_SYNC_SIZE; k++) syncs[k] = SHMEM_SYNC_VALUE;
  for (int k = 0; k < SIDE * SIDE; k++) grid[k] = k;
  for (int k = 0; k < ROW; k++) own[k] = -1 - k;
  for (int arg = 2; arg < argc; arg++) {
    memset(row, 0, ROW * sizeof *row);
    turn = *flag = *counter = 0;
    for (size_t r = 0; r < sizeof ROWS / sizeof *ROWS; r++) {
      if (strcmp(ROWS[r].name, argv[arg]) == 0) measure(ROWS[r], atof(argv[1]));
    }
  }
  fflush(stdout);
  shmem_finalize();
}
