// Descriptors and streams.
#include "internal.h"

#include <wasi/api.h>

// To open this name is to share the open file.
WEAK int dup(int fd) {
  if (fcntl(fd, F_GETFL) < 0) return -1;
  char name[24];
  sprintf(name, "/dev/fd/%d", fd);
  return open(name, O_RDONLY);
}

WEAK int dup2(int fd, int to) {
  int copy = to < 0 ? failure(EBADF) : dup(fd);
  if (copy < 0) return -1;
  int code = __wasi_fd_renumber(copy, to);
  return code == 0 ? to : failure(code);
}

// There is no other thread to keep out.
WEAK void flockfile(FILE *stream) {}
WEAK int ftrylockfile(FILE *stream) { return 0; }
WEAK void funlockfile(FILE *stream) {}
