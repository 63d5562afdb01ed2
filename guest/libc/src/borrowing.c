// Lets malloc borrow from the image's heap once the program's own part is full, so that coarrays and other data share
// one room. The linker sends every call of the allocator here, and its `__real_` names lead to wasi-libc's.
#include "internal.h"

#include <coarray.h>
#include <stdbool.h>

void *__real_malloc(size_t size);
void __real_free(void *block);
// A program that has an allocator of its own may lack these.
WEAK void *__real_calloc(size_t count, size_t size);
WEAK void *__real_realloc(void *block, size_t size);
WEAK void *__real_aligned_alloc(size_t alignment, size_t size);
WEAK int __real_posix_memalign(void **block, size_t alignment, size_t size);
WEAK size_t __real_malloc_usable_size(void *block);

// Small blocks are cut from chunks, and kept by size when they are freed. The runtime could not count them all.
enum { UNIT = 16, SMALL = 2048, CHUNK = 1 << 20 };

// It lies just before a borrowed block. `start` is what the runtime gave, and is null for a small block.
struct header { _Alignas(UNIT) size_t size; void *start; struct header *next_free; };

static struct header *free_lists[SMALL / UNIT + 1];
// Nothing counts as borrowed until the first block is.
static uintptr_t heap_start = UINTPTR_MAX;

static bool is_borrowed(void *block) { return (uintptr_t)block >= heap_start; }
static struct header *header_of(void *block) { return (struct header *)block - 1; }

static struct header *borrow_small(size_t size) {
  static char *next, *end;
  struct header *header = free_lists[size / UNIT];
  if (header != NULL) return free_lists[size / UNIT] = header->next_free, header;
  if (end - next < sizeof *header + size) {
    char *chunk = coarray_allocate_local(CHUNK);
    if (chunk == NULL) return NULL;
    next = chunk, end = chunk + CHUNK;
  }
  header = (struct header *)next;
  next += sizeof *header + size;
  *header = (struct header){size};
  return header;
}

static struct header *borrow_large(size_t size, size_t alignment) {
  char *start = size + alignment < size ? NULL : coarray_allocate_local(size + alignment);
  if (start == NULL) return NULL;
  struct header *header = header_of(__builtin_align_up(start + 1, alignment));
  *header = (struct header){size, start};
  return header;
}

__attribute__((noinline)) static void *borrow(size_t size, size_t alignment) {
  heap_start = (uintptr_t)coarray_heap_start();
  bool is_small = size <= SMALL && alignment <= UNIT;
  struct header *header = is_small ? borrow_small(__builtin_align_up(size ?: 1, UNIT))
                                   : borrow_large(size, alignment > UNIT ? alignment : UNIT);
  return header == NULL ? (errno = ENOMEM, NULL) : header + 1;
}

WEAK void *__wrap_malloc(size_t size) { return __real_malloc(size) ?: borrow(size, UNIT); }

WEAK void __wrap_free(void *block) {
  if (!is_borrowed(block)) return __real_free(block);
  struct header *header = header_of(block);
  if (header->start != NULL) return coarray_deallocate_local(header->start);
  header->next_free = free_lists[header->size / UNIT];
  free_lists[header->size / UNIT] = header;
}

WEAK size_t __wrap_malloc_usable_size(void *block) {
  return is_borrowed(block) ? header_of(block)->size : __real_malloc_usable_size(block);
}

WEAK void *__wrap_calloc(size_t count, size_t size) {
  void *block = __real_calloc(count, size);
  if (block != NULL || __builtin_mul_overflow(count, size, &size)) return block;
  block = borrow(size, UNIT);
  // The runtime has cleared a large block.
  return block != NULL && size <= SMALL ? memset(block, 0, size) : block;
}

WEAK void *__wrap_realloc(void *block, size_t size) {
  void *moved = is_borrowed(block) ? NULL : __real_realloc(block, size);
  if (moved != NULL) return moved;
  size_t held = block == NULL ? 0 : __wrap_malloc_usable_size(block);
  if (size <= held && size > held / 2) return block;
  if ((moved = __wrap_malloc(size)) == NULL) return NULL;
  memcpy(moved, block, size < held ? size : held);
  __wrap_free(block);
  return moved;
}

WEAK void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  return __real_aligned_alloc(alignment, size) ?: __builtin_popcount(alignment) == 1 ? borrow(size, alignment) : NULL;
}

WEAK int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
  int code = __real_posix_memalign(block, alignment, size);
  return code != ENOMEM ? code : (*block = borrow(size, alignment)) == NULL ? ENOMEM : 0;
}
