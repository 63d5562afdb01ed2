// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <malloc.h>
#include <sys/cdefs.h>

__BEGIN_DECLS
enum { M_MMAP_MAX = -4, M_MMAP_THRESHOLD, M_TOP_PAD, M_TRIM_THRESHOLD };
int mallopt(int option, int value);
void *memalign(size_t alignment, size_t size);
__END_DECLS
