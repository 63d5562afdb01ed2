// Remote access that is more than one import call, its ordering, and locks.
#include "internal.h"

static const coarray_section *row(coarray_section *section, const void *address, int type, size_t count,
                                  ptrdiff_t stride, size_t size) {
  section->address = address;
  section->type = type;
  section->index = NULL;
  section->rank = 1;
  section->axes[0].extent = count;
  if (__builtin_mul_overflow(stride, size, &section->axes[0].stride) && count > 1) {
    shmem_fail_("a stride of %td elements of %zu bytes exceeds memory", stride, size);
  }
  return section;
}

static const coarray_section *indexed(coarray_section *section, const void *address, const int *positions,
                                      size_t count, size_t size) {
  if (positions == NULL && count > 0) shmem_fail_("the list of positions is null");
  row(section, (void *)address, COARRAY_OPAQUE(size), count, 1, size);
  section->index = positions;
  return section;
}

static const coarray_section *blocks_of(coarray_section *section, const void *address, ptrdiff_t stride, size_t block,
                                        size_t blocks, size_t size) {
  row(section, address, COARRAY_OPAQUE(size), blocks, stride, size);
  section->rank = block == 1 ? 1 : 2;
  section->axes[1].extent = block;
  section->axes[1].stride = size;
  return section;
}

void shmem_ibput_(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t block, size_t blocks, size_t size,
                  int image) {
  coarray_section to, from;
  coarray_put_section(image, blocks_of(&to, dest, dst, block, blocks, size),
                      blocks_of(&from, source, sst, block, blocks, size), NULL, NULL);
}

void shmem_ibget_(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t block, size_t blocks, size_t size,
                  int image) {
  coarray_section to, from;
  coarray_get_section(image, blocks_of(&from, source, sst, block, blocks, size),
                      blocks_of(&to, dest, dst, block, blocks, size), NULL);
}

void shmem_accumulate_(void *dest, const void *source, size_t count, size_t size, int type, int op, int image) {
  coarray_section to, from;
  coarray_accumulate(image, row(&to, dest, type, count, 1, size),
                     row(&from, source, type, count, 1, size), op, NULL, NULL, NULL);
}

void shmem_scatter_(void *dest, const int *positions, const void *source, size_t count, size_t size, int image) {
  coarray_section to, from;
  coarray_put_section(image, indexed(&to, dest, positions, count, size),
                      row(&from, source, COARRAY_OPAQUE(size), count, 1, size), NULL, NULL);
}

void shmem_gather_(void *dest, const void *source, const int *positions, size_t count, size_t size, int image) {
  coarray_section to, from;
  coarray_get_section(image, indexed(&from, source, positions, count, size),
                      row(&to, dest, COARRAY_OPAQUE(size), count, 1, size), NULL);
}

void shmem_put_signal_(void *dest, const void *source, size_t bytes, uint64_t *at, uint64_t signal, int op, int image) {
  if (op != SHMEM_SIGNAL_SET && op != SHMEM_SIGNAL_ADD) shmem_fail_("%d is not a signal operator", op);
  coarray_put(image, dest, source, bytes, NULL, NULL);
  shmem_fence();
  if (op == SHMEM_SIGNAL_SET) shmem_signal_set(at, signal, image);
  else shmem_signal_add(at, signal, image);
}

// The runtime delivers to each PE in order. Only the processor could still reorder stores.
void shmem_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void shmem_quiet(void) { coarray_flush(COARRAY_ALL_IMAGES, NULL); }
void shmem_ctx_fence(shmem_ctx_t ctx) { ON(ctx); shmem_fence(); }
void shmem_ctx_quiet(shmem_ctx_t ctx) { ON(ctx); shmem_quiet(); }

void shmem_pe_quiet(const int *target_pes, size_t npes) { shmem_ctx_pe_quiet(SHMEM_CTX_DEFAULT, target_pes, npes); }

void shmem_ctx_pe_quiet(shmem_ctx_t ctx, const int *target_pes, size_t npes) {
  ON(ctx);
  for (size_t k = 0; k < npes && ctx != SHMEM_CTX_INVALID; k++) coarray_flush(shmem_ctx_image_(ctx, target_pes[k]), NULL);
}

// A session is a hint to batch small transfers, which the runtime does unasked.
void shmem_ctx_session_start(shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t *config, long config_mask) {}
void shmem_ctx_session_stop(shmem_ctx_t ctx) {}

// A lock is the runtime's lock of that address on PE 0.
void shmem_set_lock(volatile long *lock) { coarray_lock(0, (void *)lock, NULL); }

int shmem_test_lock(volatile long *lock) {
  int stat;
  bool taken = coarray_try_lock(0, (void *)lock, &stat);
  // To hold it already is no mistake here. Any other error comes again without the stat, and ends the job.
  if (stat != COARRAY_OK && stat != COARRAY_LOCKED) taken = coarray_try_lock(0, lock, NULL);
  return !taken;
}

void shmem_clear_lock(volatile long *lock) {
  shmem_quiet();
  coarray_unlock(0, lock, NULL);
}
