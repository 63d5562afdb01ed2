! What the binding mpi_f08 converts: sections, strings, indices, special addresses and callbacks.
module callbacks_f08
  use mpi_f08
  implicit none
  integer :: handled = 0
contains
  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end

  subroutine larger(invec, inoutvec, len, datatype)
    use iso_c_binding
    type(c_ptr), value :: invec, inoutvec
    integer :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: a(:), b(:)
    call expect(datatype == MPI_INTEGER, 'the type in an operator')
    call c_f_pointer(invec, a, [len])
    call c_f_pointer(inoutvec, b, [len])
    b = max(a, b)
  end

  subroutine add_state(comm, keyval, state, old, new, flag, ierror)
    type(MPI_Comm) :: comm
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: state, old, new
    logical :: flag
    new = old + state
    flag = .true.
    ierror = MPI_SUCCESS
  end

  subroutine remember(comm, code)
    type(MPI_Comm) :: comm
    integer :: code
    call MPI_Error_class(code, handled)
  end

  subroutine query(state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    type(MPI_Status) :: status
    integer :: ierror
    status%MPI_TAG = state
    call MPI_Status_set_cancelled(status, .false.)
    call MPI_Status_set_elements(status, MPI_BYTE, 0, ierror)
  end

  subroutine release(state, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: ierror
    state = 0
    ierror = MPI_SUCCESS
  end

  subroutine cancel(state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: ierror
    ierror = MPI_SUCCESS
  end
end

subroutine with_f08
  use callbacks_f08
  implicit none
  type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
  integer :: me, n, next, previous, k

  call MPI_Comm_rank(world, me)
  call MPI_Comm_size(world, n)
  next = mod(me + 1, n)
  previous = mod(me + n - 1, n)
  call sections
  call collective_sections
  call window_sections
  call strings
  call special_addresses
  call callbacks
  call mistakes
contains
  pure function grid(rank)
    integer, intent(in) :: rank
    integer :: grid(6, 5), k
    grid = reshape([(100 * rank + k, k = 1, 30)], [6, 5])
  end

  subroutine sections
    type particle
      real :: x
      integer :: id
    end type
    integer, asynchronous :: a(6, 5), b(6, 5)
    integer :: theirs(6, 5), wanted(6, 5), row(9), count
    type(particle), asynchronous :: particles(4)
    character(4), asynchronous :: words(3)
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: statuses(2)
    type(MPI_Datatype) :: alternate

    a = grid(me)
    theirs = grid(previous)
    b = 0
    call MPI_Irecv(b(6:2:-2, 2:4), 9, MPI_INTEGER, previous, 0, world, requests(1))
    call MPI_Isend(a(1:3, 1:5:2), 7, MPI_INTEGER, next, 0, world, requests(2))
    call MPI_Waitall(2, requests, statuses)
    call MPI_Get_count(statuses(1), MPI_INTEGER, count)
    row = [theirs(1:3, 1:3:2), theirs(1, 5), 0, 0]
    wanted = 0
    wanted(6:2:-2, 2:4) = reshape(row, [3, 3])
    call expect(all(b == wanted) .and. count == 7, 'part of a section, into one that runs backwards')
    call expect(all(requests == MPI_REQUEST_NULL), 'the comparison of handles')

    call MPI_Type_vector(3, 1, 2, MPI_INTEGER, alternate)
    call MPI_Type_commit(alternate)
    particles = particle(1.5, 0)
    call MPI_Recv_init(particles%id, 3, MPI_INTEGER, previous, 0, world, requests(1))
    call MPI_Send_init(a(2, :), 1, alternate, next, 0, world, requests(2))
    do k = 0, 1
      a = grid(me) + k
      call MPI_Startall(2, requests)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      call expect(all(particles%id == [theirs(2, ::2) + k, 0]) .and. all(particles%x == 1.5), 'components')
    end do
    call MPI_Request_free(requests(1))
    call MPI_Request_free(requests(2))
    call MPI_Type_free(alternate)

    words = '....'
    call MPI_Irecv(words(:)(2:3), 6, MPI_CHARACTER, previous, 0, world, requests(1))
    call MPI_Send('abcdef', 6, MPI_CHARACTER, next, 0, world)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call expect(all(words == ['.ab.', '.cd.', '.ef.']), 'substrings')

    b = 0
    call MPI_Sendrecv(a(3, :), 5, MPI_INTEGER, next, 0, b(1, :), 5, MPI_INTEGER, previous, 0, world, MPI_STATUS_IGNORE)
    call expect(all(b(1, :) == theirs(3, :) + 1) .and. all(b(2:, :) == 0), 'sections in a blocking call')
  end

  subroutine collective_sections
    integer, asynchronous :: a(6, 5), b(6, 5), ranks(2, n)
    integer :: total(6, 5)
    type(MPI_Request) :: requests(2)

    a = grid(me)
    b = -1
    ranks = -1
    ranks(2, me + 1) = me
    call MPI_Iallreduce(a(1, :), b(5:1:-1, 2), 5, MPI_INTEGER, MPI_SUM, world, requests(1))
    call MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ranks(2, :), 1, MPI_INTEGER, world, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    total = n * grid(0) + 50 * n * (n - 1)
    call expect(all(b(5:1:-1, 2) == total(1, :)) .and. count(b /= -1) == 5, 'a reduction of sections')
    call expect(all(ranks(2, :) == [(k, k = 0, n - 1)]) .and. all(ranks(1, :) == -1), 'a gather into a section')
  end

  subroutine window_sections
    use iso_c_binding
    integer, asynchronous :: a(6, 5), b(2, 5)
    integer :: theirs(6, 5)
    integer, pointer :: own(:)
    type(c_ptr) :: base
    type(MPI_Win) :: win

    call MPI_Win_allocate(20_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, world, base, win)
    call c_f_pointer(base, own, [5])
    a = grid(me)
    b = 0
    theirs = grid(previous)
    call MPI_Win_fence(0, win)
    call MPI_Put(a(4, :), 5, MPI_INTEGER, next, 0_MPI_ADDRESS_KIND, 5, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    call MPI_Get(b(2, :), 5, MPI_INTEGER, next, 0_MPI_ADDRESS_KIND, 5, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    call expect(all(own == theirs(4, :)) .and. all(b(2, :) == a(4, :)) .and. all(b(1, :) == 0), 'one-sided sections')
    call MPI_Win_free(win)
  end

  subroutine strings
    type(MPI_Info) :: info
    character(12) :: text
    logical :: found
    integer :: length

    call MPI_Info_create(info)
    call MPI_Info_set(info, '  colour ', ' dark red  ')
    text = 'untouched'
    call MPI_Info_get(info, 'size', len(text), text, found)
    call expect(.not. found .and. text == 'untouched', 'a key that is missing')
    call MPI_Info_get(info, 'colour', len(text), text, found)
    call expect(found .and. text == 'dark red', 'the blanks of a value')
    call MPI_Info_free(info)
    call MPI_Comm_set_name(MPI_COMM_SELF, ' mine   ')
    call MPI_Comm_get_name(MPI_COMM_SELF, text, length)
    call expect(text == ' mine' .and. length == 5, 'the blanks of a name')
  end

  subroutine special_addresses
    integer(MPI_ADDRESS_KIND) :: address(1)
    integer :: value, in, out, size, old(MPI_STATUS_SIZE)
    real(16) :: quad
    logical :: weighted
    type(MPI_Datatype) :: absolute
    type(MPI_Comm) :: ring
    type(MPI_Status) :: status

    value = me
    call MPI_Get_address(value, address(1))
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute)
    call MPI_Type_commit(absolute)
    call MPI_Sendrecv_replace(MPI_BOTTOM, 1, absolute, next, 7, previous, 7, world, status)
    call MPI_F_sync_reg(value)
    call MPI_Status_f082f(status, old)
    call expect(value == previous .and. old(MPI_TAG) == 7 .and. status%MPI_SOURCE == previous, 'MPI_BOTTOM')
    call MPI_Type_free(absolute)

    call MPI_Dist_graph_create_adjacent(world, 1, [previous], MPI_UNWEIGHTED, 1, [next], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., ring)
    call MPI_Dist_graph_neighbors_count(ring, in, out, weighted)
    call expect(in == 1 .and. .not. weighted, 'MPI_UNWEIGHTED')
    call MPI_Comm_free(ring)

    quad = 1 + 2.0_16**(-100)
    call MPI_Sizeof(quad, size)
    call MPI_Allreduce(MPI_IN_PLACE, quad, 1, MPI_REAL16, MPI_SUM, world)
    call expect(size == 16 .and. quad == n + n * 2.0_16**(-100), 'reals of 16 bytes')
    block
      integer(16), parameter :: high = 2_16**100
      integer(16) :: wide(2)
      wide = [high + huge(1_8), high * (1 - me)]
      call MPI_Allreduce(MPI_IN_PLACE, wide(1), 1, MPI_INTEGER16, MPI_SUM, world)
      call MPI_Allreduce(MPI_IN_PLACE, wide(2), 1, MPI_INTEGER16, MPI_MIN, world)
      call expect(all(wide == [n * (high + huge(1_8)), high * (2 - n)]), 'integers of 16 bytes')
    end block
  end

  subroutine callbacks
    type(MPI_Op) :: op
    type(MPI_Comm) :: copy
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    integer :: largest, key
    integer(MPI_ADDRESS_KIND) :: value
    integer(MPI_ADDRESS_KIND), volatile :: state
    logical :: found

    call MPI_Op_create(larger, .true., op)
    call MPI_Allreduce(me, largest, 1, MPI_INTEGER, op, world)
    call expect(largest == n - 1, 'an operator')
    call MPI_Op_free(op)

    call MPI_Comm_create_keyval(add_state, MPI_COMM_NULL_DELETE_FN, key, 5_MPI_ADDRESS_KIND)
    call MPI_Comm_set_attr(world, key, 30_MPI_ADDRESS_KIND)
    call MPI_Comm_dup(world, copy)
    call MPI_Comm_get_attr(copy, key, value, found)
    call expect(found .and. value == 35, 'a copied attribute')
    call MPI_Comm_get_attr(world, MPI_TAG_UB, value, found)
    call expect(found .and. value >= 32767, 'MPI_TAG_UB')
    call MPI_Comm_free(copy)

    state = 9
    call MPI_Grequest_start(query, release, cancel, state, request)
    call MPI_Grequest_complete(request)
    call MPI_Wait(request, status)
    call expect(status%MPI_TAG == 9 .and. state == 0, 'a generalized request')
  end

  subroutine mistakes
    type(MPI_Errhandler) :: handler
    type(MPI_Request) :: request
    type(MPI_Win) :: win
    type(MPI_File) :: file
    integer, asynchronous :: a(6, 5)
    integer :: code

    call MPI_Comm_create_errhandler(remember, handler)
    call MPI_Comm_set_errhandler(world, handler)
    call MPI_Irecv(a(1, :), 6, MPI_INTEGER, previous, 0, world, request, code)
    call expect(code /= MPI_SUCCESS .and. handled == MPI_ERR_BUFFER, 'a count that outgrows its section')
    handled = 0
    call MPI_Win_create(a(1, :), 20_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, world, win, code)
    call expect(code /= MPI_SUCCESS .and. handled == MPI_ERR_BUFFER, 'a window with gaps')
    call MPI_File_open(world, 'data', MPI_MODE_RDONLY, MPI_INFO_NULL, file)
    call expect(handled == MPI_ERR_UNSUPPORTED_OPERATION, 'MPI-IO')
    call MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL)
    call MPI_Errhandler_free(handler)
  end
end
