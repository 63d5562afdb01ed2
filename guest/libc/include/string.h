// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <string.h>

// glibc has basename here too. C can call it without a declaration.
#ifdef __cplusplus
extern "C" char *basename(char *path);
extern "C++" inline const char *basename(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }
#endif
