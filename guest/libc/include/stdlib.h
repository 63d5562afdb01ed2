// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <stdlib.h>
#include <__wait_status.h>
#include <sys/cdefs.h>

// glibc's own names, which some programs use.
typedef __INT8_TYPE__ __int8_t;
typedef __INT16_TYPE__ __int16_t;
typedef __INT32_TYPE__ __int32_t;
typedef __INT64_TYPE__ __int64_t;
typedef __UINT8_TYPE__ __uint8_t;
typedef __UINT16_TYPE__ __uint16_t;
typedef __UINT32_TYPE__ __uint32_t;
typedef __UINT64_TYPE__ __uint64_t;

__BEGIN_DECLS
char *realpath(const char *__restrict path, char *__restrict resolved);
char *mktemp(char *pattern);
int mkstemp(char *pattern);
int mkstemps(char *pattern, int suffix_length);
int mkostemp(char *pattern, int flags);
char *mkdtemp(char *pattern);
void *valloc(size_t size);
__END_DECLS
