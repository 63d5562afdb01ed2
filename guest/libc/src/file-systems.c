// The calls on whole file systems. See also sys/statvfs.h.
#include "internal.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum { BLOCK_BYTES = 4096 };

WEAK int statvfs(const char *path, struct statvfs *system) {
  struct stat file;
  if (stat(path, &file) != 0) return -1;
  *system = (struct statvfs){.f_bsize = BLOCK_BYTES, .f_frsize = BLOCK_BYTES, .f_fsid = file.st_dev, .f_namemax = NAME_MAX};
  return 0;
}

// Every write has reached the host's system already, and POSIX asks only that it be scheduled for the disk.
WEAK void sync(void) {}
