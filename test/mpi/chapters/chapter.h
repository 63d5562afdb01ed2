// Every file here is a chapter of one program, which runs them all on 3 ranks or more.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
/** More doubles than an eager message holds. */
#define LONG 20000

extern int me, n, left, right;

void add_case(const char *name, void (*run)(void));

#define CASE(name)                                                                     \
  static void name(void);                                                              \
  __attribute__((constructor)) static void add_##name(void) { add_case(#name, name); } \
  static void name(void)

#define EXPECT(condition)                                                          \
  do {                                                                             \
    if (!(condition)) {                                                            \
      fprintf(stderr, "%s:%d: rank %d: %s\n", __FILE__, __LINE__, me, #condition); \
      MPI_Abort(WORLD, 1);                                                         \
    }                                                                              \
  } while (0)

#define EACH(k, count) for (int k = 0; k < (count); k++)

int class_of(int code);
int count_of(const MPI_Status *status, MPI_Datatype type);
/** `count` doubles, from `first` on in steps of 1. They are freed after the case. */
double *ramp(int count, double first);
int is_ramp(const double *values, int count, double first);
/** A duplicate of the world whose calls return their errors. */
MPI_Comm returning(void);
