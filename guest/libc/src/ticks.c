// wasi-libc's `times` counts nanoseconds, where its `sysconf` promises ticks.
#include "internal.h"

#include <sys/times.h>
#include <time.h>

WEAK clock_t times(struct tms *used) {
  clock_t ticks = clock() / (CLOCKS_PER_SEC / sysconf(_SC_CLK_TCK));
  if (used != NULL) *used = (struct tms){.tms_utime = ticks};
  return ticks;
}
