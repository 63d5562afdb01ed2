// POSIX's signal calls, over C's `signal` and `raise`.
#include "internal.h"

#include <signal.h>

WEAK int sigaction(int number, const struct sigaction *restrict action, struct sigaction *restrict old) {
  void (*before)(int) = signal(number, action ? action->sa_handler : SIG_DFL);
  if (before == SIG_ERR) return -1;
  if (action == NULL) signal(number, before);
  if (old != NULL) *old = (struct sigaction){.sa_handler = before};
  return 0;
}

WEAK int kill(pid_t pid, int number) { return pid != getpid() ? failure(ESRCH) : number == 0 ? 0 : raise(number); }

WEAK int sigemptyset(sigset_t *set) { return 0; }
WEAK int sigfillset(sigset_t *set) { return 0; }
WEAK int sigaddset(sigset_t *set, int number) { return 0; }
WEAK int sigdelset(sigset_t *set, int number) { return 0; }
WEAK int sigprocmask(int how, const sigset_t *restrict set, sigset_t *restrict old) { return 0; }

// It has no way to fail, and a program may be counting on it.
WEAK unsigned alarm(unsigned seconds) {
  static int warned;
  if (seconds > 0 && !warned++) fputs("warning: alarm() never rings in a Wasm program\n", stderr);
  return 0;
}
