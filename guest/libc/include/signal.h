// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <signal.h>
#include <sys/cdefs.h>

__BEGIN_DECLS
#include <__typedef_sigset_t.h>

// Only `raise` and `kill` send a signal, so there is nothing for a mask to hold back.
struct sigaction {
  void (*sa_handler)(int);
  sigset_t sa_mask;
  int sa_flags;
};
#define SA_RESTART 0
#define SA_NODEFER 0
#define SIG_BLOCK 0
#define SIG_UNBLOCK 1
#define SIG_SETMASK 2
int sigaction(int number, const struct sigaction *__restrict action, struct sigaction *__restrict old);
int sigemptyset(sigset_t *set);
int sigfillset(sigset_t *set);
int sigaddset(sigset_t *set, int number);
int sigdelset(sigset_t *set, int number);
int sigprocmask(int how, const sigset_t *__restrict set, sigset_t *__restrict old);
int kill(int pid, int number);
__END_DECLS
