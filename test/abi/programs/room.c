// An image's memory, its stack, and its files when the job ends early. The first argument picks a case.
#include <assert.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(argv[1], name) == 0)
#define MIB (size_t)(1 << 20)

static int me;
static char *volatile null;

static char *marked(char *block, size_t bytes) {
  assert(block != NULL && block[bytes - 1] == 0);
  block[0] = block[bytes - 1] = 1 + me;
  return block;
}

// Plain and symmetric blocks take turns in the same room, and other PEs reach both.
static void share_room(void) {
  static char *theirs;
  char *plain = marked(calloc(2048, MIB), 2048 * MIB), *symmetric = marked(shmem_malloc(900 * MIB), 900 * MIB);
  shmem_putmem(&theirs, &plain, sizeof plain, 1 - me);
  shmem_barrier_all();
  assert(shmem_char_g(theirs + 2048 * MIB - 1, 1 - me) == 2 - me);
  assert(shmem_malloc(1024 * MIB) == NULL);
  free(plain);
  shmem_free(symmetric);
  shmem_free(marked(shmem_malloc(3000 * MIB), 3000 * MIB));
  char *volatile grown = realloc(marked(calloc(1, 100), 100), 2900 * MIB);
  assert(grown[99] == 1 + me);
  free(grown);
}

// With the program's own part full, blocks of every size and alignment keep their contents.
static void borrow_at_random(void) {
  extern void *__libc_malloc(size_t);
  for (size_t size = 64 * MIB; size > 0; size /= 2) while (__libc_malloc(size) != NULL) continue;
  struct { unsigned char *at; size_t size; } blocks[200] = {0};
  for (int turn = 0; turn < 20000; turn++) {
    int k = rand() % 200, how = rand() % 4;
    size_t size = 1 + rand() % (1 << rand() % 14), alignment = 16 << rand() % 8, kept = 0;
    unsigned char *at = blocks[k].at;
    if (how == 0) at = realloc(at, size), kept = size < blocks[k].size ? size : blocks[k].size;
    else free(at), at = how == 1 ? malloc(size) : how == 2 ? calloc(size, 1) : aligned_alloc(alignment, size);
    assert(at != NULL && (size_t)at % (how == 3 ? alignment : 16) == 0);
    for (size_t j = 0; j < size; j++) assert(j < kept ? at[j] == k : how != 2 || at[j] == 0);
    blocks[k].at = memset(at, k, blocks[k].size = size);
  }
  for (int k = 0; k < 200; k++) for (size_t j = 0; j < blocks[k].size; j++) assert(blocks[k].at[j] == k);
}

__attribute__((noinline)) static int leaf(int n) {
  volatile char frame[n];
  return frame[0] = 1;
}

static volatile int visits;
__attribute__((noinline)) static int walk(int depth) {
  int below = depth == 0 ? 0 : walk(depth - 1) ^ depth;
  return visits++, below;
}

// PE 0 ends the job, while 1 is in a barrier, 2 sleeps, and 3 computes.
static void end_early(const char *how, const char *prefix) {
  static int ready;
  char name[64];
  sprintf(name, "%s%d", prefix, me);
  fputs("kept", fopen(name, "w"));
  shmem_int_atomic_inc(&ready, 0);
  if (me == 1) shmem_barrier_all();
  if (me == 2) sleep(1000);
  while (me == 3) visits++;
  shmem_int_wait_until(&ready, SHMEM_CMP_EQ, shmem_n_pes());
  if (strcmp(how, "exit") == 0) exit(3);
  if (strcmp(how, "mistake") == 0) shmem_int_p(&ready, 0, 99);
  __builtin_trap();
}

static long lock;
static void release(void) {
  if (me == 1) shmem_clear_lock(&lock);
  printf("PE %d cleaned up\n", me);
}

int main(int argc, char **argv) {
  shmem_init();
  me = shmem_my_pe();
  int number = argc > 2 ? atoi(argv[2]) : 0;
  if (IS("room")) share_room();
  if (IS("borrow")) borrow_at_random();
  if (IS("store")) null[number] = 0;
  if (IS("load")) return null[number];
  if (IS("fill")) memset(null, 0, number);
  if (IS("copy")) memcpy(argv[0], null, number);
  if (IS("leaf")) leaf(number);
  if (IS("walk")) walk(number);
  if (IS("end")) end_early(argv[2], argv[3]);
  if (IS("handler")) {
    atexit(release);
    if (me == 1) shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == 0) shmem_global_exit(0);
  }
  shmem_finalize();
}
