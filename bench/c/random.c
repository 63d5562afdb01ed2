/* The twin of typescript/random.ts. */
#include <stdint.h>

#include "shmem-timing.h"

enum { TABLE = 1 << 22, UPDATES = 1 << 20, LOOKAHEAD = 1024 };
typedef uint64_t Bucket[LOOKAHEAD + 1]; /* The first word is the count. */
static uint64_t *table;
static Bucket *outbox, *inbox;
static int share, shift;

static uint64_t seed(int image) { return (uint64_t)0x1e3779b9 * (image + 1) << 32 | 0x7f4a7c15; }

static uint64_t sort(uint64_t state) {
  for (int image = 0; image < images; image++) outbox[image][0] = 0;
  for (int k = 0; k < LOOKAHEAD; k++) {
    state = state << 1 ^ ((int64_t)state >> 63 & 7);
    uint64_t *bucket = outbox[state >> shift & (images - 1)];
    bucket[++bucket[0]] = state;
  }
  return state;
}

static void update(const uint64_t *bucket) {
  for (int k = 1, count = bucket[0]; k <= count; k++) table[bucket[k] & (share - 1)] ^= bucket[k];
}

static void run(long count) {
  for (long step = 0; step < count; step++) {
    uint64_t state = seed(me);
    for (int batch = 0; batch < UPDATES / LOOKAHEAD; batch++) {
      Bucket *turn = inbox + (batch & 1) * images;
      state = sort(state);
      for (int image = 0; image < images; image++) {
        if (image != me) shmem_uint64_put(turn[me], outbox[image], outbox[image][0] + 1, image);
      }
      shmem_barrier_all();
      for (int image = 0; image < images; image++) update(image == me ? outbox[me] : turn[image]);
    }
  }
}

static bool verify(long total) {
  if (total % 2 == 0) run(1);
  for (int image = 0; image < images; image++) {
    uint64_t state = seed(image);
    for (int batch = 0; batch < UPDATES / LOOKAHEAD; batch++) {
      state = sort(state);
      update(outbox[me]);
    }
  }
  for (int k = 0; k < share; k++) if (table[k] != (uint64_t)me * share + k) return false;
  return true;
}

int main(int argc, char **argv) {
  start();
  share = TABLE / images;
  shift = __builtin_ctz(share);
  table = malloc(share * sizeof *table);
  outbox = malloc(images * sizeof *outbox);
  inbox = shmem_malloc(2 * images * sizeof *inbox);
  for (int k = 0; k < share; k++) table[k] = me * share + k;
  measure((Row){"random", true, run, verify}, atof(argv[1]));
  shmem_finalize();
}
