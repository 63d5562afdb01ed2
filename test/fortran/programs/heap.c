// Counts the blocks that a program has from `malloc`. Link with -Wl,--wrap=NAME for each of the four functions.
#include <stddef.h>

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t), __real_free(void *);

static int blocks;

int heap_in_use(void) { return blocks; }

void *__wrap_malloc(size_t bytes) { return blocks++, __real_malloc(bytes); }

void *__wrap_calloc(size_t count, size_t size) { return blocks++, __real_calloc(count, size); }

void *__wrap_realloc(void *old, size_t bytes) { return blocks += !old, __real_realloc(old, bytes); }

void __wrap_free(void *block) { blocks -= block != NULL, __real_free(block); }
