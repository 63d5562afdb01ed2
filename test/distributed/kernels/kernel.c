#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int calls, table[] = {10, 20, 30}, *last = &table[2];
static double *kept;

__attribute__((constructor)) static void start(void) { calls = 100; }

int count(void) { return ++calls + *last; }

void axpy(double *y, const double *x, double a, int n) {
  for (int k = 0; k < n; k++) y[k] += a * x[k];
}

int64_t twice(int64_t n) { return 2 * n; }

static int descending(const void *a, const void *b) { return *(const double *)b > *(const double *)a ? 1 : -1; }

// The C library, with its tables, its heap and a pointer to a function.
double largest_exp(const double *x, int n) {
  kept = realloc(kept, (n + 100000) * sizeof *x);
  for (int k = 0; k < n; k++) kept[k] = exp(x[k]);
  qsort(kept, n, sizeof *x, descending);
  printf("sorted %d\n", n);
  return kept[0];
}

int divide(int a, int b) {
  return a / b;
}

int recurse(int depth) {
  volatile char frame[4096];
  frame[depth] = 1;
  return depth == 0 ? 0 : recurse(depth - 1) + frame[depth];
}
