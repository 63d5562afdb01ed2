/* The timing loop, the same as typescript/timing.ts. Programs take BUDGET_MS ROW...
   The including file supplies these, from MPI or from OpenSHMEM. */
static int me, images;
static void barrier(void);
static double largest(double value);

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCH_MS = 4, LEAST_BATCHES = 3 };

typedef struct {
  const char *name;
  bool collective;
  void (*run)(long count);
  bool (*verify)(long total);
} Row;

static double now_ms(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e3 + t.tv_nsec * 1e-6;
}

static void measure(Row row, double budget) {
  double best = 1e300, spent = 0;
  long total = 0;
  for (long count = 2, batches = 0; spent < budget || batches < LEAST_BATCHES;) {
    barrier();
    double start = now_ms();
    if (row.collective || me == 0) row.run(count);
    double mine = now_ms() - start;
    barrier();
    double elapsed = largest(mine);
    total += count;
    spent += elapsed;
    if (elapsed < BATCH_MS) {
      count *= 2;
      batches = 0;
    } else {
      if (elapsed / count < best) best = elapsed / count;
      batches++;
    }
  }
  if (!row.verify(total)) {
    fprintf(stderr, "%s: wrong data on image %d\n", row.name, me);
    exit(1);
  }
  barrier();
  if (me == 0) printf("result %s %.3f\n", row.name, best * 1e6);
}
