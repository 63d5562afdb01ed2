/* The twin of "matmul" in typescript/computing.ts, with the BLAS that it is linked to. */
#include "computing.h"

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *);

static double *a, *b, *c;

static void run(long count) {
  const double one = 1, zero = 0;
  while (count-- > 0) dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &zero, c, &n);
}

static bool verify(long total) { return c[0] == corner_of_square(); }

static Row prepare(const char *name) {
  a = realloc(a, 3L * n * n * sizeof *a), b = a + n * n, c = b + n * n;
  for (long k = 0; k < n * n; k++) a[k] = b[k] = value_at(k);
  return (Row){name, true, run, verify};
}

int main(int argc, char **argv) {
  start(&argc, &argv);
  measure_each(argc, argv, prepare);
  MPI_Finalize();
}
