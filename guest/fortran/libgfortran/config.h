/* In the place of what libgfortran's `configure` would find out about wasi-libc. Fortran files include it too. */
#include "math-config.h"

#define _GNU_SOURCE 1
#define STDC_HEADERS 1
/* One file names GCC's own gthr.h by its path. This is its include guard. */
#define GCC_GTHR_H

#define HAVE_COMPLEX_H 1
#define HAVE_INTTYPES_H 1
#define HAVE_MATH_H 1
#define HAVE_STDINT_H 1
#define HAVE_STDLIB_H 1
#define HAVE_STRINGS_H 1
#define HAVE_STRING_H 1
#define HAVE_SYS_RESOURCE_H 1
#define HAVE_SYS_STAT_H 1
#define HAVE_SYS_TIMES_H 1
#define HAVE_SYS_TIME_H 1
#define HAVE_SYS_TYPES_H 1
#define HAVE_SYS_UIO_H 1
#define HAVE_SYS_WAIT_H 1
#define HAVE_UNISTD_H 1

#define HAVE_ATOMIC_FETCH_ADD 1
#define HAVE_ATTRIBUTE_VISIBILITY 1
#define HAVE_INTPTR_T 1
#define HAVE_PTRDIFF_T 1
#define HAVE_UINTPTR_T 1

/* Strings. */
#define HAVE_SNPRINTF 1
#define HAVE_STRNDUP 1
#define HAVE_STRNLEN 1
#define HAVE_STRTOF 1
#define HAVE_STRTOLD 1
#define HAVE_VSNPRINTF 1

/* Files. */
#define HAVE_ACCESS 1
#define HAVE_CHDIR 1
#define HAVE_FSTAT 1
#define HAVE_FTRUNCATE 1
#define HAVE_GETCWD 1
#define HAVE_LINK 1
#define HAVE_LSTAT 1
#define HAVE_MKSTEMP 1
#define HAVE_STAT 1
#define HAVE_STRUCT_STAT_ST_BLKSIZE 1
#define HAVE_STRUCT_STAT_ST_BLOCKS 1
#define HAVE_STRUCT_STAT_ST_RDEV 1
#define HAVE_SYMLINK 1
#define HAVE_UNLINK_OPEN_FILE 1
#define HAVE_WORKING_STAT 1
#define HAVE_WRITEV 1

/* Time, and the process. */
#define HAVE_CLOCK_GETTIME 1
#define HAVE_GETENTROPY 1
#define HAVE_GETGID 1
#define HAVE_GETHOSTNAME 1
#define HAVE_GETLOGIN 1
#define HAVE_GETPID 1
#define HAVE_GETRUSAGE 1
#define HAVE_GETTIMEOFDAY 1
#define HAVE_GETUID 1
#define HAVE_GMTIME_R 1
#define HAVE_LOCALTIME_R 1
#define HAVE_SLEEP 1
#define HAVE_TIMES 1

/* Programs compare IOSTAT and STATUS with Linux's error numbers, so libgfortran works in those: see errors.c. */
#ifndef __GFORTRAN__
#include <errno.h>
#include <string.h>
#include "linux-errors.h"
int *linux_errno(void);
char *linux_strerror(int code);
#undef errno
#define errno (*linux_errno())
#define strerror linux_strerror
#define perror linux_perror

/* See decimals.c. */
#define snprintf quick_snprintf
#define strtod quick_strtod
#define strtof quick_strtof

#include "../include/short-copies.h"
#define memcpy quick_memmove
#define memmove quick_memmove
#define memset quick_memset

/* Each statement of input or output would ask for the decimal point of C, which wasi-libc always has. */
#include <locale.h>
#define setlocale(category, name) "C"
#endif
