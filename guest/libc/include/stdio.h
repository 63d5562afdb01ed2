// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <stdio.h>
#include <sys/cdefs.h>

__BEGIN_DECLS
#define P_tmpdir "/tmp"
FILE *popen(const char *command, const char *mode);
int pclose(FILE *stream);
void flockfile(FILE *stream);
int ftrylockfile(FILE *stream);
void funlockfile(FILE *stream);
__END_DECLS
