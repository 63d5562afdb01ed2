// What programs expect here, and wasi-libc leaves out.
#pragma once
#include_next <sched.h>
#include <sys/cdefs.h>
#include <sys/types.h>

// An image cannot be pinned to a processor. Programs that try to do so compile, and the calls fail.
#define CPU_SETSIZE 1024
typedef struct cpu_set_t {
  char __has[CPU_SETSIZE];
} cpu_set_t;
#define CPU_ZERO(set) ((void)__builtin_memset(set, 0, sizeof(cpu_set_t)))
#define CPU_SET(cpu, set) __cpu_put(cpu, set, 1)
#define CPU_CLR(cpu, set) __cpu_put(cpu, set, 0)
#define CPU_ISSET(cpu, set) __cpu_has(cpu, set)
#define CPU_COUNT(set) __cpu_count(set)

static __inline__ void __cpu_put(unsigned cpu, cpu_set_t *set, char value) {
  if (cpu < CPU_SETSIZE) set->__has[cpu] = value;
}
static __inline__ int __cpu_has(unsigned cpu, const cpu_set_t *set) { return cpu < CPU_SETSIZE && set->__has[cpu]; }
static __inline__ int __cpu_count(const cpu_set_t *set) {
  int count = 0, cpu;
  for (cpu = 0; cpu < CPU_SETSIZE; cpu++) count += set->__has[cpu];
  return count;
}

__BEGIN_DECLS
int sched_getcpu(void);
int sched_getaffinity(pid_t pid, size_t bytes, cpu_set_t *set);
int sched_setaffinity(pid_t pid, size_t bytes, const cpu_set_t *set);
__END_DECLS
