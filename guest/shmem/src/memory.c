// The symmetric heap.
#include "internal.h"

// The linker puts static objects between these two, and the stack below them.
extern char __global_base, __data_end;

// Any other error ends the job.
static bool had_room(int stat) {
  if (stat == COARRAY_OK || stat == COARRAY_OUT_OF_MEMORY) return stat == COARRAY_OK;
  char message[250];
  size_t length = coarray_error_message(message, sizeof message);
  shmem_fail_("%.*s", (int)(length < sizeof message ? length : sizeof message), message);
}

void *shmem_align(size_t alignment, size_t size) {
  if (size == 0) return NULL;
  shmem_quiet();
  int stat;
  void *block = coarray_allocate(COARRAY_INITIAL_TEAM, size, alignment, &stat);
  return had_room(stat) ? block : NULL;
}

void *shmem_malloc(size_t size) { return shmem_align(0, size); }
void *shmem_malloc_with_hints(size_t size, long hints) { return shmem_malloc(size); }

// The runtime clears every block.
void *shmem_calloc(size_t count, size_t size) {
  size_t bytes;
  return __builtin_mul_overflow(count, size, &bytes) ? NULL : shmem_malloc(bytes);
}

void shmem_free(void *ptr) {
  if (ptr == NULL || shmem_exiting_) return;
  shmem_quiet();
  coarray_deallocate(ptr, NULL);
}

void *shmem_realloc(void *ptr, size_t size) {
  if (ptr == NULL) return shmem_malloc(size);
  if (size == 0) return shmem_free(ptr), NULL;
  int stat;
  coarray_resize(ptr, size, &stat);
  if (had_room(stat)) return ptr;
  void *block = shmem_malloc(size);
  if (block == NULL) return NULL;
  memcpy(block, ptr, coarray_allocation_size(ptr));
  shmem_free(ptr);
  return block;
}

int shmem_addr_accessible(const void *addr, int pe) {
  uintptr_t at = (uintptr_t)addr;
  bool is_static = at >= (uintptr_t)&__global_base && at < (uintptr_t)&__data_end;
  return shmem_pe_accessible(pe) && (is_static || at - (uintptr_t)coarray_heap_start() < coarray_heap_size());
}

// The program may go on to any other part of the object: the runtime knows the end of a block, but not of a static one.
void *shmem_ptr(const void *dest, int pe) {
  if (!shmem_addr_accessible(dest, pe)) return NULL;
  const char *at = dest, *start = (char *)&__global_base, *end = (char *)&__data_end;
  if (at >= end) return coarray_pointer_to(pe, at, 1);
  char *statics = coarray_pointer_to(pe, start, end - start);
  return statics == NULL ? NULL : statics + (at - start);
}

void *shmem_team_ptr(shmem_team_t team, const void *dest, int pe) {
  return shmem_ptr(dest, shmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD));
}

void *shmem_scratch_(size_t bytes) {
  void *scratch = malloc(bytes > 0 ? bytes : 1);
  if (scratch == NULL) shmem_fail_("no memory for %zu bytes of work space", bytes);
  return scratch;
}

__attribute__((weak)) void *shmalloc(size_t size) { return shmem_malloc(size); }
__attribute__((weak)) void *shmemalign(size_t alignment, size_t size) { return shmem_align(alignment, size); }
__attribute__((weak)) void *shrealloc(void *ptr, size_t size) { return shmem_realloc(ptr, size); }
__attribute__((weak)) void shfree(void *ptr) { shmem_free(ptr); }
