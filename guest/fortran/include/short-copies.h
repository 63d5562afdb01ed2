// V8 leaves Wasm for every memory.copy and memory.fill, which costs more than a short string or column is worth.
// libgfortran and compiled Fortran call these instead. Each handles the two ends of a short run, which may overlap.
#pragma once

#include <stddef.h>

#define BY_SIZE(bytes, AT_ENDS)           \
  if (bytes >= 16) AT_ENDS(16)            \
  else if (bytes >= 8) AT_ENDS(8)         \
  else if (bytes >= 4) AT_ENDS(4)         \
  else if (bytes >= 2) AT_ENDS(2)         \
  else if (bytes == 1) AT_ENDS(1)

// With no lines of its own, a copy that traps has that of its statement.
#define SHORT_COPY static inline __attribute__((always_inline, nodebug))

enum { LONGEST_SHORT_RUN = 32 };

SHORT_COPY void *quick_memmove(void *to, const void *from, size_t bytes) {
  if (__builtin_constant_p(bytes) || bytes > LONGEST_SHORT_RUN) return __builtin_memmove(to, from, bytes);
#define MOVE_ENDS(size)                                               \
  {                                                                   \
    char last[size];                                                  \
    __builtin_memcpy(last, (const char *)from + bytes - size, size);  \
    __builtin_memmove(to, from, size);                                \
    __builtin_memcpy((char *)to + bytes - size, last, size);          \
  }
  BY_SIZE(bytes, MOVE_ENDS)
  return to;
}

SHORT_COPY void *quick_memset(void *to, int byte, size_t bytes) {
  if (__builtin_constant_p(bytes) || bytes > LONGEST_SHORT_RUN) return __builtin_memset(to, byte, bytes);
#define FILL_ENDS(size) __builtin_memset(to, byte, size), __builtin_memset((char *)to + bytes - size, byte, size);
  BY_SIZE(bytes, FILL_ENDS)
  return to;
}
