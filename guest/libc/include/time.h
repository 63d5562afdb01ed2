// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <time.h>

#ifdef __cplusplus
extern "C" {
#endif
void tzset(void);
#ifdef __cplusplus
}
#endif
