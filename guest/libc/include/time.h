// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <time.h>
#include <sys/cdefs.h>

__BEGIN_DECLS
void tzset(void);
__END_DECLS
