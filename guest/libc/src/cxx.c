// What the C++ library for Wasm lacks. It was built without exceptions, so a `throw` ends the job, and says what it was.
#include "internal.h"

#include <coarray.h>

// These layouts are those of the Itanium C++ ABI.
struct type_info { void *const *methods; const char *name; const struct type_info *base; };
struct exception { struct { void *destructors[2]; const char *(*what)(const void *); } *methods; };
extern void *const single_base_methods[] __asm__("_ZTVN10__cxxabiv120__si_class_type_infoE");

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

static int is_std_exception(const struct type_info *type) {
  while (type->methods == single_base_methods + 2) type = type->base;
  return strcmp(type->name, "St9exception") == 0;
}

WEAK void *__cxa_allocate_exception(size_t size) { return malloc(size); }
WEAK void __cxa_free_exception(void *thrown) { free(thrown); }

WEAK void __cxa_throw(struct exception *thrown, const struct type_info *type, void *destructor) {
  char message[1024];
  int has_text = is_std_exception(type);
  snprintf(message, sizeof message, "threw %s%s%s (C++ exceptions cannot be caught here)",
           __cxa_demangle(type->name, NULL, NULL, NULL) ?: type->name, has_text ? ": " : "",
           has_text ? thrown->methods->what(thrown) : "");
  fflush(NULL);
  coarray_abort(message, strlen(message));
}

// Nothing is ever caught, so only a `throw;` outside a handler comes here.
WEAK void __cxa_rethrow(void) { abort(); }
