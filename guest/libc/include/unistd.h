// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <unistd.h>
#include <sys/cdefs.h>

__BEGIN_DECLS
void sync(void);
int dup(int fd);
int dup2(int fd, int to);
int pipe(int fds[2]);
char *ttyname(int fd);
int getpagesize(void);
pid_t getppid(void);
uid_t getuid(void);
uid_t geteuid(void);
gid_t getgid(void);
gid_t getegid(void);
unsigned alarm(unsigned seconds);
int pause(void);
pid_t fork(void);
int execl(const char *path, const char *first, ...);
int execlp(const char *file, const char *first, ...);
int execv(const char *path, char *const argv[]);
int execvp(const char *file, char *const argv[]);
int execve(const char *path, char *const argv[], char *const envp[]);
__END_DECLS
