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
  row(section, address, COARRAY_OPAQUE(size), count, 1, size);
  section->index = positions;
  return section;
}

void shmem_iput_(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t count, size_t size, int image) {
  coarray_section to, from;
  int type = COARRAY_OPAQUE(size);
  coarray_put_section(image, row(&to, dest, type, count, dst, size), row(&from, source, type, count, sst, size),
                      NULL, NULL);
}

void shmem_iget_(void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t count, size_t size, int image) {
  coarray_section to, from;
  int type = COARRAY_OPAQUE(size);
  coarray_get_section(image, row(&from, source, type, count, sst, size), row(&to, dest, type, count, dst, size), NULL);
}

void shmem_accumulate_(void *dest, const void *source, size_t count, size_t size, int type, int op, int image) {
  coarray_section to, from;
  coarray_accumulate(image, row(&to, dest, type, count, 1, size), row(&from, source, type, count, 1, size), op,
                     NULL, NULL, NULL);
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
  coarray_atomic(image, at, COARRAY_U64, op == SHMEM_SIGNAL_SET ? COARRAY_ATOMIC_EXCHANGE : COARRAY_ATOMIC_ADD,
                 &signal, NULL, NULL, NULL);
}

// The runtime delivers to each PE in order. Only the processor could still reorder stores.
void shmem_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void shmem_quiet(void) { coarray_flush(COARRAY_ALL_IMAGES, NULL); }
void shmem_ctx_fence(shmem_ctx_t ctx) { shmem_fence(); }
void shmem_ctx_quiet(shmem_ctx_t ctx) { shmem_quiet(); }

// A lock is the runtime's lock of that address on PE 0.
void shmem_set_lock(volatile long *lock) { coarray_lock(0, lock, NULL); }

int shmem_test_lock(volatile long *lock) {
  int stat;
  bool taken = coarray_try_lock(0, lock, &stat);
  // To hold it already is no mistake here. Any other error comes again without the stat, and ends the job.
  if (stat != COARRAY_OK && stat != COARRAY_LOCKED) taken = coarray_try_lock(0, lock, NULL);
  return !taken;
}

void shmem_clear_lock(volatile long *lock) {
  shmem_quiet();
  coarray_unlock(0, lock, NULL);
}
