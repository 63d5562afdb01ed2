// The destructors of C++'s thread-local objects. An image's one thread ends when its program does.
#include "internal.h"

int __cxa_atexit(void (*destructor)(void *), void *object, void *module);

WEAK int __cxa_thread_atexit(void (*destructor)(void *), void *object, void *module) {
  return __cxa_atexit(destructor, object, module);
}
