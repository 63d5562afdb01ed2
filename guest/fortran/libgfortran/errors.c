// WASI numbers its errors otherwise than Linux. config.h has libgfortran call these for errno, strerror and perror.
#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct { unsigned char wasi, native; } numbers[] = {
#include "linux-errors.inc"
};

enum { COUNT = sizeof numbers / sizeof *numbers };

/** Takes over any error that the C library has set since the last call. */
int *linux_errno(void) {
  static int code;
  for (int k = 0; errno != 0 && k < COUNT; k++) {
    if (numbers[k].wasi == errno) code = numbers[k].native, errno = 0;
  }
  return &code;
}

char *linux_strerror(int code) {
  for (int k = 0; k < COUNT; k++) {
    if (numbers[k].native == code) return strerror(numbers[k].wasi);
  }
  return code == 0 ? "Success" : "Unknown error";
}

void linux_perror(const char *text) {
  fprintf(stderr, "%s%s%s\n", text, *text ? ": " : "", linux_strerror(*linux_errno()));
}
