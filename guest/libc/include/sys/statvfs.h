// WASI says nothing of a file system but that a path lies in one, so every count of blocks and of files is 0, for unknown.
#pragma once
#include <sys/cdefs.h>
#include <sys/types.h>

__BEGIN_DECLS
struct statvfs {
  unsigned long f_bsize, f_frsize;
  fsblkcnt_t f_blocks, f_bfree, f_bavail;
  fsfilcnt_t f_files, f_ffree, f_favail;
  unsigned long f_fsid, f_flag, f_namemax;
};
int statvfs(const char *path, struct statvfs *system);
__END_DECLS
