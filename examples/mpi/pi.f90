! Integrates 4 / (1 + x^2) from 0 to 1. Each rank takes every size-th strip, and a reduction adds the parts.
!   coarray run -n 4 pi.f90
program pi
  use mpi_f08
  implicit none
  integer, parameter :: strips = 1000000
  integer :: rank, size, k
  double precision :: part, total

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, size)
  part = 0
  do k = rank + 1, strips, size
    part = part + 4 / (1 + ((k - 0.5d0) / strips)**2)
  end do
  call MPI_Reduce(part, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD)
  if (rank == 0) print '(a, f12.10)', 'pi: ', total / strips
  call MPI_Finalize()
end program
