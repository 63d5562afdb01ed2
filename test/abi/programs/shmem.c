// Goes through OpenSHMEM on 3 PEs or more. A failed assertion ends the job.
#include <assert.h>
#include <complex.h>
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int me, n, left, right;
static long sync_work[SHMEM_SYNC_SIZE];

static void transfers(void) {
  static short statics[6] = {1, 2, 3, 4, 5, 6};
  short got[3];
  shmem_iget(got, statics + 5, 1, -2, 3, right);
  assert(got[0] == 6 && got[1] == 4 && got[2] == 2);

  long double *wide = shmem_align(4096, 4 * sizeof *wide);
  assert((uintptr_t)wide % 4096 == 0 && shmem_addr_accessible(wide, right) && !shmem_addr_accessible(got, right));
  assert(shmem_ptr(wide, me) == wide && shmem_ptr(got, right) == NULL);
  assert(shmem_team_ptr(SHMEM_TEAM_SHARED, &me, shmem_team_my_pe(SHMEM_TEAM_SHARED)) == &me);
  assert(shmem_team_ptr(SHMEM_TEAM_INVALID, wide, me) == NULL);
  shmem_iput(wide, ((long double[]){me + 0x1p-100L, 2}), 3, 1, 2, right);
  shmem_barrier_all();
  wide = shmem_realloc(wide, 1000 * sizeof *wide);
  assert(wide[0] == left + 0x1p-100L && wide[1] == 0 && shmem_g(&wide[3], left) == 2);
  assert(shmem_malloc(4000000000u) == NULL && shmem_malloc(0) == NULL);
  shmem_free(wide);

  static int64_t minus;
  shmem_p(&minus, -2 - me, right);
  shmem_wait_until(&minus, SHMEM_CMP_LT, 0);
  assert(minus == -2 - left);

  static char *told[2];
  char on_stack[8], *from_malloc = malloc(300000);
  sprintf(on_stack, "%d", me);
  memset(from_malloc, me, 300000);
  told[0] = on_stack;
  told[1] = from_malloc;
  shmem_barrier_all();
  char *theirs[2], text[8], *copy = malloc(300000);
  shmem_getmem(theirs, told, sizeof told, right);
  shmem_getmem_nbi(text, theirs[0], sizeof text, right);
  shmem_get_nbi(copy, theirs[1], 300000, right);
  shmem_barrier_all();
  assert(atoi(text) == right && copy[0] == right && copy[299999] == right);
}

static void extensions(void) {
  static double values[8];
  shmemx_double_scatter(values + 4, (int[]){3, -4, 3}, (double[]){1, 2, 3}, 3, right);
  shmem_barrier_all();
  shmemx_double_accumulate(values, (double[]){1, 0.5}, 2, SHMEMX_SUM, 0);
  shmem_barrier_all();
  double picked[3];
  shmemx_double_gather(picked, values, (int[]){7, 1, 0}, 3, 0);
  assert(picked[0] == 3 && picked[1] == 0.5 * n && picked[2] == 2 + n);
}

static void atomics_and_locks(void) {
  static uint64_t total, bits;
  static long lock, guarded;
  static float single;
  for (int k = 0; k < 50; k++) {
    shmem_atomic_add(&total, 1ull << 40, 0);
    shmem_set_lock(&lock);
    assert(shmem_test_lock(&lock) == 1);
    shmem_p(&guarded, shmem_g(&guarded, n - 1) + 1, n - 1);
    shmem_clear_lock(&lock);
  }
  assert((shmem_atomic_fetch_or(&bits, 1ull << (63 - me), 1) >> (63 - me) & 1) == 0);
  assert(shmem_atomic_swap(&single, me + 0.5f, right) == 0);
  shmem_barrier_all();
  assert(shmem_atomic_fetch(&total, 0) == 50ull * n << 40 && shmem_long_fetch(&guarded, n - 1) == 50 * n);
  assert(single == left + 0.5f && shmem_atomic_compare_swap(&bits, 1, 2, 1) == ~0ull << (64 - n));
}

static void waits(void) {
  static uint64_t signal;
  static unsigned flags[16];
  static int payload[100];
  int sent[100] = {[99] = me + 1}, status[16] = {0};
  shmem_put_signal(payload, sent, 100, &signal, 1ull << 63, SHMEM_SIGNAL_ADD, right);
  assert(shmem_signal_wait_until(&signal, SHMEM_CMP_GT, 5) == 1ull << 63 && payload[99] == left + 1);
  for (int pe = 0; pe < n; pe++) shmem_atomic_set(&flags[me], 0x80000000u, pe);
  for (int k = 0; k < n; k++) status[shmem_wait_until_any(flags, n, status, SHMEM_CMP_GT, 1)]++;
  size_t indices[16];
  assert(shmem_wait_until_any(flags, n, status, SHMEM_CMP_GT, 1) == SIZE_MAX);
  assert(shmem_test_all(flags, n, NULL, SHMEM_CMP_NE, 0) && !shmem_test(&flags[n], SHMEM_CMP_NE, 0));
  assert(shmem_test_some(flags, 16, indices, NULL, SHMEM_CMP_EQ, 0) == 16u - n && indices[0] == (size_t)n);
}

static void collectives(void) {
  static int source[16], dest[64], large[5000];
  static double complex product;
  static long double precise;
  for (int k = 0; k < 16; k++) source[k] = 100 * me + k;
  shmem_collect(SHMEM_TEAM_WORLD, dest, source, me);
  assert(dest[0] == 100 && dest[1] == 200 && dest[2] == 201);
  shmem_alltoalls(SHMEM_TEAM_WORLD, dest, source, 3, 2, 1);
  assert(dest[3 * right] == 100 * right + 2 * me);
  large[4999] = me;
  shmem_broadcast(SHMEM_TEAM_WORLD, large, large, 5000, 2);
  product = I;
  precise = 1 + 0x1p-100L;
  shmem_prod_reduce(SHMEM_TEAM_WORLD, &product, &product, 1);
  shmem_sum_reduce(SHMEM_TEAM_WORLD, &precise, &precise, 1);
  assert(large[4999] == 2 && precise == n + n * 0x1p-100L && cabs(product - cpow(I, n)) < 1e-9);

  // The even PEs alone.
  int evens = (n + 1) / 2, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
  if (me % 2 == 1) return;
  shmem_int_max_to_all(dest, source, 2, 0, 1, evens, work, sync_work);
  assert(dest[1] == 200 * (evens - 1) + 1);
  dest[0] = -1;
  shmem_broadcast32(dest, source, 1, 1, 0, 1, evens, sync_work);
  assert(dest[0] == (me == 2 ? -1 : 200));
  shmem_barrier(0, 1, evens, sync_work);
}

// An active set and a team of the same PEs add in the same order, which these values would show.
static void same_order(void) {
  static double value, of_set, of_team, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
  static int64_t sent[32], got[32];
  shmem_team_t team;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 1, n - 1, NULL, 0, &team);
  sent[0] = 100 * me;
  shmem_sum_reduce(SHMEM_TEAM_SHARED, got, sent, 1);
  assert(got[0] == (shmem_team_n_pes(SHMEM_TEAM_SHARED) == 1 ? 100 * me : 50 * n * (n - 1)));
  shmem_barrier_all();

  if (me == 0) return;
  value = (double[]){1, 0x1p53, 1, -0x1p53}[(me - 1) % 4];
  shmem_double_sum_to_all(&of_set, &value, 1, 1, 0, n - 1, work, sync_work);
  shmem_sum_reduce(team, &of_team, &value, 1);
  assert(of_set == of_team);
  for (int k = 0; k < 32; k++) sent[k] = 100 * me + k;
  shmem_alltoall64(got, sent, 2, 1, 0, n - 1, sync_work);
  assert(got[3] == 200 + 2 * (me - 1) + 1);
  shmem_fcollect64(got, sent, 2, 1, 0, n - 1, sync_work);
  assert(got[3] == 201);
  shmem_collect64(got, sent, me - 1, 1, 0, n - 1, sync_work);
  assert(got[0] == 200);
}

static void new_in_1_6(void) {
  static short grid[12];
  static uint64_t signal;
  short back[6] = {0};
  shmem_ibput(grid, ((short[]){1, 2, 0, 3, me}), 5, 3, 2, 2, right);
  shmem_pe_quiet(&right, 1);
  shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
  shmem_signal_set(&signal, 40, right);
  shmem_signal_add(SHMEM_CTX_DEFAULT, &signal, 2, right);
  shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
  shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 42);
  assert(grid[1] == 2 && grid[2] == 0 && grid[5] == 3 && grid[6] == left);
  shmem_ibget16(back, grid, 4, 5, 2, 2, right);
  assert(back[0] == 1 && back[2] == 0 && back[5] == me);

  static long counts[2], before[2];
  static long double precise;
  counts[0] = me + 1, counts[1] = -1, precise = 1 + 0x1p-100L;
  shmem_sum_exscan(SHMEM_TEAM_WORLD, before, counts, 2);
  shmem_sum_inscan(SHMEM_TEAM_WORLD, counts, counts, 2);
  shmem_sum_inscan(SHMEM_TEAM_WORLD, &precise, &precise, 1);
  assert(before[0] == me * (me + 1) / 2 && before[1] == -me && counts[0] == before[0] + me + 1);
  assert(precise == (me + 1) * (1 + 0x1p-100L));
  static double uneven;
  uneven = me == 0 ? 1e16 : 1;
  shmem_sum_inscan(SHMEM_TEAM_WORLD, &uneven, &uneven, 1);
  assert(me > 3 || uneven == (me == 3 ? 1e16 + 2 : 1e16));

  int initialized;
  shmem_init();
  shmem_finalize();
  shmem_query_initialized(&initialized);
  assert(initialized);
}

static void teams(void) {
  shmem_team_t backwards, row, column;
  assert(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, n, NULL, 0, &backwards) != 0);
  shmem_team_split_strided(SHMEM_TEAM_WORLD, n - 1, -1, n - 1, NULL, 0, &backwards);
  assert(shmem_team_my_pe(backwards) == (me == 0 ? -1 : n - 1 - me));
  if (me == 0) return;
  shmem_team_split_2d(backwards, 2, NULL, 0, &row, NULL, 0, &column);
  assert(shmem_team_translate_pe(column, 0, SHMEM_TEAM_WORLD) == n - 1 - (n - 1 - me) % 2);
  static int count;
  shmem_ctx_t context;
  shmem_team_create_ctx(row, 0, &context);
  shmem_atomic_inc(context, &count, 0);
  shmem_sync(row);
  assert(shmem_g(context, &count, 0) == shmem_team_n_pes(row));
  shmem_team_destroy(row);
  shmem_team_destroy(column);
}

int main(void) {
  shmem_init();
  me = shmem_my_pe();
  n = shmem_n_pes();
  left = (me + n - 1) % n;
  right = (me + 1) % n;
  transfers();
  extensions();
  atomics_and_locks();
  waits();
  collectives();
  same_order();
  new_in_1_6();
  teams();
  shmem_finalize();
  int initialized;
  shmem_query_initialized(&initialized);
  assert(!initialized);
  puts("ok");
}
