/* The twin of typescript/transpose.ts. */
#include "shmem-timing.h"

enum { N = 2000, TILE = 32 };
static double *a, *b, *inbox;
static int side, area;

static void add_transposed(const double *restrict from, double *restrict to) {
  for (int i0 = 0; i0 < side; i0 += TILE) {
    for (int j0 = 0; j0 < side; j0 += TILE) {
      int i1 = i0 + TILE < side ? i0 + TILE : side, j1 = j0 + TILE < side ? j0 + TILE : side;
      for (int i = i0; i < i1; i++) for (int j = j0; j < j1; j++) to[i * side + j] += from[j * side + i];
    }
  }
}

static void run(long count) {
  for (long step = 0; step < count; step++) {
    for (int turn = 1; turn < images; turn++) {
      int image = (me + turn) % images;
      shmem_double_put(inbox + me * area, a + image * area, area, image);
    }
    shmem_barrier_all();
    for (int image = 0; image < images; image++) {
      add_transposed((image == me ? a : inbox) + image * area, b + image * area);
    }
    for (int k = 0; k < images * area; k++) a[k] += 1;
    shmem_barrier_all();
  }
}

static bool verify(long total) {
  for (int k = 0; k < images * area; k++) {
    if (b[k] != total * ((me * side + k % side) * N + k / side + (total - 1) / 2.0)) return false;
  }
  return true;
}

int main(int argc, char **argv) {
  start();
  side = N / images;
  area = side * side;
  a = shmem_calloc(images * area, sizeof *a);
  b = shmem_calloc(images * area, sizeof *b);
  inbox = shmem_malloc(images * area * sizeof *inbox);
  for (int k = 0; k < images * area; k++) a[k] = k / side * N + me * side + k % side;
  measure((Row){"transpose", true, run, verify}, atof(argv[1]));
  shmem_finalize();
}
