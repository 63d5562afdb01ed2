// A module cannot read its own stack, so a backtrace is empty. The report of an `abort` has one.
// Programs include this inside a function too, where nothing may be defined.
#pragma once
#include <sys/cdefs.h>

__BEGIN_DECLS
int backtrace(void **frames, int room);
char **backtrace_symbols(void *const *frames, int count);
void backtrace_symbols_fd(void *const *frames, int count, int fd);
__END_DECLS
