// An image has one thread: mutexes work, and `pthread_create` fails. Newer versions of wasi-libc have the same.
#pragma once
#if __has_include_next(<pthread.h>)
#include_next <pthread.h>
#else
#include <errno.h>
#include <sched.h>
#include <sys/types.h>
#include <time.h>

#define PTHREAD_MUTEX_INITIALIZER {{{0}}}
#define PTHREAD_ONCE_INIT 0
enum { PTHREAD_CREATE_JOINABLE, PTHREAD_CREATE_DETACHED };

static __inline__ int pthread_attr_init(pthread_attr_t *a) { return 0; }
static __inline__ int pthread_attr_setdetachstate(pthread_attr_t *a, int state) { return 0; }
static __inline__ int pthread_attr_destroy(pthread_attr_t *a) { return 0; }

static __inline__ int pthread_create(pthread_t *t, const pthread_attr_t *a, void *(*f)(void *), void *x) { return EAGAIN; }
static __inline__ int pthread_join(pthread_t thread, void **result) { return ESRCH; }
static __inline__ pthread_t pthread_self(void) { return (pthread_t)1; }
static __inline__ int pthread_equal(pthread_t a, pthread_t b) { return a == b; }

static __inline__ int pthread_mutex_init(pthread_mutex_t *m, const pthread_mutexattr_t *a) { return m->__u.__i[0] = 0; }
static __inline__ int pthread_mutex_destroy(pthread_mutex_t *m) { return m->__u.__i[0] ? EBUSY : 0; }
static __inline__ int pthread_mutex_trylock(pthread_mutex_t *m) { return m->__u.__i[0] ? EBUSY : (m->__u.__i[0] = 1, 0); }
static __inline__ int pthread_mutex_lock(pthread_mutex_t *m) { return pthread_mutex_trylock(m) ? EDEADLK : 0; }
static __inline__ int pthread_mutex_unlock(pthread_mutex_t *m) { return m->__u.__i[0] = 0; }

// No other thread can end a wait.
#define PTHREAD_COND_INITIALIZER {{{0}}}
#define PTHREAD_BARRIER_SERIAL_THREAD (-1)
static __inline__ int pthread_cond_init(pthread_cond_t *c, const pthread_condattr_t *a) { return 0; }
static __inline__ int pthread_cond_destroy(pthread_cond_t *c) { return 0; }
static __inline__ int pthread_cond_signal(pthread_cond_t *c) { return 0; }
static __inline__ int pthread_cond_broadcast(pthread_cond_t *c) { return 0; }
static __inline__ int pthread_cond_wait(pthread_cond_t *c, pthread_mutex_t *m) { __builtin_trap(); }
static __inline__ int pthread_barrier_init(pthread_barrier_t *b, const pthread_barrierattr_t *a, unsigned count) {
  return b->__u.__i[0] = count, 0;
}
static __inline__ int pthread_barrier_destroy(pthread_barrier_t *b) { return 0; }
static __inline__ int pthread_barrier_wait(pthread_barrier_t *b) {
  if (b->__u.__i[0] != 1) __builtin_trap();
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

static __inline__ int pthread_once(pthread_once_t *done, void (*run)(void)) {
  if (!*done) *done = 1, run();
  return 0;
}
#endif

#include <sched.h>
__BEGIN_DECLS
int pthread_getaffinity_np(pthread_t thread, size_t bytes, cpu_set_t *set);
int pthread_setaffinity_np(pthread_t thread, size_t bytes, const cpu_set_t *set);
__END_DECLS
