/* What the twins of the rows of typescript/computing.ts share. A row is a name and a size, as in "matmul/512". */
#include <string.h>

#include "mpi-timing.h"

static int n;

static double value_at(long position) { return position * 7919 % 1009; }

/* Element (0, 0) of the square of the n by n matrix of those values. */
static inline double corner_of_square(void) {
  double sum = 0;
  for (long k = 0; k < n; k++) sum += value_at(k) * value_at(k * n);
  return sum;
}

static void measure_each(int argc, char **argv, Row (*prepare)(const char *name)) {
  for (int k = 2; k < argc; k++) {
    n = atoi(strchr(argv[k], '/') + 1);
    measure(prepare(argv[k]), atof(argv[1]));
  }
}
