// Waiting for, and testing, this PE's own memory.
#include "internal.h"

static inline size_t size_of(int type) { return (size_t)1 << type / 2; }

// Every type but uint64_t keeps its order as an int64_t.
static inline int64_t load(const volatile void *array, size_t k, int type) {
  switch (type) {
#define LOAD(T) return __atomic_load_n((const volatile T *)array + k, __ATOMIC_ACQUIRE)
    case COARRAY_I16: LOAD(int16_t);
    case COARRAY_U16: LOAD(uint16_t);
    case COARRAY_I32: LOAD(int32_t);
    case COARRAY_U32: LOAD(uint32_t);
    default: LOAD(int64_t);
#undef LOAD
  }
}

static inline bool holds(int64_t seen, int type, int cmp, int64_t value) {
  bool less = type == COARRAY_U64 ? (uint64_t)seen < (uint64_t)value : seen < value;
  switch (cmp) {
    case SHMEM_CMP_EQ: return seen == value;
    case SHMEM_CMP_NE: return seen != value;
    case SHMEM_CMP_GT: return !less && seen != value;
    case SHMEM_CMP_GE: return !less;
    case SHMEM_CMP_LT: return less;
    case SHMEM_CMP_LE: return less || seen == value;
    default: shmem_fail_("%d is not a comparison: use one of SHMEM_CMP_*", cmp);
  }
}

bool shmem_test_one_(const volatile void *ivar, int type, int cmp, int64_t value) {
  return holds(load(ivar, 0, type), type, cmp, value);
}

int64_t shmem_wait_one_(const volatile void *ivar, int type, int cmp, int64_t value) {
  for (;;) {
    int64_t seen = load(ivar, 0, type);
    if (holds(seen, type, cmp, value)) return seen;
    coarray_wait_change(ivar, &seen, size_of(type), NULL);
  }
}

// Returns what the routine of that mode returns.
size_t shmem_watch_(const volatile void *ivars, size_t count, int type, const int *status, int cmp,
                    enum watch mode, bool block, size_t *indices, const void *values, size_t step) {
  size_t size = size_of(type);
  if (mode == ALL) {
    for (size_t k = 0; k < count; k++) {
      if (status != NULL && status[k] != 0) continue;
      const volatile char *ivar = (const volatile char *)ivars + k * size;
      if (block) shmem_wait_one_(ivar, type, cmp, load(values, k * step, type));
      else if (!shmem_test_one_(ivar, type, cmp, load(values, k * step, type))) return 0;
    }
    return 1;
  }

  // A series of calls must return every index that qualifies, whatever other calls come between them.
  static uint32_t chance = 1;
  chance = chance * 1664525 + 1013904223;
  size_t first = mode == ANY ? (uint64_t)chance * count >> 32 : 0;
  char *snapshot = block ? shmem_scratch_(bytes_of(count, size)) : NULL;
  size_t found = 0, last = SIZE_MAX;
  for (;;) {
    bool empty = true;
    for (size_t n = 0; n < count && !(mode == ANY && found > 0); n++) {
      size_t k = first + n < count ? first + n : first + n - count;
      int64_t seen = load(ivars, k, type);
      if (block) memcpy(snapshot + k * size, &seen, size);
      if (status != NULL && status[k] != 0) continue;
      empty = false;
      if (!holds(seen, type, cmp, load(values, k * step, type))) continue;
      if (mode == SOME) indices[found] = k;
      last = k;
      found++;
    }
    if (found > 0 || empty || !block) break;
    coarray_wait_change(ivars, snapshot, count * size, NULL);
  }
  free(snapshot);
  return mode == ANY ? last : found;
}

uint64_t shmem_signal_fetch(const uint64_t *sig_addr) { return load(sig_addr, 0, COARRAY_U64); }

uint64_t shmem_signal_wait_until(uint64_t *sig_addr, int cmp, uint64_t cmp_value) {
  return shmem_wait_one_(sig_addr, COARRAY_U64, cmp, cmp_value);
}
