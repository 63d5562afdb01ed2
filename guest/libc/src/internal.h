// What wasi-libc lacks, or does otherwise than a native C library.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A program may have a function of its own under any of these names, and so may a newer wasi-libc.
#define WEAK __attribute__((weak))

static inline int failure(int code) {
  errno = code;
  return -1;
}
