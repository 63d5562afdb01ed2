/* The twins of typescript/sweep.ts, for doubles that lie together or in every second place. A row is CALL/BYTES/LAYOUT. */
#include "mpi-timing.h"

#include <string.h>

enum { MOST = 1 << 20, PAGE = 4096 };

static MPI_Win window;
/* `near` and `result` hold `count` of `type`. `picks` has every position of the window's data once. */
static MPI_Datatype type, picks;
static double *near, *result, *far;
static int length, count, step;
static long turn;

#define WORLD MPI_COMM_WORLD
#define FLUSHED(name, call) \
  static void name(void) { call, MPI_Win_flush(1, window); }

FLUSHED(put, MPI_Put(near, count, type, 1, 0, length, MPI_DOUBLE, window))
FLUSHED(get, MPI_Get(result, count, type, 1, 0, length, MPI_DOUBLE, window))
FLUSHED(scatter, MPI_Put(near, count, type, 1, 0, 1, picks, window))
FLUSHED(gather, MPI_Get(result, count, type, 1, 0, 1, picks, window))
FLUSHED(accumulate, MPI_Accumulate(near, count, type, 1, 0, length, MPI_DOUBLE, MPI_SUM, window))
FLUSHED(scatter_sum, MPI_Accumulate(near, count, type, 1, 0, 1, picks, MPI_SUM, window))
FLUSHED(get_accumulate,
        MPI_Get_accumulate(near, count, type, result, count, type, 1, 0, length, MPI_DOUBLE, MPI_MAX, window))

static void round_trip(void) {
  if (me == 0) MPI_Send(near, count, type, 1, 0, WORLD);
  MPI_Recv(result, length, MPI_DOUBLE, 1 - me, 0, WORLD, MPI_STATUS_IGNORE);
  if (me == 1) MPI_Send(near, count, type, 0, 0, WORLD);
}

/* Open MPI reduces only predefined types, so data with gaps is packed first. */
static void reduce(MPI_Op op, bool to_all) {
  for (int k = 0; step > 1 && k < length; k++) result[k] = near[k * step];
  const double *data = step > 1 ? result : near;
  if (to_all) MPI_Allreduce(data, result + MOST, length, MPI_DOUBLE, op, WORLD);
  else MPI_Reduce(data, result + MOST, length, MPI_DOUBLE, op, 0, WORLD);
  for (int k = 0; step > 1 && k < length && (to_all || me == 0); k++) near[k * step + 1] = result[MOST + k];
}

static void sum(void) { reduce(MPI_SUM, true); }
static void sum_to_root(void) { reduce(MPI_SUM, false); }
static void max(void) { reduce(MPI_MAX, true); }
static void broadcast(void) { MPI_Bcast(near, count, type, turn++ & 1, WORLD); }
static void all_gather(void) { MPI_Allgather(near, count, type, result, length, MPI_DOUBLE, WORLD); }
static void all_to_all(void) { MPI_Alltoall(near, length, MPI_DOUBLE, result, length, MPI_DOUBLE, WORLD); }

/* After its calls, the first of `changed` is at least 1 on `witness`. */
static const struct Call {
  const char *name;
  bool collective;
  void (*once)(void);
  double **changed;
  int offset, witness;
} CALLS[] = {
  {"put", false, put, &far, 0, 1},
  {"accumulate", false, accumulate, &far, 0, 1},
  {"scatter", false, scatter, &far, 0, 1},
  {"scatterSum", false, scatter_sum, &far, 0, 1},
  {"getAccumulate", false, get_accumulate, &far, 0, 1},
  {"get", false, get, &result},
  {"gather", false, gather, &result},
  {"channel", true, round_trip, &result},
  {"sum", true, sum, &result, MOST},
  {"sumToRoot", true, sum_to_root, &result, MOST},
  {"max", true, max, &result, MOST},
  {"broadcast", true, broadcast, &near, 0, 1},
  {"allGather", true, all_gather, &result},
  {"allToAll", true, all_to_all, &result},
}, *call;

static void repeat(long times) {
  for (long i = 0; i < times; i++) call->once();
}

static bool has_data(long total) { return me != call->witness || (*call->changed)[call->offset] >= 1; }

static void measure_named(const char *name, double budget) {
  char wanted[32], layout[32];
  sscanf(name, "%31[^/]/%d/%31s", wanted, &length, layout);
  length /= 8;
  step = strcmp(layout, "strided") == 0 ? 2 : 1;
  int *positions = malloc(length * sizeof *positions);
  for (long k = 0; k < length; k++) positions[k] = k * 7919 % length;
  MPI_Datatype strided;
  MPI_Type_vector(length, 1, 2, MPI_DOUBLE, &strided);
  MPI_Type_create_indexed_block(length, 1, positions, MPI_DOUBLE, &picks);
  MPI_Type_commit(&strided);
  MPI_Type_commit(&picks);
  type = step > 1 ? strided : MPI_DOUBLE;
  count = step > 1 ? 1 : length;
  for (call = CALLS; strcmp(call->name, wanted) != 0;) call++;
  for (int k = 0; k < length; k++) far[k] = call->changed != &far;
  result[0] = result[MOST] = 0;
  if (call->once == broadcast) turn = 0, near[0] = me == 0;
  measure((Row){name, call->collective, repeat, has_data}, budget);
  MPI_Type_free(&strided);
  MPI_Type_free(&picks);
  free(positions);
}

int main(int argc, char **argv) {
  start(&argc, &argv);
  near = aligned_alloc(PAGE, 2 * MOST * sizeof *near);
  result = aligned_alloc(PAGE, 2 * MOST * sizeof *result);
  for (int k = 0; k < 2 * MOST; k++) near[k] = 1;
  MPI_Win_allocate(MOST * sizeof *far, sizeof *far, MPI_INFO_NULL, WORLD, &far, &window);
  MPI_Win_lock_all(0, window);
  for (int arg = 2; arg < argc; arg++) measure_named(argv[arg], atof(argv[1]));
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  MPI_Finalize();
}
