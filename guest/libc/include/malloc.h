// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <malloc.h>

#ifdef __cplusplus
extern "C" {
#endif
void *memalign(size_t alignment, size_t size);
#ifdef __cplusplus
}
#endif
