// In the place of libgfortran's backtraces.
#include <coarray.h>
#include <stdbool.h>
#include <unistd.h>

/** With -fbacktrace, a run-time error comes here. Only the runtime can see the stack. */
void _gfortrani_show_backtrace(bool in_signal_handler) {
  static const char message[] = "Fortran runtime error";
  coarray_abort(message, sizeof message - 1);
}

void _gfortran_backtrace(void) {
  static const char message[] = "A running WebAssembly program cannot see its own stack.\n";
  write(STDERR_FILENO, message, sizeof message - 1);
}
