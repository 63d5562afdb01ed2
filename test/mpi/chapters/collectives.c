#include "chapter.h"

#include <complex.h>

/** Calls the blocking form of a collective, or the other one and then waits. */
#define BOTH(blocking, started, ...)                                         \
  do {                                                                       \
    MPI_Request request;                                                     \
    if (form == 0)                                                           \
      blocking(__VA_ARGS__);                                                 \
    else                                                                     \
      started(__VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE); \
  } while (0)

static const int SIZES[] = {0, 1, 700, LONG};
#define EACH_FORM_AND_COUNT \
  EACH (form, 2)            \
    for (int s = 0, count = 0; s < 4; count = SIZES[++s % 4])

CASE(broadcast_gather_and_scatter) {
  EACH_FORM_AND_COUNT {
    int root = (s + form) % n;
    double *own = ramp(count, me), *all = ramp(n * count, -1);
    BOTH(MPI_Bcast, MPI_Ibcast, own, count, MPI_DOUBLE, root, WORLD);
    EXPECT(is_ramp(own, count, root));
    own = ramp(count, me * count);
    BOTH(MPI_Gather, MPI_Igather, own, count, MPI_DOUBLE, all, count, MPI_DOUBLE, root, WORLD);
    EXPECT(is_ramp(all, n * count, me == root ? 0 : -1));
    own = ramp(count, -7);
    BOTH(MPI_Scatter, MPI_Iscatter, all, count, MPI_DOUBLE, me == root ? MPI_IN_PLACE : own, count, MPI_DOUBLE, root,
         WORLD);
    EXPECT(is_ramp(own, count, me == root ? -7 : me * count));
  }
}

CASE(all_gather_and_all_to_all) {
  EACH_FORM_AND_COUNT {
    double *all = ramp(n * count, -1), *mine = ramp(n * count, 1e6 * me);
    BOTH(MPI_Allgather, MPI_Iallgather, ramp(count, me * count), count, MPI_DOUBLE, all, count, MPI_DOUBLE, WORLD);
    EXPECT(is_ramp(all, n * count, 0));
    BOTH(MPI_Alltoall, MPI_Ialltoall, mine, count, MPI_DOUBLE, all, count, MPI_DOUBLE, WORLD);
    BOTH(MPI_Alltoall, MPI_Ialltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, mine, count, MPI_DOUBLE, WORLD);
    EACH (k, n) EXPECT(is_ramp(all + k * count, count, 1e6 * k + me * count));
    EXPECT(memcmp(all, mine, n * count * sizeof *all) == 0);
  }
}

CASE(the_v_and_w_forms) {
  int counts[n], places[n], same[n], bytes[n], total = 0;
  MPI_Datatype doubles[n];
  for (int k = n - 1; k >= 0; k--) places[k] = total, total += (counts[k] = k * 3000) + 1;
  EACH (k, n) same[k] = counts[me], bytes[k] = 8 * places[k], doubles[k] = MPI_DOUBLE;
  int rows[n], row_bytes[n];
  EACH (k, n) rows[k] = k * counts[me], row_bytes[k] = 8 * rows[k];
  EACH (form, 2)
    EACH (call, 4) {
      double *all = ramp(total, -1e6), *own = ramp(n * counts[me], me);
      if (call == 0)
        BOTH(MPI_Allgatherv, MPI_Iallgatherv, own, counts[me], MPI_DOUBLE, all, counts, places, MPI_DOUBLE, WORLD);
      if (call == 1)
        EACH (root, n)
          BOTH(MPI_Gatherv, MPI_Igatherv, own, counts[me], MPI_DOUBLE, all, counts, places, MPI_DOUBLE, root, WORLD);
      if (call == 2)
        BOTH(MPI_Alltoallv, MPI_Ialltoallv, own, same, rows, MPI_DOUBLE, all, counts, places, MPI_DOUBLE, WORLD);
      if (call == 3)
        BOTH(MPI_Alltoallw, MPI_Ialltoallw, own, same, row_bytes, doubles, all, counts, bytes, doubles, WORLD);
      EACH (k, n)
        EXPECT(is_ramp(all + places[k], counts[k], k + (call < 2 ? 0 : me * counts[k])) &&
               all[places[k] + counts[k]] < 0);
      BOTH(MPI_Scatterv, MPI_Iscatterv, all, counts, places, MPI_DOUBLE, own, counts[me], MPI_DOUBLE, 0, WORLD);
      EXPECT(is_ramp(own, counts[me], me));
    }
}

CASE(reductions_and_scans) {
  EACH_FORM_AND_COUNT {
    double *own = ramp(count, me), *into = ramp(count, -1e6), sum = n * (n - 1) / 2;
    BOTH(MPI_Reduce, MPI_Ireduce, own, into, count, MPI_DOUBLE, MPI_MAX, s % n, WORLD);
    EXPECT(is_ramp(into, count, me == s % n ? n - 1 : -1e6) && is_ramp(own, count, me));
    BOTH(MPI_Scan, MPI_Iscan, own, into, count, MPI_DOUBLE, MPI_SUM, WORLD);
    EACH (k, count) EXPECT(into[k] == (me + 1) * (k + me / 2.0));
    BOTH(MPI_Exscan, MPI_Iexscan, own, into, count, MPI_DOUBLE, MPI_MAX, WORLD);
    EXPECT(is_ramp(into, count, me == 0 ? 0 : me - 1));
    BOTH(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, ramp(n * count, me), into, count, MPI_DOUBLE, MPI_MIN,
         WORLD);
    EXPECT(is_ramp(into, count, me * count));
    BOTH(MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, own, count, MPI_DOUBLE, MPI_SUM, WORLD);
    EACH (k, count) EXPECT(own[k] == sum + n * k);
  }
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
  EXPECT(*type == MPI_DOUBLE);
  EACH (k, *count) ((double *)inout)[k] += ((double *)in)[k];
}

/** Adjacent ranks in pairs, as the runtime's other languages have it. */
static double tree(int first, int count) {
  int half = 1;
  while (2 * half < count) half *= 2;
  return count == 1 ? 1.0 / (3 + 7 * first) : tree(first, half) + tree(first + half, count - half);
}

CASE(every_way_to_a_sum_has_the_same_bits) {
  MPI_Op own;
  MPI_Op_create(add, 1, &own);
  EACH_FORM_AND_COUNT EACH (user, 2) {
    double *data = ramp(count, 0), *into = ramp(count, 0);
    EACH (k, count) data[k] = tree(me, 1);
    BOTH(MPI_Allreduce, MPI_Iallreduce, data, into, count, MPI_DOUBLE, user ? own : MPI_SUM, WORLD);
    EACH (k, count) EXPECT(into[k] == tree(0, n));
    BOTH(MPI_Scan, MPI_Iscan, data, into, count, MPI_DOUBLE, user ? own : MPI_SUM, WORLD);
    EACH (k, count) EXPECT(into[k] == tree(0, me + 1));
  }
  MPI_Op_free(&own);
}

typedef struct {
  char gap;
  int first, last;
} Span;

static void extend(void *in, void *inout, int *count, MPI_Datatype *type) {
  Span *a = in, *b = inout;
  EACH (k, *count) b[k].first = a[k].last + 1 == b[k].first ? a[k].first : -100;
}

CASE(an_operator_that_does_not_commute) {
  MPI_Op op;
  MPI_Datatype fields, span;
  MPI_Op_create(extend, 0, &op);
  MPI_Type_create_hindexed_block(1, 2, (MPI_Aint[]){4}, MPI_INT, &fields);
  MPI_Type_create_resized(fields, 0, sizeof(Span), &span);
  MPI_Type_commit(&span);
  static Span own[3000], into[3000];
  EACH (form, 2)
    EACH (many, 2) {
      int count = many ? 3000 : 2;
      EACH (k, count) own[k] = (Span){1, me + k, me + k}, into[k].gap = 2;
      BOTH(MPI_Reduce, MPI_Ireduce, own, into, count, span, op, 1, WORLD);
      if (me == 1)
        EACH (k, count) EXPECT(into[k].first == k && into[k].last == k + n - 1 && into[k].gap == 2);
    }
  MPI_Type_free(&fields), MPI_Type_free(&span), MPI_Op_free(&op);
}

CASE(the_other_operators) {
  EACH (form, 2) {
    int truths[3] = {me + 2, me, me == 1 ? 4 : 0}, all[3], any[3], odd[3];
    BOTH(MPI_Allreduce, MPI_Iallreduce, truths, all, 3, MPI_INT, MPI_LAND, WORLD);
    BOTH(MPI_Allreduce, MPI_Iallreduce, truths, any, 3, MPI_INT, MPI_LOR, WORLD);
    BOTH(MPI_Allreduce, MPI_Iallreduce, truths, odd, 3, MPI_INT, MPI_LXOR, WORLD);
    EXPECT(all[0] == 1 && !all[1] && any[2] == 1 && odd[0] == n % 2 && odd[2] == 1);
    struct {
      double value;
      int place;
    } pairs[2] = {{me % 2, me}, {-me, me}}, best[2];
    BOTH(MPI_Allreduce, MPI_Iallreduce, pairs, best, 2, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    EXPECT(best[0].value == 1 && best[0].place == 1 && best[1].place == 0);
    BOTH(MPI_Allreduce, MPI_Iallreduce, pairs, best, 2, MPI_DOUBLE_INT, MPI_MINLOC, WORLD);
    EXPECT(best[0].place == 0 && best[1].value == 1 - n && best[1].place == n - 1);
    unsigned long long bits = 1ull << (40 + me);
    BOTH(MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, &bits, 1, MPI_UNSIGNED_LONG_LONG, MPI_BOR, WORLD);
    long double fine = 1 + 0x1p-60L;
    BOTH(MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, &fine, 1, MPI_LONG_DOUBLE, MPI_SUM, WORLD);
    double complex turn = me < 2 ? I : 1;
    BOTH(MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, &turn, 1, MPI_C_DOUBLE_COMPLEX, MPI_PROD, WORLD);
    EXPECT(bits >> 40 == (1u << n) - 1 && fine == n + n * 0x1p-60L && turn == -1);
  }
}

CASE(started_collectives_go_on_inside_other_calls) {
  MPI_Request requests[3];
  double *data = ramp(LONG, me), *sum = ramp(LONG, 0);
  MPI_Ibcast(data, LONG, MPI_DOUBLE, 0, WORLD, requests);
  MPI_Iallreduce(ramp(LONG, me), sum, LONG, MPI_DOUBLE, MPI_MIN, WORLD, requests + 1);
  MPI_Ibarrier(WORLD, requests + 2);
  // Only the last rank waits, while the others are in a blocking call that needs it.
  if (me == n - 1) MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  int token = me;
  MPI_Sendrecv_replace(&token, 1, MPI_INT, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  EXPECT(is_ramp(data, LONG, 0) && is_ramp(sum, LONG, 0));
}

CASE(between_two_groups) {
  MPI_Comm half, inter;
  MPI_Comm_split(WORLD, me % 2, 0, &half);
  MPI_Intercomm_create(half, 0, WORLD, 1 - me % 2, 5, &inter);
  int others, expected = 0;
  MPI_Comm_remote_size(inter, &others);
  EACH (k, n)
    if (k % 2 != me % 2) expected += k;
  EACH (form, 2) {
    int value = me, sum = -1, ranks[n], root = me % 2 ? 1 : me == 2 ? MPI_ROOT : MPI_PROC_NULL;
    BOTH(MPI_Bcast, MPI_Ibcast, &value, 1, MPI_INT, root, inter);
    EXPECT(value == (me % 2 ? 2 : me));
    BOTH(MPI_Reduce, MPI_Ireduce, &me, &sum, 1, MPI_INT, MPI_SUM, root, inter);
    EXPECT(sum == (me == 2 ? expected : -1));
    BOTH(MPI_Allreduce, MPI_Iallreduce, &me, &sum, 1, MPI_INT, MPI_SUM, inter);
    BOTH(MPI_Allgather, MPI_Iallgather, &me, 1, MPI_INT, ranks, 1, MPI_INT, inter);
    BOTH(MPI_Barrier, MPI_Ibarrier, inter);
    EXPECT(sum == expected);
    EACH (k, others) EXPECT(ranks[k] == 2 * k + 1 - me % 2);
  }
  MPI_Comm_free(&inter), MPI_Comm_free(&half);
}

CASE(with_neighbours) {
  MPI_Comm grid;
  // On the second axis both neighbours are the rank itself.
  MPI_Cart_create(WORLD, 2, (int[]){n, 1}, (int[]){0, 1}, 0, &grid);
  EACH (form, 2) {
    int out[4] = {10 * me, 10 * me + 1, 10 * me + 2, 10 * me + 3}, in[4] = {-1, -1, -1, -1};
    BOTH(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, 1, MPI_INT, in, 1, MPI_INT, grid);
    EXPECT(in[0] == (me ? 10 * left + 1 : -1) && in[1] == (right ? 10 * right : -1) && in[2] == out[3] &&
           in[3] == out[2]);
    BOTH(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, &me, 1, MPI_INT, in, 1, MPI_INT, grid);
    EXPECT(in[0] == me - 1 && in[1] == (right ? right : -1) && in[3] == me);
  }
  MPI_Comm_free(&grid);
}
