// Accumulates and atomics, against C's own operators.
#include "chapter.h"

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { N = 37, TURNS = 40 };

static MPI_Win win;
static char *own;

static void open_window(void) {
  MPI_Win_allocate(1 << 17, 1, MPI_INFO_NULL, WORLD, &own, &win);
  memset(own, 0, 1 << 17);
  MPI_Win_lock_all(0, win);
  MPI_Barrier(WORLD);
}

static void close_window(void) {
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

static void settle(void) {
  MPI_Win_flush_all(win);
  MPI_Barrier(WORLD);
  MPI_Win_sync(win);
}

// Applies `op` to a row on the right, and gives the row as it was and as it is. The ways are those of APPLY.
static void apply(int way, MPI_Datatype type, MPI_Op op, void *start, void *operand, void *before, void *after) {
  MPI_Aint lower, extent;
  MPI_Datatype spaced;
  MPI_Type_get_extent(type, &lower, &extent);
  MPI_Type_vector(N, 1, 2, type, &spaced);
  MPI_Type_commit(&spaced);
  const int count = way == 2 ? 1 : N, at = way == 3 ? 1 : 0;
  const MPI_Datatype there = way == 2 ? spaced : type;
  MPI_Accumulate(start, N, type, right, at, count, there, MPI_REPLACE, win);
  if (way == 0) {
    memcpy(before, start, N * extent);
    MPI_Accumulate(operand, N, type, right, at, count, there, op, win);
  } else if (way == 1) {
    const MPI_Aint last = (N - 1) * extent;
    MPI_Get_accumulate(operand, N - 1, type, before, N - 1, type, right, 0, N - 1, type, op, win);
    MPI_Fetch_and_op((char *)operand + last, (char *)before + last, type, right, last, op, win);
  } else {
    MPI_Get_accumulate(operand, N, type, before, N, type, right, at, count, there, op, win);
  }
  MPI_Get_accumulate(NULL, 0, type, after, N, type, right, at, count, there, MPI_NO_OP, win);
  MPI_Win_flush(right, win);
  MPI_Type_free(&spaced);
}

// Without a fetch, with one element apart, with gaps, and unaligned. `a` is the target's value, and `b` the origin's.
#define APPLY(T, type, op, unit, result) \
  for (int way = 0; way < 4; way++) { \
    T start[N], operand[N], before[N], after[N]; \
    EACH (k, N) start[k] = (k % 7 - 2) * unit, operand[k] = (k % 5 - 1) * unit; \
    apply(way, type, op, start, operand, before, after); \
    EACH (k, N) { \
      const T a = start[k], b = operand[k]; \
      EXPECT(before[k] == a && after[k] == (T)(result)); \
    } \
  }

#define ARITHMETIC(T, type, unit) \
  APPLY(T, type, MPI_SUM, unit, a + b) APPLY(T, type, MPI_PROD, unit, a * b) APPLY(T, type, MPI_REPLACE, unit, b)
#define ORDER(T, type) APPLY(T, type, MPI_MIN, 1, a < b ? a : b) APPLY(T, type, MPI_MAX, 1, a > b ? a : b)
#define LOGIC(T, type) \
  APPLY(T, type, MPI_LAND, 1, a && b) APPLY(T, type, MPI_LOR, 1, a || b) APPLY(T, type, MPI_LXOR, 1, !a != !b)
#define BITS(T, type) APPLY(T, type, MPI_BAND, 1, a & b) APPLY(T, type, MPI_BOR, 1, a | b) APPLY(T, type, MPI_BXOR, 1, a ^ b)
#define INTEGER(T, type) ARITHMETIC(T, type, 1) ORDER(T, type) LOGIC(T, type) BITS(T, type)
#define REAL(T, type) ARITHMETIC(T, type, 0.5) ORDER(T, type)

CASE(every_operator_works_on_its_types) {
  open_window();
  INTEGER(signed char, MPI_SIGNED_CHAR)
  INTEGER(unsigned short, MPI_UNSIGNED_SHORT)
  INTEGER(int, MPI_INT)
  INTEGER(uint64_t, MPI_UINT64_T)
  REAL(float, MPI_FLOAT)
  REAL(double, MPI_DOUBLE)
  REAL(long double, MPI_LONG_DOUBLE)
  ARITHMETIC(double complex, MPI_C_DOUBLE_COMPLEX, (1 + 2 * I))
  ARITHMETIC(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, (1 + 2 * I))
  LOGIC(bool, MPI_C_BOOL)
  BITS(unsigned char, MPI_BYTE)
  close_window();
}

#define LOCATE(T, type) \
  for (int way = 0; way < 8; way++) { \
    struct { T value; int place; } start[N], operand[N], before[N], after[N]; \
    EACH (k, N) { \
      start[k].value = k % 3, start[k].place = k % 4, operand[k].value = k % 5 - 1, operand[k].place = 2; \
    } \
    apply(way % 4, type, way < 4 ? MPI_MINLOC : MPI_MAXLOC, start, operand, before, after); \
    EACH (k, N) { \
      const T a = start[k].value, b = operand[k].value; \
      const bool replaced = a == b ? 2 < start[k].place : (b < a) == (way < 4); \
      EXPECT(before[k].value == a && before[k].place == start[k].place); \
      EXPECT(after[k].value == (replaced ? b : a) && after[k].place == (replaced ? 2 : start[k].place)); \
    } \
  }

CASE(pairs_locate_extremes) {
  open_window();
  LOCATE(short, MPI_SHORT_INT)
  LOCATE(int, MPI_2INT)
  LOCATE(double, MPI_DOUBLE_INT)
  LOCATE(long double, MPI_LONG_DOUBLE_INT)
  close_window();
}

CASE(a_short_origin_leaves_the_rest_of_the_target) {
  int start[4] = {1, 2, 3, 4}, operand[2] = {10, 20}, before[5] = {0}, after[4];
  open_window();
  MPI_Accumulate(start, 4, MPI_INT, right, 0, 4, MPI_INT, MPI_REPLACE, win);
  MPI_Get_accumulate(operand, 2, MPI_INT, before, 5, MPI_INT, right, 0, 4, MPI_INT, MPI_SUM, win);
  MPI_Get_accumulate(NULL, 0, MPI_INT, after, 4, MPI_INT, right, 0, 4, MPI_INT, MPI_NO_OP, win);
  close_window();
  EXPECT(memcmp(before, (int[]){1, 2, 3, 4, 0}, sizeof before) == 0);
  EXPECT(memcmp(after, (int[]){11, 22, 3, 4}, sizeof after) == 0);
}

// All ranks update rank 0 at once. Each ticket is drawn once, so the tickets have a known sum.
CASE(no_update_is_lost) {
  enum { ROW = 5000 };
  static double ones[ROW];
  struct Cells { long double quad; struct { int value, place; } best; int ticket, parity; double row[2 * ROW]; };
  const long double quad = 1;
  const int one = 1, total = n * TURNS;
  int sums[2] = {0, 0}, seen;
  MPI_Datatype spaced;
  MPI_Type_vector(ROW, 1, 2, MPI_DOUBLE, &spaced);
  MPI_Type_commit(&spaced);
  EACH (k, ROW) ones[k] = 1;
  open_window();
  for (int turn = 0; turn < TURNS; turn++) {
    const int pair[2] = {turn * n + me, me};
    MPI_Accumulate(&quad, 1, MPI_LONG_DOUBLE, 0, offsetof(struct Cells, quad), 1, MPI_LONG_DOUBLE, MPI_SUM, win);
    MPI_Accumulate(pair, 1, MPI_2INT, 0, offsetof(struct Cells, best), 1, MPI_2INT, MPI_MAXLOC, win);
    const int gaps = (me + turn) % 2;
    MPI_Accumulate(ones, ROW, MPI_DOUBLE, 0, offsetof(struct Cells, row), gaps ? 1 : ROW, gaps ? spaced : MPI_DOUBLE, MPI_SUM, win);
    MPI_Fetch_and_op(&one, &seen, MPI_INT, 0, offsetof(struct Cells, ticket), MPI_SUM, win);
    MPI_Win_flush(0, win);
    sums[0] += seen;
    MPI_Fetch_and_op(&one, &seen, MPI_INT, 0, offsetof(struct Cells, parity), MPI_LXOR, win);
    MPI_Win_flush(0, win);
    sums[1] += seen;
  }
  settle();
  MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INT, MPI_SUM, WORLD);
  EXPECT(sums[0] == total * (total - 1) / 2 && sums[1] == total / 2);
  const struct Cells *cells = (struct Cells *)own;
  if (me == 0) {
    EXPECT(cells->quad == total && cells->best.value == total - 1 && cells->best.place == n - 1);
    EACH (k, 2 * ROW) EXPECT(cells->row[k] == total / 2 * ((k < ROW) + (k % 2 == 0)));
  }
  close_window();
  MPI_Type_free(&spaced);
}

// Across the network these wait for one another. Each way to end an epoch must complete them, in the order of the calls.
CASE(long_runs_of_pairs_keep_their_order) {
  enum { RUN = 300 };
  struct Cells { struct { double value; int place; } last, least; long double sum; } given[RUN], seen, *cells;
  MPI_Group all;
  MPI_Win_allocate(sizeof *cells, 1, MPI_INFO_NULL, WORLD, &cells, &win);
  MPI_Win_get_group(win, &all);
  EACH (way, 4) {
    *cells = (struct Cells){{-1, -1}, {RUN, 0}, 0};
    MPI_Barrier(WORLD);
    if (way == 0) MPI_Win_fence(0, win);
    else if (way == 1) MPI_Win_post(all, 0, win), MPI_Win_start(all, 0, win);
    else if (way == 2) MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
    else MPI_Win_lock_all(0, win);
    EACH (k, RUN) {
      given[k] = (struct Cells){{k + way, me}, {abs(k - 100), k}, k};
      MPI_Accumulate(&given[k].last, 1, MPI_DOUBLE_INT, right, 0, 1, MPI_DOUBLE_INT, MPI_REPLACE, win);
      if (k == 7) MPI_Fetch_and_op(NULL, &seen.last, MPI_DOUBLE_INT, right, 0, MPI_NO_OP, win);
      if (k % 10 != 0) continue;
      MPI_Accumulate(&given[k].least, 1, MPI_DOUBLE_INT, right, offsetof(struct Cells, least), 1, MPI_DOUBLE_INT, MPI_MINLOC, win);
      const int to = way == 2 ? right : k / 10 % n;
      MPI_Accumulate(&given[k].sum, 1, MPI_LONG_DOUBLE, to, offsetof(struct Cells, sum), 1, MPI_LONG_DOUBLE, MPI_SUM, win);
    }
    if (way == 0) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    else if (way == 1) MPI_Win_complete(win), MPI_Win_wait(win);
    else if (way == 2) MPI_Win_unlock(right, win);
    else MPI_Win_flush_all(win);
    MPI_Barrier(WORLD);
    int sum = 0;
    for (int k = 0; k < RUN; k += 10) sum += way == 2 ? k : k / 10 % n == me ? n * k : 0;
    EXPECT(seen.last.value == 7 + way && seen.last.place == me);
    EXPECT(cells->last.value == RUN - 1 + way && cells->last.place == left);
    EXPECT(cells->least.value == 0 && cells->least.place == 100 && cells->sum == sum);
    if (way == 3) MPI_Win_unlock_all(win);
  }
  MPI_Group_free(&all);
  MPI_Win_free(&win);
}

// Counts by swapping, from all ranks at once.
#define COUNT(T, type, at) \
  for (T turn = 0, expected = 0, found, next; turn < 10; expected = found) { \
    next = expected + 1; \
    MPI_Compare_and_swap(&next, &expected, &found, type, 0, at, win); \
    MPI_Win_flush(0, win); \
    turn += found == expected; \
  }

CASE(swaps_have_every_width) {
  open_window();
  COUNT(uint8_t, MPI_UINT8_T, 0)
  COUNT(uint8_t, MPI_BYTE, 1)
  COUNT(int16_t, MPI_INT16_T, 2)
  COUNT(int, MPI_INT, 4)
  COUNT(int64_t, MPI_INT64_T, 8)
  COUNT(int, MPI_INT, 17)
  settle();
  const char all = 10 * n, expected[24] = {all, all, all, 0, all, 0, 0, 0, all, [17] = all};
  if (me == 0) EXPECT(memcmp(own, expected, sizeof expected) == 0);
  close_window();
}
