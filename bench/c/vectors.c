/* The twins of "triad" and "dot" in typescript/arrays.ts. A row is "triad/LENGTH" or "dot/LENGTH". */
#include <string.h>

#include "mpi-timing.h"

static double *a, *b, *c, sum;
static long length;

__attribute__((noipa)) static void triad(double *restrict a, const double *b, const double *c, double scale, long n) {
  for (long k = 0; k < n; k++) a[k] = b[k] + scale * c[k];
}

__attribute__((noipa)) static double dot(const double *b, const double *c, long n) {
  double total = 0;
  for (long k = 0; k < n; k++) total += b[k] * c[k];
  return total;
}

static void run_triad(long count) {
  while (count-- > 0) triad(a, b, c, 3, length);
}

static void run_dot(long count) {
  while (count-- > 0) sum += dot(b, c, length);
}

static bool verify_triad(long total) { return a[length - 1] == 7; }
static bool verify_dot(long total) { return sum == 2.0 * length * total; }

static double *filled(double value) {
  double *array = aligned_alloc(4096, length * sizeof *array);
  for (long k = 0; k < length; k++) array[k] = value;
  return array;
}

int main(int argc, char **argv) {
  start(&argc, &argv);
  for (int k = 2; k < argc; k++) {
    bool is_dot = argv[k][0] == 'd';
    length = atol(strchr(argv[k], '/') + 1);
    a = filled(0), b = filled(1), c = filled(2), sum = 0;
    measure((Row){argv[k], true, is_dot ? run_dot : run_triad, is_dot ? verify_dot : verify_triad}, atof(argv[1]));
    free(a), free(b), free(c);
  }
  MPI_Finalize();
}
