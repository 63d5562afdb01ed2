/* The twins of typescript/patterns.ts. A row named NAME/BYTES runs at that size, for the chart of time against size.
   Every buffer starts on a page: a copy between buffers that are aligned differently can take ten times as long. */
#include "mpi-timing.h"

#include <stdint.h>
#include <string.h>

enum { MOST = 1 << 20, N = 131072, SIDE = 256, PART = 8192, SMALL = 8, PAGE = 4096 };

typedef struct {
  MPI_Win handle;
  double *own;
  MPI_Aint theirs; /* Where the other image's page starts. */
} Window;

static Window exposed, locked;
static MPI_Datatype column;
static double *a, *b; /* b holds this image's ramp, and a starts as a copy of it. */
static int other, length;
static long wrong;

static double ramp(int k, int owner) { return 2.0 * k + owner + 1; }

static bool is_ramp(const double *values, int count, int owner) {
  for (int k = 0; k < count; k++) if (values[k] != ramp(k, owner)) return false;
  return true;
}

static void put(long count) {
  for (long i = 0; i < count; i++) {
    MPI_Put(b, length, MPI_DOUBLE, 1, exposed.theirs, length, MPI_DOUBLE, exposed.handle);
    MPI_Win_flush(1, exposed.handle);
  }
}

static void get(long count) {
  for (long i = 0; i < count; i++) {
    MPI_Get(a, length, MPI_DOUBLE, 1, exposed.theirs, length, MPI_DOUBLE, exposed.handle);
    MPI_Win_flush(1, exposed.handle);
  }
}

static void there_and_back(void) {
  if (me == 0) MPI_Send(a, length, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(a, length, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (me == 1) MPI_Send(a, length, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

static void pingpong(long count) {
  for (long turn = 1; turn <= count; turn++) {
    if (me == 0) a[0] = turn;
    there_and_back();
    if (a[0] != turn) wrong++;
  }
}

static void message(long count) {
  for (long i = 0; i < count; i++) there_and_back();
}

static void halo(long count) {
  for (long i = 0; i < count; i++) {
    MPI_Request requests[4];
    MPI_Irecv(&a[1], SIDE - 2, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&a[SIDE], 1, column, other, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(&a[(SIDE - 2) * SIDE + 1], SIDE - 2, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(&a[2 * SIDE - 2], 1, column, other, 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  }
}

static void lock(long count) {
  for (long i = 0; i < count; i++) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, locked.handle);
    MPI_Get(a, 1, MPI_DOUBLE, 1, locked.theirs, 1, MPI_DOUBLE, locked.handle);
    MPI_Win_flush(1, locked.handle);
    a[0]++;
    MPI_Put(a, 1, MPI_DOUBLE, 1, locked.theirs, 1, MPI_DOUBLE, locked.handle);
    MPI_Win_unlock(1, locked.handle);
  }
}

static void add_up(void) { MPI_Allreduce(MPI_IN_PLACE, a, length, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }

static void sum8(long count) {
  for (long i = 0; i < count; i++) {
    for (int k = 0; k < SMALL; k++) a[k] = k + me;
    add_up();
    if (a[SMALL - 1] != 2 * SMALL - 1) wrong++;
  }
}

/* Sums in place would overflow, so the timed ones add zeros. */
static void sum(long count) {
  for (long i = 0; i < count; i++) add_up();
}

static void broadcast(long count) {
  for (long i = 0; i < count; i++) MPI_Bcast(a, length, MPI_DOUBLE, i & 1, MPI_COMM_WORLD);
}

static void allgather(long count) {
  for (long i = 0; i < count; i++) MPI_Allgather(b, length, MPI_DOUBLE, a, length, MPI_DOUBLE, MPI_COMM_WORLD);
}

static void alltoall(long count) {
  for (long i = 0; i < count; i++) MPI_Alltoall(b, length, MPI_DOUBLE, a, length, MPI_DOUBLE, MPI_COMM_WORLD);
}

static bool none_wrong(long total) { return wrong == 0; }
static bool was_put(long total) { return is_ramp(exposed.own, length, 0); }
static bool was_got(long total) { return is_ramp(a, length, 1); }
static bool from_first(long total) { return is_ramp(a, length, 0); }
static bool counted(long total) { return (me == 0 ? a[0] : locked.own[0]) == total; }
static bool gathered(long total) { return is_ramp(a, length, 0) && is_ramp(a + length, length, 1); }

static bool exchanged(long total) {
  return is_ramp(a, length, 2 * length * me) && is_ramp(a + length, length, 2 * length * me + 1);
}

static bool has_halo(long total) {
  for (int k = 1; k < SIDE - 1; k++) {
    if (a[k] != ramp((SIDE - 2) * SIDE + k, other) || a[k * SIDE] != ramp(k * SIDE + SIDE - 2, other)) return false;
  }
  return true;
}

static bool sums_ramps(long total) {
  memcpy(a, b, length * sizeof *a);
  add_up();
  for (int k = 0; k < length; k++) if (a[k] != ramp(k, 0) + ramp(k, 1)) return false;
  return true;
}

static Window open_window(int count) {
  Window window;
  char *base;
  MPI_Win_allocate(8 * count + PAGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window.handle);
  MPI_Aint skip = -(uintptr_t)base % PAGE;
  MPI_Sendrecv(&skip, 1, MPI_AINT, other, 0, &window.theirs, 1, MPI_AINT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  window.own = (double *)(base + skip);
  return window;
}

static const struct {
  Row row;
  int length;
} ROWS[] = {
  {{"get1m", false, get, was_got}, N},
  {{"pingpong", true, pingpong, none_wrong}, 1},
  {{"halo", true, halo, has_halo}},
  {{"lock", false, lock, counted}},
  {{"sum8", true, sum8, none_wrong}, SMALL},
  {{"broadcast1m", true, broadcast, from_first}, N},
  {{"allgather1", true, allgather, gathered}, 1},
  {{"alltoall64k", true, alltoall, exchanged}, PART},
  {{"message", true, message, from_first}, SMALL},
  {{"put", false, put, was_put}},
  {{"get", false, get, was_got}},
  {{"channel", true, message, from_first}},
  {{"sum", true, sum, sums_ramps}},
  {{"broadcast", true, broadcast, from_first}},
};

static void measure_named(const char *name, double budget) {
  const size_t end = strcspn(name, "/");
  for (size_t r = 0; r < sizeof ROWS / sizeof *ROWS; r++) {
    Row row = ROWS[r].row;
    if (strlen(row.name) != end || strncmp(row.name, name, end) != 0) continue;
    row.name = name;
    length = name[end] ? atoi(name + end + 1) / 8 : ROWS[r].length;
    memcpy(a, b, MOST * sizeof *a);
    memcpy(exposed.own, b, MOST * sizeof *b);
    if (row.run == sum) memset(a, 0, length * sizeof *a);
    locked.own[0] = 0;
    measure(row, budget);
  }
}

int main(int argc, char **argv) {
  start(&argc, &argv);
  other = 1 - me;
  a = aligned_alloc(PAGE, MOST * sizeof *a);
  b = aligned_alloc(PAGE, MOST * sizeof *b);
  for (int k = 0; k < MOST; k++) b[k] = ramp(k, me);
  exposed = open_window(MOST);
  locked = open_window(1);
  MPI_Type_vector(SIDE - 2, 1, SIDE, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);

  MPI_Win_lock_all(0, exposed.handle);
  for (int arg = 2; arg < argc; arg++) measure_named(argv[arg], atof(argv[1]));
  MPI_Win_unlock_all(exposed.handle);

  MPI_Win_free(&exposed.handle);
  MPI_Win_free(&locked.handle);
  MPI_Finalize();
}
