/* The twin of typescript/heat.ts. */
#include "shmem-timing.h"

enum { N = 2048, R = 2 };
static double (*input)[N], (*output)[N];
static int rows, top, bottom;

static void apply(double (*restrict u)[N], double (*restrict out)[N]) {
  for (int i = top; i < bottom; i++) {
    for (int j = R; j < N - R; j++) {
      out[i][j] += 0.25 * (u[i][j + 1] - u[i][j - 1] + u[i + 1][j] - u[i - 1][j])
        + 0.125 * (u[i][j + 2] - u[i][j - 2] + u[i + 2][j] - u[i - 2][j]);
    }
  }
  for (int i = R; i < rows + R; i++) for (int j = 0; j < N; j++) u[i][j] += 1;
}

static void run(long count) {
  for (long step = 0; step < count; step++) {
    if (me > 0) shmem_double_put(input[rows + R], input[R], R * N, me - 1);
    if (me < images - 1) shmem_double_put(input[0], input[rows], R * N, me + 1);
    shmem_barrier_all();
    apply(input, output);
    shmem_barrier_all();
  }
}

static bool verify(long total) {
  for (int i = top; i < bottom; i++) for (int j = R; j < N - R; j++) if (output[i][j] != 2 * total) return false;
  return true;
}

int main(int argc, char **argv) {
  start();
  rows = N / images;
  top = me == 0 ? 2 * R : R;
  bottom = me == images - 1 ? rows : rows + R;
  input = shmem_calloc(rows + 2 * R, sizeof *input);
  output = shmem_calloc(rows + 2 * R, sizeof *output);
  for (int i = R; i < rows + R; i++) for (int j = 0; j < N; j++) input[i][j] = me * rows + i - R + j;
  measure((Row){"heat", true, run, verify}, atof(argv[1]));
  shmem_finalize();
}
