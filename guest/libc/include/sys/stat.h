// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <sys/stat.h>
#include <sys/cdefs.h>

// WASI has no type for a pipe, so the host calls it a socket. Only older versions of wasi-libc expect that.
#undef S_IFIFO
#define S_IFIFO S_IFSOCK

__BEGIN_DECLS
int chmod(const char *path, mode_t mode);
int fchmod(int fd, mode_t mode);
__END_DECLS
