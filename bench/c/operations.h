/* The data and the checks that the MPI and the OpenSHMEM operations share. Include it after timing.h. */
#include <stdint.h>
#include <string.h>

enum { N = 131072, COLUMNS = 32, ROWS = 4096, PICKS = 1000 };

static double *a, *b; /* Symmetric; b holds the ramp 1, 2, 3, ... */
static int64_t *counter, fetched;
static int positions[PICKS];
static long wrong;
static void sum1m(long count);

/* Image 1 must hold `times` the ramp at every step-th place and zero elsewhere, and image 0 only zeros. */
static bool holds(int step, int length, double times) {
  static double expected[N];
  memset(expected, 0, sizeof expected);
  if (me == 1) for (int k = 0; k < length; k++) expected[k * step % N] = times * (k + 1);
  return memcmp(a, expected, sizeof expected) == 0;
}

static bool none_wrong(long total) { return wrong == 0; }
static bool holds_two(long total) { return holds(1, 2, 1); }
static bool holds_all(long total) { return holds(1, N, 1); }
static bool holds_column(long total) { return holds(COLUMNS, ROWS, 1); }
static bool holds_sums(long total) { return holds(1, ROWS, total); }
static bool holds_picks(long total) { return holds(7919, PICKS, 1); }
static bool counted(long total) { return (me == 0 ? fetched + 1 : *counter) == total; }

/* Sums in place would overflow, so the timed ones add zeros, and this last one adds the ramp. */
static bool sums_ramp(long total) {
  for (int k = 0; k < N; k++) a[k] += b[k];
  barrier();
  sum1m(1);
  for (int k = 0; k < N; k++) if (a[k] != 2 * b[k]) return false;
  return true;
}

static void barriers(long count) {
  for (long i = 0; i < count; i++) barrier();
}

static void prepare(void) {
  for (int k = 0; k < N; k++) b[k] = k + 1;
  for (int k = 0; k < PICKS; k++) positions[k] = k * 7919 % N;
  *counter = 0;
}

static void measure_named(const Row *rows, int length, int argc, char **argv) {
  for (int arg = 2; arg < argc; arg++) {
    memset(a, 0, N * sizeof *a);
    for (int r = 0; r < length; r++) if (strcmp(rows[r].name, argv[arg]) == 0) measure(rows[r], atof(argv[1]));
  }
}
