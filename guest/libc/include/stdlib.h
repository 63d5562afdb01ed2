// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <stdlib.h>
#include <sys/cdefs.h>

__BEGIN_DECLS
char *realpath(const char *__restrict path, char *__restrict resolved);
char *mktemp(char *pattern);
int mkstemp(char *pattern);
int mkstemps(char *pattern, int suffix_length);
int mkostemp(char *pattern, int flags);
char *mkdtemp(char *pattern);
void *valloc(size_t size);
__END_DECLS
