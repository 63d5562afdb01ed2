// What main.f90 calls in C.
#include <mpi.h>

int from_c(MPI_Fint comm, MPI_Fint *status) {
  int rank;
  MPI_Comm_rank(MPI_Comm_f2c(comm), &rank);
  return status == MPI_F_STATUS_IGNORE ? rank : -1;
}

int length_(const int *is_string, const void *data, size_t length) { return *is_string ? length : 0; }
