// What WASI cannot do. A program that has these on a path that it does not take should link; the calls fail.
#include "internal.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define UNAVAILABLE(...) WEAK __VA_ARGS__ { return failure(ENOSYS); }

UNAVAILABLE(int pause(void))
UNAVAILABLE(pid_t fork(void))
UNAVAILABLE(int execl(const char *path, const char *first, ...))
UNAVAILABLE(int execlp(const char *file, const char *first, ...))
UNAVAILABLE(int execv(const char *path, char *const argv[]))
UNAVAILABLE(int execvp(const char *file, char *const argv[]))
UNAVAILABLE(int execve(const char *path, char *const argv[], char *const envp[]))
UNAVAILABLE(int pclose(FILE *stream))
UNAVAILABLE(int chmod(const char *path, mode_t mode))
UNAVAILABLE(int fchmod(int fd, mode_t mode))
UNAVAILABLE(int flock(int fd, int operation))
UNAVAILABLE(int setrlimit(int resource, const struct rlimit *limit))
UNAVAILABLE(int mprotect(void *start, size_t bytes, int protection))
UNAVAILABLE(int mlock(const void *start, size_t bytes))
UNAVAILABLE(int munlock(const void *start, size_t bytes))
UNAVAILABLE(int mlockall(int flags))
UNAVAILABLE(int munlockall(void))
UNAVAILABLE(int sched_getcpu(void))
UNAVAILABLE(int sched_getaffinity(pid_t pid, size_t bytes, cpu_set_t *set))
UNAVAILABLE(int sched_setaffinity(pid_t pid, size_t bytes, const cpu_set_t *set))
UNAVAILABLE(int dlclose(void *library))

WEAK int pthread_getaffinity_np(pthread_t thread, size_t bytes, cpu_set_t *set) { return ENOSYS; }
WEAK int pthread_setaffinity_np(pthread_t thread, size_t bytes, const cpu_set_t *set) { return ENOSYS; }
WEAK FILE *popen(const char *command, const char *mode) { return errno = ENOSYS, NULL; }
WEAK char *ttyname(int fd) { return errno = ENOTTY, NULL; }
WEAK pid_t wait(int *status) { return failure(ECHILD); }
WEAK pid_t waitpid(pid_t pid, int *status, int options) { return failure(ECHILD); }
WEAK void *dlopen(const char *file, int mode) { return NULL; }
WEAK void *dlsym(void *restrict library, const char *restrict name) { return NULL; }
WEAK char *dlerror(void) { return "a Wasm program has no shared libraries"; }
WEAK int backtrace(void **frames, int room) { return 0; }
WEAK char **backtrace_symbols(void *const *frames, int count) { return NULL; }
WEAK void backtrace_symbols_fd(void *const *frames, int count, int fd) {}
