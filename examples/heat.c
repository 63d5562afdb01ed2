// The heat example in OpenSHMEM C. It prints the same checksum as its twins in TypeScript and AssemblyScript.
//   coarray cc heat.c -o heat.wasm && coarray run -n 4 heat.wasm [SIZE] [STEPS]
#include <math.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int n, width, pes;

static int first_row(int pe) { return pe * (n / pes) + (pe < n % pes ? pe : n % pes); }
static int rows_of(int pe) { return first_row(pe + 1) - first_row(pe); }

static double total_heat(const double *u, int rows) {
  static double total;
  total = 0;
  for (int i = 1; i <= rows; i++)
    for (int j = 1; j <= n; j++) total += u[i * width + j];
  shmem_sum_reduce(SHMEM_TEAM_WORLD, &total, &total, 1);
  return total;
}

static void diffuse(double *restrict from, double *restrict to, int rows) {
  for (int row = width; row <= rows * width; row += width) {
    from[row] = from[row + width - 2];
    from[row + width - 1] = from[row + 1];
    for (int k = row + 1; k < row + width - 1; k++)
      to[k] = 0.2 * (from[k] + from[k - 1] + from[k + 1] + from[k - width] + from[k + width]);
  }
}

int main(int argc, char **argv) {
  shmem_init();
  int me = shmem_my_pe(), steps = argc > 2 ? atoi(argv[2]) : 500;
  pes = shmem_n_pes();
  n = argc > 1 ? atoi(argv[1]) : 256;
  width = n + 2;
  int first = first_row(me), rows = rows_of(me), up = (me + pes - 1) % pes, down = (me + 1) % pes;
  double *u = shmem_calloc(rows_of(0) + 2, width * sizeof *u), *v = shmem_calloc(rows_of(0) + 2, width * sizeof *v);
  if (n < pes || steps < 0 || u == NULL || v == NULL) {
    fprintf(stderr, "heat: SIZE must be %d or more and fit the heap, and STEPS 0 or more\n", pes);
    shmem_global_exit(1);
  }

  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < n; j++) {
      double x = (j + 0.5) / n - 0.5, y = (first + i + 0.5) / n - 0.5;
      u[(i + 1) * width + j + 1] = x * x + y * y > 0.04 && x * x + y * y < 0.09 ? 100 : 20;
    }
  }
  double before = total_heat(u, rows);

  static uint64_t from_above, from_below;
  for (int step = 1; step <= steps; step++) {
    shmem_put_signal(u + (rows_of(up) + 1) * width, u + width, width, &from_below, step, SHMEM_SIGNAL_SET, up);
    shmem_put_signal(u, u + rows * width, width, &from_above, step, SHMEM_SIGNAL_SET, down);
    shmem_signal_wait_until(&from_above, SHMEM_CMP_GE, step);
    shmem_signal_wait_until(&from_below, SHMEM_CMP_GE, step);
    diffuse(u, v, rows);
    double *older = u;
    u = v;
    v = older;
  }

  double after = total_heat(u, rows);
  if (!(fabs(after - before) <= 1e-9 * before)) {
    fprintf(stderr, "heat: the total went from %.17g to %.17g\n", before, after);
    shmem_global_exit(1);
  }

  static uint32_t checksum;
  for (uint32_t k = 0; k < 2u * rows * n; k++) {
    uint32_t halves[2];
    memcpy(halves, &u[(k / 2 / n + 1) * width + k / 2 % n + 1], sizeof halves);
    checksum += halves[k % 2] * (2 * (2u * first * n + k) + 1);
  }
  shmem_sum_reduce(SHMEM_TEAM_WORLD, &checksum, &checksum, 1);
  if (me == 0) printf("heat: %d x %d, %d steps, checksum %08x\n", n, n, steps, checksum);
  shmem_finalize();
}
