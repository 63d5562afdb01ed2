// What the runtime calls when an error ends the job. Every program is linked with this file.
#include "internal.h"

// libgfortran's own FLUSH of all units leaves out those of NEWUNIT.
WEAK void _gfortrani_close_units(void);

static void flush(void) {
  if (_gfortrani_close_units) _gfortrani_close_units();
  fflush(NULL);
}

// The module exports this variable. The linker would have an exported function run the program's constructors again.
void (*const coarray_flush_files)(void) = flush;
