// What the files of the MPI library share.
#pragma once

#include <mpi.h>

// The build generates it from the table of procedures.
#include "c/imports.h"

// A program may bring its own version of a procedure, such as one that MPI has removed.
#define WEAK __attribute__((weak))

// Raises the error which says that a procedure is not supported, and returns its code.
IMPORT(unsupported) int unsupported(const char *name);

void mpi_offer_quad_combiner_(void);

// The COMMON block of the variables that Fortran passes in the place of a status, a buffer or weights.
extern struct specials {
  MPI_Status status_ignore, statuses_ignore;
  int bottom, in_place, unweighted, weights_empty, errcodes_ignore;
} specials __asm__("coarray_mpi_");
