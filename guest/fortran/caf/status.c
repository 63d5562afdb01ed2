// STAT=, ERRMSG=, and the errors that end the job.
#include <stdarg.h>
#include <stdio.h>

#include "caf.h"

enum { MESSAGE_BYTES = 512, FIRST_OTHER_STAT = 6100 };

static _Noreturn void abort_with(const char *message) {
  _gfortran_flush_i4(NULL);
  coarray_abort(message, strlen(message));
}

#define FORMAT_INTO(message, format)                     \
  char message[MESSAGE_BYTES];                           \
  va_list arguments;                                     \
  va_start(arguments, format);                           \
  vsnprintf(message, sizeof message, format, arguments); \
  va_end(arguments)

void fatal(const char *format, ...) {
  FORMAT_INTO(message, format);
  abort_with(message);
}

static int stat_of(int code) {
  switch (code) {
    case COARRAY_STOPPED_IMAGE: return STAT_STOPPED_IMAGE;
    case COARRAY_FAILED_IMAGE: return STAT_FAILED_IMAGE;
    case COARRAY_LOCKED: return STAT_LOCKED;
    case COARRAY_LOCKED_OTHER_IMAGE: return STAT_LOCKED_OTHER_IMAGE;
    case COARRAY_UNLOCKED: return STAT_UNLOCKED;
    case COARRAY_UNLOCKED_FAILED_IMAGE: return STAT_UNLOCKED_FAILED_IMAGE;
    case COARRAY_OUT_OF_MEMORY: return STAT_NO_MEMORY;
    default: return FIRST_OTHER_STAT + code;
  }
}

SHARED void report_error(int code, struct status status, const char *format, ...) {
  FORMAT_INTO(message, format);
  if (!status.stat) abort_with(message);
  *status.stat = stat_of(code);
  if (code == COARRAY_FAILED_IMAGE || code == COARRAY_UNLOCKED_FAILED_IMAGE) coarray_reveal_failures();
  if (!status.errmsg) return;
  memset(status.errmsg, ' ', status.length);
  memcpy(status.errmsg, message, strnlen(message, status.length));
}

static __attribute__((noinline)) void report_runtime_error(int code, struct status status) {
  char message[MESSAGE_BYTES] = "";
  coarray_error_message(message, sizeof message - 1);
  report_error(code, status, "%s", message);
}

SHARED void report(int code, struct status status) {
  if (code != COARRAY_OK) report_runtime_error(code, status);
  else if (status.stat) *status.stat = 0;
}

SHARED void translate(struct status status) {
  if (status.stat) report(*status.stat, status);
}

SHARED void store_stat(const struct any_stat *stat) {
  if (!stat->variable) return;
  store_int(stat->variable, stat->kind, stat->value);
  if (stat->value == STAT_FAILED_IMAGE) coarray_reveal_failures();
}

SHARED void *allocate_or_die(size_t bytes) {
  void *memory = malloc(bytes ? bytes : 1);
  if (!memory) fatal("no memory for %zu bytes: the image's heap is full", bytes);
  return memory;
}
