// Reaches other PEs' memory in the ways that depend on its being mapped. A failed assertion ends the job.
#include <assert.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int me, n, left, right;

static void pointers(void) {
  static int before[300000], after[300000];
  int *block = shmem_calloc(3 << 20, sizeof *block);
  int *far = shmem_ptr(block + 5, right), *statics = shmem_ptr(before, right);
  int sharing = shmem_team_n_pes(SHMEM_TEAM_SHARED);
  assert(sharing == 1 || (far != NULL && statics != NULL));
  if (far != NULL) {
    far[-5] = far[(3 << 20) - 6] = statics[299999] = me + 1;
    // An alias is an operand like any other.
    shmem_int_put(after, far - 5, 1, right);
  }
  shmem_barrier_all();
  if (shmem_ptr(block, left) != NULL) {
    assert(block[0] == left + 1 && block[(3 << 20) - 1] == left + 1 && before[299999] == left + 1);
    assert(after[0] == left + 1);
  }
  printf("%d %d\n", sharing, far != NULL);
}

// Together the blocks are larger than the addresses that are left for aliases.
static void crowded(void) {
  const size_t count = 300 << 20;
  for (int round = 1; round <= 3; round++) {
    int *block = shmem_malloc((count - round) * sizeof *block);
    assert(block != NULL);
    for (size_t at = round; at < count - 16; at += 1 << 22) {
      for (int pe = 0; pe < n; pe++) shmem_int_p(block + at + me, at + round + pe, pe);
    }
    shmem_barrier_all();
    for (size_t at = round; at < count - 16; at += 1 << 22) {
      for (int pe = 0; pe < n; pe++) assert(block[at + pe] == at + round + me);
      for (int pe = 0; pe < n; pe++) assert(shmem_int_g(block + at + left, pe) == at + round + pe);
    }
    shmem_free(block);
  }
  puts("ok");
}

static void contended(void) {
  static long long sum;
  static int ticket;
  long long drawn = 0;
  for (int k = 0; k < 2000; k++) {
    shmem_longlong_atomic_add(&sum, 1LL << 33, 0);
    drawn += shmem_int_atomic_fetch_inc(&ticket, n - 1);
  }
  static long long all;
  shmem_longlong_atomic_add(&all, drawn, 0);
  shmem_barrier_all();
  assert(me != 0 || (sum == (2000LL * n << 33) && all == 2000LL * n * (2000 * n - 1) / 2));
  puts("ok");
}

static void freed(void) {
  int *block = shmem_malloc(64);
  shmem_int_p(block, 1, right);
  shmem_free(block);
  if (me == 0) shmem_int_p(block, 2, right);
}

static void overrun(void) {
  int *block = shmem_malloc(64), values[17] = {0};
  shmem_int_put(block, values, 16, right);
  if (me == 0) shmem_int_put(block, values, 17, right);
}

int main(int argc, char **argv) {
  shmem_init();
  me = shmem_my_pe(), n = shmem_n_pes(), left = (me + n - 1) % n, right = (me + 1) % n;
  if (!strcmp(argv[1], "pointers")) pointers();
  if (!strcmp(argv[1], "crowded")) crowded();
  if (!strcmp(argv[1], "contended")) contended();
  if (!strcmp(argv[1], "freed")) freed();
  if (!strcmp(argv[1], "overrun")) overrun();
  shmem_finalize();
}
