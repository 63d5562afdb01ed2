// OpenSHMEM at the ends of its heap, its locks and its life. The first argument picks which.
#include <assert.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MIB = 1 << 20 };
static int me, n;

static void resizing(void) {
  char *block = shmem_malloc(150 * MIB), *first = block;
  block[0] = me;
  assert(shmem_realloc(block, 140 * MIB) == first && shmem_realloc(block, 200 * MIB) == first);
  shmem_char_p(block + 200 * MIB - 1, 7, (me + 1) % n);
  assert(shmem_realloc(block, 300 * MIB) == NULL && block[200 * MIB - 1] == 7);
  assert(shmem_realloc(block, 10 * MIB) == first);
  char *next = shmem_calloc(200, MIB);
  assert(next != NULL && next[190 * MIB - 1] == 0);
  block = shmem_realloc(block, 20 * MIB);
  assert(block != NULL && block != first && block[0] == me);
  assert(shmem_realloc(block, 0) == NULL && shmem_realloc(next, 5) == next);
  shmem_char_p(next + 5, 1, 0);
}

// The stride makes many locks start at one entry of the runtime's table, and every PE contends for each.
static void locking(int count, int stride) {
  long *locks = shmem_calloc((size_t)count * stride, sizeof *locks), *sums = shmem_calloc(count, sizeof *sums);
  static long outer;
  if (me == 0) shmem_set_lock(&outer);
  for (int k = 0; k < count; k++) {
    shmem_set_lock(&locks[k * stride]);
    shmem_long_p(&sums[k], shmem_long_g(&sums[k], 0) + 1, 0);
    shmem_clear_lock(&locks[k * stride]);
  }
  shmem_barrier_all();
  assert(shmem_test_lock(&outer) == 1);
  for (int k = 0; me == 0 && k < count; k++) assert(sums[k] == n);
}

static FILE *file;
static long *block, lock;

static void at_exit(void) {
  shmem_free(block);
  shmem_finalize();
  fputs(" at exit", file);
}

// PE 0 ends the job, while PE 1 is in a barrier, 2 waits for a flag, 3 for a lock, 4 sleeps and 5 computes.
static void exiting(const char *prefix) {
  char name[64];
  sprintf(name, "%s%d", prefix, me);
  fputs("early", file = fopen(name, "w"));
  atexit(at_exit);
  block = shmem_calloc(1, sizeof *block);
  if (me == 0) shmem_set_lock(&lock);
  shmem_barrier_all();
  if (me < 5) fputs(" late", file);
  shmem_long_atomic_inc(block, 0);
  if (me == 0) shmem_long_wait_until(block, SHMEM_CMP_EQ, n), shmem_global_exit(7);
  if (me == 1) shmem_barrier_all();
  if (me == 2) shmem_long_wait_until(block, SHMEM_CMP_EQ, 1);
  if (me == 3) shmem_set_lock(&lock);
  if (me == 4) sleep(1000);
  while (*(volatile long *)block == 0) continue;
}

// The heap has room for one of these blocks. Only the last shmem_finalize of a series gives it up.
static void restarting(void) {
  for (int round = 0; round < 3; round++) {
    char *large = shmem_calloc(200, MIB);
    assert(large != NULL && large[0] == 0);
    shmem_init();
    shmem_finalize();
    shmem_barrier(me, 0, 1, NULL);
    shmem_char_p(large, 1, (me + 1) % n);
    shmem_finalize();
    assert(large[0] == 1);
    shmem_init();
  }
}

int main(int argc, char **argv) {
  shmem_init();
  me = shmem_my_pe();
  n = shmem_n_pes();
  if (strcmp(argv[1], "resize") == 0) resizing();
  if (strcmp(argv[1], "lock") == 0) locking(atoi(argv[2]), atoi(argv[3]));
  if (strcmp(argv[1], "restart") == 0) restarting();
  if (strcmp(argv[1], "exit") == 0) exiting(argv[2]);
  shmem_finalize();
}
