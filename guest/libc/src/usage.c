// wasi-libc's `getrusage` would leave all but the times as they were.
#include "internal.h"

#include <sys/resource.h>
#include <time.h>

WEAK int getrusage(int who, struct rusage *usage) {
  if (who != RUSAGE_SELF && who != RUSAGE_CHILDREN) return failure(EINVAL);
  clock_t used = who == RUSAGE_SELF ? clock() : 0;
  *usage = (struct rusage){.ru_utime = {used / CLOCKS_PER_SEC, used % CLOCKS_PER_SEC / (CLOCKS_PER_SEC / 1000000)}};
  return 0;
}
