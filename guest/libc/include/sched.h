// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <sched.h>
#include <sys/cdefs.h>

__BEGIN_DECLS
int sched_getcpu(void);
__END_DECLS
