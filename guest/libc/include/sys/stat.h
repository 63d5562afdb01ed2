// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <sys/stat.h>

#ifdef __cplusplus
extern "C" {
#endif
int chmod(const char *path, mode_t mode);
int fchmod(int fd, mode_t mode);
#ifdef __cplusplus
}
#endif
