! The module mpi, in one program with the other two bindings, with C and with coarrays.
program bindings
  use mpi
  implicit none
  interface
    integer function from_c(comm, status) bind(C)
      integer, value :: comm
      integer :: status(*)
    end
  end interface
  integer :: me, n, ierr, index, done, indices(3), requests(3), statuses(MPI_STATUS_SIZE, 3), mine[*]
  integer :: a(3, 4), b(3, 4), dims(1), coords(1), ring
  logical :: periods(1)

  call MPI_Init(ierr)
  call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=me, ierror=ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, n, ierr)

  mine = me
  sync all
  if (me /= this_image() - 1 .or. mine[n] /= n - 1) error stop 'ranks and images'
  if (from_c(MPI_COMM_WORLD, MPI_STATUS_IGNORE) /= me) error stop 'handles in C'

  a = me
  b = -1
  requests = MPI_REQUEST_NULL
  call MPI_Irecv(b(2, :), 4, MPI_INTEGER, mod(me + 1, n), 5, MPI_COMM_WORLD, requests(3), ierr)
  call MPI_Send(a(1, :), 4, MPI_INTEGER, mod(me + n - 1, n), 5, MPI_COMM_WORLD, ierr)
  call MPI_Waitsome(3, requests, done, indices, statuses, ierr)
  if (done /= 1 .or. indices(1) /= 3 .or. statuses(MPI_TAG, 1) /= 5) error stop 'MPI_Waitsome'
  if (any(b(2, :) /= mod(me + 1, n)) .or. count(b /= -1) /= 4) error stop 'a section with gaps'
  call MPI_Waitany(3, requests, index, MPI_STATUS_IGNORE, ierr)
  if (index /= MPI_UNDEFINED) error stop 'MPI_Waitany of nothing'
  call MPI_Ibarrier(MPI_COMM_WORLD, requests(1), ierr)
  call MPI_Waitany(3, requests, index, MPI_STATUS_IGNORE, ierr)
  if (index /= 1) error stop 'MPI_Waitany'

  call MPI_Cart_create(MPI_COMM_WORLD, 1, [n], [.true.], .false., ring, ierr)
  call MPI_Cart_get(ring, 1, dims, periods, coords, ierr)
  if ((periods(1) .neqv. .true.) .or. coords(1) /= me) error stop 'logicals'

  call with_mpif
  call with_f08
  call MPI_Finalize(ierr)
  if (me == 0) print '(a)', 'done'
  if (command_argument_count() > 0 .and. me == 0) call MPI_Barrier(MPI_COMM_WORLD, ierr) ! too late
end
