// An image has no child processes: `fork` fails, and so do these.
#pragma once
#include <__wait_status.h>
#include <signal.h>
#include <sys/types.h>
#include <sys/cdefs.h>

#define WNOHANG 1
#define WUNTRACED 2

__BEGIN_DECLS
pid_t wait(int *status);
pid_t waitpid(pid_t pid, int *status, int options);
__END_DECLS
