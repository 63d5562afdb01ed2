// The addresses by which C can tell that Fortran has passed MPI_STATUS_IGNORE.
#include "internal.h"

WEAK struct specials specials;

MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)&specials.status_ignore;
MPI_Fint *MPI_F_STATUSES_IGNORE = (MPI_Fint *)&specials.statuses_ignore;
MPI_F08_status *MPI_F08_STATUS_IGNORE = &specials.status_ignore;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = &specials.statuses_ignore;
