/* The twin of typescript/short.ts. Takes UNTIMED COUNT ROW. */
#include "mpi-timing.h"

#include <string.h>

enum { SIDE = 64 };

static MPI_Win window;
static MPI_Datatype column;
static double *grid, values[8];
static int left, right;

static bool call_barrier(long k) { return barrier(), true; }

static bool call_sum(long k) {
  double value = k;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return value == (double)images * k;
}

static bool call_column(long k) {
  MPI_Put(grid + 1, 1, column, right, 0, 1, column, window);
  MPI_Win_flush(right, window);
  return barrier(), true;
}

static bool call_ring(long k) {
  double received[8];
  values[7] = k;
  MPI_Sendrecv(values, 8, MPI_DOUBLE, right, 0, received, 8, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return received[7] == k;
}

static void run(bool (*call)(long), long count) {
  for (long k = 0; k < count; k++) if (!call(k)) MPI_Abort(MPI_COMM_WORLD, 1);
  barrier();
}

int main(int argc, char **argv) {
  start(&argc, &argv);
  const char *name = argv[3];
  bool (*call)(long) = !strcmp(name, "barrier") ? call_barrier
                       : !strcmp(name, "sum")   ? call_sum
                       : !strcmp(name, "ring")  ? call_ring
                                                : call_column;
  left = (me + images - 1) % images;
  right = (me + 1) % images;
  MPI_Win_allocate(SIDE * SIDE * sizeof *grid, sizeof *grid, MPI_INFO_NULL, MPI_COMM_WORLD, &grid, &window);
  for (int k = 0; k < SIDE * SIDE; k++) grid[k] = me;
  MPI_Type_vector(SIDE, 1, SIDE, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  MPI_Win_lock_all(0, window);

  run(call, atol(argv[1]));
  double began = now_ms();
  run(call, atol(argv[2]));
  double elapsed = now_ms() - began;
  if (call == call_column && grid[(SIDE - 1) * SIDE] != left) MPI_Abort(MPI_COMM_WORLD, 1);
  if (me == 0) printf("result %s %.3f\n", name, elapsed * 1e6 / atol(argv[2]));
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  MPI_Finalize();
}
