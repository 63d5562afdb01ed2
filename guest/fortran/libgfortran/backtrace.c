// In the place of libgfortran's backtraces.
#include <coarray.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

void _gfortran_flush_i4(int *unit);

/** A run-time error comes here, unless there was -fno-backtrace. Only the runtime can see the stack. */
void _gfortrani_show_backtrace(bool in_signal_handler) {
  static const char message[] = "Fortran runtime error";
  _gfortran_flush_i4(NULL);
  fflush(NULL);
  coarray_abort(message, sizeof message - 1);
}

void _gfortran_backtrace(void) {
  static const char message[] = "A running WebAssembly program cannot see its own stack.\n";
  write(STDERR_FILENO, message, sizeof message - 1);
}
