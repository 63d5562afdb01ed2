// RANDOM_INIT. It is no collective, so no image may wait here for another.
#include <unistd.h>

#include "caf.h"

enum { MOST_SEED_WORDS = 64 };

void _gfortran_random_seed_i4(int *size, struct descriptor *put, struct descriptor *get);

/** Chosen by whichever image first needs it, in the memory of the first image that has not failed. */
static int32_t entropy_of_job(void) {
  static int32_t shared, known;
  for (int image = 0; !known; image++) {
    int32_t proposed, unset = 0, found;
    int code;
    getentropy(&proposed, sizeof proposed);
    proposed |= 1;
    coarray_atomic(image, &shared, COARRAY_I32, COARRAY_ATOMIC_COMPARE_EXCHANGE, &proposed, &unset, &found, &code);
    if (code == COARRAY_OK) known = found ? found : proposed;
  }
  return known;
}

/** Steele, Lea and Flood's SplitMix64. */
static uint64_t next_mixed(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

void CAF(random_init)(bool repeatable, bool image_distinct) {
  static uint32_t calls[2];
  uint64_t state = repeatable ? 0 : (uint64_t)entropy_of_job() << 32 | ++calls[image_distinct];
  state = next_mixed(&state) + (image_distinct ? job.me + 1 : 0);

  int size;
  int32_t seed[MOST_SEED_WORDS];
  _gfortran_random_seed_i4(&size, NULL, NULL);
  for (int k = 0; k < size; k++) seed[k] = next_mixed(&state);
  union any_descriptor put = {{(char *)seed, -1, sizeof *seed, .rank = 1, .type = INTEGER, .span = sizeof *seed}};
  put.of.dim[0] = (struct bounds){.stride = 1, .lower = 1, .upper = size};
  _gfortran_random_seed_i4(NULL, &put.of, NULL);
}
