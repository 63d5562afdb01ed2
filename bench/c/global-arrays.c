/* The twins of "globalMatmul" and "globalTranspose" in typescript/computing.ts, with Global Arrays. */
#include <ga.h>
#include <macdecls.h>

#include "computing.h"

static int a, b, c;

static int distributed(void) {
  int array = NGA_Create(C_DBL, 2, (int[]){n, n}, "matrix", NULL);
  double *row = malloc(n * sizeof *row);
  for (int i = me; i < n; i += images) {
    for (int j = 0; j < n; j++) row[j] = value_at((long)i * n + j);
    NGA_Put(array, (int[]){i, 0}, (int[]){i, n - 1}, row, &n);
  }
  free(row);
  GA_Sync();
  return array;
}

static double element(int array, int i, int j) {
  double value;
  NGA_Get(array, (int[]){i, j}, (int[]){i, j}, &value, &n);
  return value;
}

static void multiply(long count) {
  while (count-- > 0) GA_Dgemm('N', 'N', n, n, n, 1, a, b, 0, c);
}

static void transpose(long count) {
  while (count-- > 0) GA_Transpose(a, c);
}

static bool verify_product(long total) { return element(c, 0, 0) == corner_of_square(); }
static bool verify_transpose(long total) { return element(c, 0, n - 1) == value_at((n - 1L) * n); }

static Row prepare(const char *name) {
  a = distributed(), b = distributed(), c = distributed();
  return strstr(name, "Transpose") ? (Row){name, true, transpose, verify_transpose} : (Row){name, true, multiply, verify_product};
}

int main(int argc, char **argv) {
  start(&argc, &argv);
  GA_Initialize();
  MA_init(C_DBL, 1 << 24, 1 << 24);
  measure_each(argc, argv, prepare);
  GA_Terminate();
  MPI_Finalize();
}
