/* Single operations in MPI-3: allocated windows, lock_all, and a flush after each. */
#include "mpi-timing.h"

#include "operations.h"

static MPI_Win a_window, b_window, counter_window;
static MPI_Datatype column, picks;

static void put8(long count) {
  for (long i = 0; i < count; i++) {
    MPI_Put(&b[i & 1], 1, MPI_DOUBLE, 1, i & 1, 1, MPI_DOUBLE, a_window);
    MPI_Win_flush(1, a_window);
  }
}

static void get8(long count) {
  for (long i = 0; i < count; i++) {
    double value;
    MPI_Get(&value, 1, MPI_DOUBLE, 1, i & 1, 1, MPI_DOUBLE, b_window);
    MPI_Win_flush(1, b_window);
    if (value != (i & 1) + 1) wrong++;
  }
}

static void put_many(long count, int length, int target_count, MPI_Datatype target_type) {
  for (long i = 0; i < count; i++) {
    MPI_Put(b, length, MPI_DOUBLE, 1, 0, target_count, target_type, a_window);
    MPI_Win_flush(1, a_window);
  }
}

static void put1m(long count) { put_many(count, N, N, MPI_DOUBLE); }
static void strided4096(long count) { put_many(count, ROWS, 1, column); }
static void scatter1000(long count) { put_many(count, PICKS, 1, picks); }

static void acc4096(long count) {
  for (long i = 0; i < count; i++) {
    MPI_Accumulate(b, ROWS, MPI_DOUBLE, 1, 0, ROWS, MPI_DOUBLE, MPI_SUM, a_window);
    MPI_Win_flush(1, a_window);
  }
}

static void fetchadd(long count) {
  const int64_t one = 1;
  for (long i = 0; i < count; i++) {
    MPI_Fetch_and_op(&one, &fetched, MPI_INT64_T, 1, 0, MPI_SUM, counter_window);
    MPI_Win_flush(1, counter_window);
  }
}

static void burst1000(long count) {
  for (long i = 0; i < count; i++) {
    for (int k = 0; k < PICKS; k++) MPI_Put(&b[k], 1, MPI_DOUBLE, 1, positions[k], 1, MPI_DOUBLE, a_window);
    MPI_Win_flush(1, a_window);
  }
}

static void sum1(long count) {
  for (long i = 0; i < count; i++) {
    double mine = me + 0.25, sum;
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (sum != 1.5) wrong++;
  }
}

static void sum1m(long count) {
  for (long i = 0; i < count; i++) MPI_Allreduce(MPI_IN_PLACE, a, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void *open_window(int words, MPI_Win *window) {
  void *base;
  MPI_Win_allocate(8 * words, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, window);
  MPI_Win_lock_all(0, *window);
  return base;
}

static void close_window(MPI_Win *window) {
  MPI_Win_unlock_all(*window);
  MPI_Win_free(window);
}

int main(int argc, char **argv) {
  start(&argc, &argv);
  a = open_window(N, &a_window);
  b = open_window(N, &b_window);
  counter = open_window(1, &counter_window);
  prepare();
  MPI_Type_vector(ROWS, 1, COLUMNS, MPI_DOUBLE, &column);
  MPI_Type_create_indexed_block(PICKS, 1, positions, MPI_DOUBLE, &picks);
  MPI_Type_commit(&column);
  MPI_Type_commit(&picks);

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

  close_window(&a_window);
  close_window(&b_window);
  close_window(&counter_window);
  MPI_Finalize();
}
