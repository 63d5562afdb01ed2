// In the place of GCC's thread layer. An image has one thread, so nothing is locked, and no I/O is asynchronous.
#pragma once

typedef int __gthread_t, __gthread_key_t, __gthread_mutex_t, __gthread_cond_t;

static inline int no_threads(void) { return 0; }

#define __GTHREAD_MUTEX_INIT 0
#define __GTHREAD_MUTEX_INIT_FUNCTION(mutex) no_threads()
#define __gthread_active_p() 0
#define __gthread_mutex_lock(mutex) no_threads()
#define __gthread_mutex_trylock(mutex) no_threads()
#define __gthread_mutex_unlock(mutex) no_threads()
#define __gthread_mutex_destroy(mutex) no_threads()
#define __gthread_key_create(key, destructor) no_threads()
#define __gthread_key_delete(key) no_threads()
#define __gthread_getspecific(key) ((void *)0)
#define __gthread_setspecific(key, value) no_threads()
