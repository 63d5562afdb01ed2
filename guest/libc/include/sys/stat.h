// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <sys/stat.h>
#include <sys/cdefs.h>

__BEGIN_DECLS
int chmod(const char *path, mode_t mode);
int fchmod(int fd, mode_t mode);
__END_DECLS
