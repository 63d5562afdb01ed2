// What the library's files share. A name that they export ends in an underscore.
#pragma once
#include <shmemx.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// The PEs of a team or an active set. Each split takes a strided part of its parent, so three numbers say it all.
struct group {
  int start, stride, size;
  // This PE's number in the group.
  int me;
  coarray_team team;
  // Whether it descends from SHMEM_TEAM_SHARED, which is an atomicity domain of its own.
  bool of_shared;
};

enum watch { ALL, ANY, SOME };

#define TYPE(T) _Generic((T)0, \
  float: COARRAY_F32, double: COARRAY_F64, long double: COARRAY_OPAQUE(sizeof(T)), \
  float _Complex: COARRAY_C64, double _Complex: COARRAY_C128, \
  default: 2 * __builtin_ctz(sizeof(T)) + ((long double)(T)-1 > 0))

// For the race checker: the context of the routine under way, and how it promises less than the runtime's calls give.
// `of_shared` is that of the context's group. host/tools/check/routine.ts reads this.
extern volatile struct routine { uintptr_t context, traits, result, of_shared; } shmem_routine_;
enum { NONBLOCKING = 1, COMPLETES_NOTHING = 2, NOT_THE_ROOT = 4 };

static inline void forget(volatile uintptr_t **field) { **field = 0; }

// Sets a field of shmem_routine_ until the end of the block.
#define MEANWHILE(FIELD, VALUE) \
  __attribute__((cleanup(forget), unused)) volatile uintptr_t *FIELD##_ = &shmem_routine_.FIELD; \
  *FIELD##_ = (uintptr_t)(VALUE)
#define ON(CTX) MEANWHILE(context, (CTX) == SHMEM_CTX_DEFAULT ? NULL : (CTX))

// After shmem_global_exit, handlers may still finalise and free, and those calls must not wait for other PEs.
extern bool shmem_exiting_;

__attribute__((noreturn, format(printf, 1, 2))) void shmem_fail_(const char *format, ...);
void *shmem_scratch_(size_t bytes);

// Null for SHMEM_TEAM_INVALID.
const struct group *shmem_group_(shmem_team_t team);
const struct group *shmem_active_set_(int start, int log_stride, int size);
int shmem_ctx_image_(shmem_ctx_t ctx, int pe);

void shmem_put_signal_(void *dest, const void *source, size_t bytes, uint64_t *at, uint64_t signal, int op, int image);
void shmem_ibput_(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t block, size_t blocks, size_t size,
                  int image);
void shmem_ibget_(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t block, size_t blocks, size_t size,
                  int image);
void shmem_accumulate_(void *dest, const void *source, size_t count, size_t size, int type, int op, int image);
void shmem_scatter_(void *dest, const int *positions, const void *source, size_t count, size_t size, int image);
void shmem_gather_(void *dest, const void *source, const int *positions, size_t count, size_t size, int image);

bool shmem_test_one_(const volatile void *ivar, int type, int cmp, int64_t value);
int64_t shmem_wait_one_(const volatile void *ivar, int type, int cmp, int64_t value);
size_t shmem_watch_(const volatile void *ivars, size_t count, int type, const int *status, int cmp,
                    enum watch mode, bool block, size_t *indices, const void *values, size_t step);

int shmem_broadcast_(const struct group *group, void *dest, const void *source, size_t bytes, int root, bool to_root);
int shmem_collect_(const struct group *group, void *dest, const void *source, size_t bytes, bool fixed);
int shmem_alltoall_(const struct group *group, void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst,
                    size_t count, size_t size);
int shmem_reduce_(const struct group *group, void *dest, const void *source, size_t count, size_t size, int type,
                  int op);
int shmem_scan_(const struct group *group, void *dest, const void *source, size_t count, size_t size, int type,
                bool inclusive);

static inline size_t bytes_of(size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) shmem_fail_("%zu elements of %zu bytes exceed memory", count, size);
  return bytes;
}

static inline int image_of(const struct group *group, int pe) {
  return group->start + pe * group->stride;
}
