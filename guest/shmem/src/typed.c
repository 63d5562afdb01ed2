// Turns the rows of the table into functions.
#include "internal.h"

#define IMAGE (ctx == SHMEM_CTX_DEFAULT ? pe : shmem_ctx_image_(ctx, pe))
#define TEAM shmem_group_(team)
#define ACTIVE_SET shmem_active_set_(PE_start, logPE_stride, PE_size)
#define ATOMIC(T, OP, VALUE, EXPECTED, OLD) \
  coarray_atomic(IMAGE, (void *)dest, TYPE(T), COARRAY_ATOMIC_##OP, VALUE, EXPECTED, OLD, NULL)
#define WATCH(T, MODE, BLOCK, INDICES, VALUES, STEP) \
  shmem_watch_(ivars, nelems, TYPE(T), status, cmp, MODE, BLOCK, INDICES, VALUES, STEP)

static inline void put(void *dest, const void *source, size_t count, size_t size, int image) {
  coarray_put(image, dest, source, bytes_of(count, size), NULL, NULL);
}

#define SHMEM_ROW_(RESULT, NAME, PARAMETERS, ...) RESULT shmem##NAME PARAMETERS { __VA_ARGS__; }
#define SHMEM_CTX_ROW_(RESULT, NAME, PARAMETERS, ...) \
  RESULT (shmem##NAME) PARAMETERS { const shmem_ctx_t ctx = SHMEM_CTX_DEFAULT; __VA_ARGS__; } \
  RESULT shmem_ctx##NAME(shmem_ctx_t ctx, SHMEM_LIST_ PARAMETERS) { ON(ctx); __VA_ARGS__; }
#include <shmem-table.h>

long (shmem_swap)(long *dest, long value, int pe) { return shmem_long_swap(dest, value, pe); }
void (shmem_wait)(volatile long *ivar, long value) { shmem_long_wait(ivar, value); }
void (shmem_wait_until)(volatile long *ivar, int cmp, long value) { shmem_long_wait_until(ivar, cmp, value); }
