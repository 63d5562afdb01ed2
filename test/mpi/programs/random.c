// Random MPI programs: `random FIRST COUNT` runs that many seeds, and prints a hash of all that each rank has received.
//
// Every rank draws the same choices. The data are small integers, so any order of summing gives one result, and every
// type has the same size natively. So another MPI must print the same.
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EACH(k, count) for (int k = 0; k < (count); k++)
/** Calls the blocking form of a collective, or starts the other one. */
#define EITHER(blocking, started, ...) (below(2) ? blocking(__VA_ARGS__) : started(__VA_ARGS__, new_request()))

enum { MOST_RANKS = 8, STEPS = 25, MOST_PENDING = 4096 };

static uint64_t state, hash;
static int world_rank, me, n;
static MPI_Comm comm;

static MPI_Request requests[MOST_PENDING];
static struct {
  int *values, length;
} buffers[MOST_PENDING];
static int request_count, buffer_count;

static int below(int bound) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % bound;
}

static void mix(int value) { hash = (hash ^ (uint32_t)value) * 0x100000001b3u; }

static MPI_Request *new_request(void) { return requests + request_count++; }

/** It holds this rank's own values, and is hashed once all is complete. */
static int *new_buffer(int length) {
  int *values = malloc(length * sizeof *values + 1);
  EACH (k, length) values[k] = (world_rank * 7 + k * 3 + buffer_count) % 11 - 3;
  buffers[buffer_count].length = length;
  return buffers[buffer_count++].values = values;
}

static void complete_all(void) {
  int index, done = 0;
  switch (below(3)) {
    case 0: MPI_Waitall(request_count, requests, MPI_STATUSES_IGNORE); break;
    case 1:
      EACH (k, request_count) MPI_Waitany(request_count, requests, &index, MPI_STATUS_IGNORE);
      break;
    default:
      while (!done) MPI_Testall(request_count, requests, &done, MPI_STATUSES_IGNORE);
  }
  EACH (b, buffer_count) {
    EACH (k, buffers[b].length) mix(buffers[b].values[k]);
    free(buffers[b].values);
  }
  request_count = buffer_count = 0;
}

/** On both sides of every limit between the ways in which a message travels. */
static int some_count(void) { return below((int[]){3, 30, 300, 3000, 12000}[below(5)]); }

typedef struct {
  MPI_Datatype type;
  /** Of an item, in ints. */
  int extent;
} Shape;

/** A type of `ints` ints, in some layout. */
static Shape shape_of(int ints) {
  MPI_Datatype type, inner;
  int first = below(ints + 1), gap = below(4);
  switch (below(5)) {
    case 0: MPI_Type_contiguous(ints, MPI_INT, &type); break;
    case 1: MPI_Type_vector(ints, 1, 1 + gap, MPI_INT, &type); break;
    case 2: MPI_Type_indexed(2, (int[]){first, ints - first}, (int[]){ints - first + gap, 0}, MPI_INT, &type); break;
    case 3:
      MPI_Type_create_subarray(2, (int[]){ints, 1 + gap}, (int[]){ints, 1}, (int[]){0, gap}, MPI_ORDER_C, MPI_INT,
                               &type);
      break;
    default:
      MPI_Type_create_resized(MPI_INT, 0, 4 + 4 * gap, &inner);
      MPI_Type_contiguous(ints, inner, &type);
      MPI_Type_free(&inner);
  }
  MPI_Type_create_resized(inner = type, 0, 4 * 5 * ints + 16, &type);
  MPI_Type_free(&inner);
  MPI_Type_commit(&type);
  return (Shape){type, 5 * ints + 4};
}

/** So many ints, as a count and a type. */
typedef struct {
  Shape shape;
  int count;
} Side;

static Side side_of(int items, int width) {
  return below(2) ? (Side){{MPI_INT, 1}, items * width} : (Side){shape_of(width), items};
}

static void free_side(Side side) {
  if (side.shape.type != MPI_INT) MPI_Type_free(&side.shape.type);
}

static int *buffer_of(Side side, int blocks) { return new_buffer(blocks * side.count * side.shape.extent); }

static void messages(void) {
  EACH (k, 1 + below(3) * n) {
    int from = below(n), to = below(n), tag = below(3), width = 1 + below(4), items = some_count(), mode = below(2),
        any = below(2);
    Side out = side_of(items, width), in = side_of(items + below(2), width);
    if (me == to)
      MPI_Irecv(buffer_of(in, 1), in.count, in.shape.type, from, any ? MPI_ANY_TAG : tag, comm, new_request());
    if (me == from)
      (mode ? MPI_Isend : MPI_Issend)(buffer_of(out, 1), out.count, out.shape.type, to, tag, comm, new_request());
    free_side(out), free_side(in);
  }
}

static void shift(void) {
  int hop = below(n), width = 1 + below(3), items = some_count(), elements;
  Side out = side_of(items, width), in = side_of(items + 1, width);
  MPI_Status status;
  int *s = buffer_of(out, 1), *r = buffer_of(in, 1), to = (me + hop) % n, from = (me + n - hop) % n;
  MPI_Sendrecv(s, out.count, out.shape.type, to, 9, r, in.count, in.shape.type, from, 9, comm, &status);
  MPI_Get_elements(&status, in.shape.type, &elements);
  mix(elements), mix(status.MPI_SOURCE);
  free_side(out), free_side(in);
}

static void movement(void) {
  int root = below(n), width = 1 + below(3), items = some_count();
  Side out = side_of(items, width), in = side_of(items, width);
  int *s = buffer_of(out, n), *r = buffer_of(in, n);
  MPI_Datatype st = out.shape.type, rt = in.shape.type;
  switch (below(6)) {
    case 0:
      EITHER(MPI_Bcast, MPI_Ibcast, me == root ? s : r, me == root ? out.count : in.count, me == root ? st : rt, root,
             comm);
      break;
    case 1: EITHER(MPI_Gather, MPI_Igather, s, out.count, st, r, in.count, rt, root, comm); break;
    case 2: EITHER(MPI_Scatter, MPI_Iscatter, s, out.count, st, r, in.count, rt, root, comm); break;
    case 3: EITHER(MPI_Allgather, MPI_Iallgather, s, out.count, st, r, in.count, rt, comm); break;
    case 4: EITHER(MPI_Allgather, MPI_Iallgather, MPI_IN_PLACE, 0, MPI_INT, r, in.count, rt, comm); break;
    default: EITHER(MPI_Alltoall, MPI_Ialltoall, s, out.count, st, r, in.count, rt, comm);
  }
  // Open MPI does not keep the types of a collective that has been started.
  complete_all();
  free_side(out), free_side(in);
}

static void uneven_exchange(void) {
  int sent[MOST_RANKS], received[MOST_RANKS], from[MOST_RANKS + 1] = {0}, to[MOST_RANKS + 1] = {0};
  EACH (i, n)
    EACH (j, n) {
      int count = below(3) ? some_count() : 0;
      if (i == me) sent[j] = count, from[j + 1] = from[j] + count;
      if (j == me) received[i] = count, to[i + 1] = to[i] + count + 1;
    }
  int *s = new_buffer(from[n]), *r = new_buffer(to[n]);
  EITHER(MPI_Alltoallv, MPI_Ialltoallv, s, sent, from, MPI_INT, r, received, to, MPI_INT, comm);
  complete_all();
}

/** Composes maps x -> a x + b, which does not commute. */
static void compose(void *in, void *inout, int *count, MPI_Datatype *type) {
  unsigned *f = in, *g = inout;
  for (int k = 0; k < 2 * *count; k += 2) g[k + 1] += g[k] * f[k + 1], g[k] *= f[k];
}
static MPI_Op composition;

static void reduction(void) {
  const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN,    MPI_MAX,    MPI_BAND,
                        MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC, composition};
  int which = below(10), count = some_count(), root = below(n), ints = which < 7 ? count : 2 * count;
  MPI_Datatype type = which < 7 ? MPI_INT : MPI_2INT;
  MPI_Op op = ops[which];
  int *s = new_buffer(n * ints), *r = new_buffer(ints);
  switch (below(5)) {
    case 0: EITHER(MPI_Reduce, MPI_Ireduce, s, r, count, type, op, root, comm); break;
    case 1: EITHER(MPI_Allreduce, MPI_Iallreduce, s, r, count, type, op, comm); break;
    case 2: EITHER(MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, r, count, type, op, comm); break;
    case 3: EITHER(MPI_Scan, MPI_Iscan, s, r, count, type, op, comm); break;
    default: EITHER(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, s, r, count, type, op, comm);
  }
}

static void use(MPI_Comm next) {
  complete_all();
  if (comm != MPI_COMM_WORLD) MPI_Comm_free(&comm);
  MPI_Comm_rank(comm = next, &me);
  MPI_Comm_size(comm, &n);
}

static void regroup(void) {
  MPI_Comm next;
  int colors = 1 + below(2), salt = below(100);
  MPI_Comm_split(MPI_COMM_WORLD, (world_rank + salt) % 3 % colors, (world_rank * salt) % 5, &next);
  use(next);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(comm = MPI_COMM_WORLD, &world_rank);
  MPI_Op_create(compose, 0, &composition);
  for (int seed = atoi(argv[1]); seed < atoi(argv[1]) + atoi(argv[2]); seed++) {
    use(MPI_COMM_WORLD);
    hash = 0;
    EACH (step, STEPS) {
      // Groups of different sizes draw different numbers of choices, so each step starts afresh.
      state = (seed * 1000 + step) * 0x9e3779b97f4a7c15u;
      void (*const steps[])(void) = {messages,        messages,  shift,     movement, movement,
                                     uneven_exchange, reduction, reduction, regroup};
      steps[below(9)]();
    }
    use(MPI_COMM_WORLD);
    uint64_t all[MOST_RANKS];
    MPI_Gather(&hash, 1, MPI_UINT64_T, all, 1, MPI_UINT64_T, 0, comm);
    if (me == 0)
      EACH (k, n) printf("seed %d, rank %d: %016llx\n", seed, k, (unsigned long long)all[k]);
  }
  MPI_Op_free(&composition);
  MPI_Finalize();
}
