// What the files of the MPI library share.
#pragma once

#include <mpi.h>

// The build generates it from the table of procedures.
#include "imports.h"

// A program may bring its own version of a procedure, such as one that MPI has removed.
#define WEAK __attribute__((weak))

// Raises the error which says that a procedure is not supported, and returns its code.
IMPORT(unsupported) int unsupported(const char *name);

void mpi_offer_quad_combiner_(void);
