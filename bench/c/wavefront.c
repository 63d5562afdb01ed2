/* The twin of typescript/wavefront.ts. */
#include <stdint.h>

#include "shmem-timing.h"

enum { N = 2048 };
static double *grid;
static int width;
static uint64_t arrived, consumed;

static double sweep(double *cells, const double *above) {
  double left = cells[0];
  for (int j = 1; j < width; j++) cells[j] = left += above[j] - above[j - 1];
  return left;
}

static void send(int row, double value) {
  shmem_double_put_signal(&grid[row * width], &value, 1, &arrived, 1, SHMEM_SIGNAL_ADD, (me + 1) % images);
  shmem_fence(); /* Signals are counted, so they must not overtake each other. */
}

static void receive(void) { shmem_signal_wait_until(&arrived, SHMEM_CMP_GE, ++consumed); }
static double corner(void) { return grid[(N + 1) * width - 1]; }

static void run(long count) {
  for (long step = 0; step < count; step++) {
    for (int i = 1; i <= N; i++) {
      if (me > 0) receive();
      double edge = sweep(&grid[i * width], &grid[(i - 1) * width]);
      if (me < images - 1) send(i, edge);
    }
    if (me == images - 1) send(0, -corner());
    if (me == 0) receive();
  }
}

static bool verify(long total) { return me < images - 1 || corner() == total * 2.0 * N; }

int main(int argc, char **argv) {
  start();
  width = N / images + 1;
  grid = shmem_calloc((N + 1) * width, sizeof *grid);
  for (int j = 0; j < width; j++) grid[j] = me * (width - 1) + j;
  if (me == 0) for (int i = 1; i <= N; i++) grid[i * width] = i;
  measure((Row){"wavefront", true, run, verify}, atof(argv[1]));
  shmem_finalize();
}
