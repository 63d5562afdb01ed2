// A module cannot read its own stack, so a backtrace is empty. The report of an `abort` has one.
#pragma once

static __inline__ int backtrace(void **frames, int room) { return 0; }
static __inline__ char **backtrace_symbols(void *const *frames, int count) { return 0; }
static __inline__ void backtrace_symbols_fd(void *const *frames, int count, int fd) {}
