// Pages, and limits.
#include "internal.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>

WEAK int getpagesize(void) { return sysconf(_SC_PAGESIZE); }

WEAK void *memalign(size_t alignment, size_t size) {
  void *block = NULL;
  int code = posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size);
  if (code != 0) errno = code;
  return block;
}

WEAK void *valloc(size_t size) { return memalign(getpagesize(), size); }

// Advice may be ignored.
WEAK int mallopt(int option, int value) { return 1; }
WEAK int posix_madvise(void *start, size_t bytes, int advice) { return 0; }
WEAK int madvise(void *start, size_t bytes, int advice) { return advice == MADV_DONTNEED ? failure(ENOSYS) : 0; }

// The stack ends here, and starts after the empty pages that catch null pointers.
extern char __stack_high;

WEAK int getrlimit(int resource, struct rlimit *limit) {
  limit->rlim_cur = limit->rlim_max = resource == RLIMIT_STACK ? (uintptr_t)&__stack_high - GUARD_BYTES : RLIM_INFINITY;
  return 0;
}
