// Runs every case, or those that the arguments name. Rank 0 prints how many have passed.
#include "chapter.h"

int me, n, left, right;

static struct {
  const char *name;
  void (*run)(void);
} cases[256];
static int case_count;
static double *ramps[256];
static int ramp_count;

void add_case(const char *name, void (*run)(void)) {
  cases[case_count].name = name;
  cases[case_count++].run = run;
}

int class_of(int code) {
  MPI_Error_class(code, &code);
  return code;
}

int count_of(const MPI_Status *status, MPI_Datatype type) {
  int count;
  MPI_Get_count(status, type, &count);
  return count;
}

double *ramp(int count, double first) {
  double *values = ramps[ramp_count++] = malloc(count * sizeof *values + 1);
  EACH (k, count) values[k] = first + k;
  return values;
}

int is_ramp(const double *values, int count, double first) {
  EACH (k, count)
    if (values[k] != first + k) return 0;
  return 1;
}

MPI_Comm returning(void) {
  MPI_Comm comm;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  return comm;
}

int main(int argc, char **argv) {
  int before, after, passed = 0;
  MPI_Initialized(&before);
  MPI_Init(&argc, &argv);
  MPI_Initialized(&after);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &n);
  EXPECT(!before && after && n >= 3);
  left = (me + n - 1) % n, right = (me + 1) % n;
  EACH (k, case_count) {
    int wanted = argc == 1;
    for (int a = 1; a < argc; a++) wanted |= strcmp(argv[a], cases[k].name) == 0;
    if (!wanted) continue;
    cases[k].run();
    MPI_Barrier(WORLD);
    while (ramp_count > 0) free(ramps[--ramp_count]);
    passed++;
  }
  MPI_Finalize();
  MPI_Finalized(&after);
  if (me == 0) printf("%d cases have passed\n", passed);
  return !after;
}
