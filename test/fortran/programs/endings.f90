! The ways to end, and mistakes. The argument chooses one.
program endings
  use iso_fortran_env
  implicit none
  type ragged
    integer, allocatable :: list(:)
  end type
  type(ragged) :: r[*]
  type(event_type) :: never[*]
  integer :: a(4)[*], me, stat, beyond
  integer, allocatable :: vast(:)[:]
  character(20) :: scenario

  call get_command_argument(1, scenario)
  me = this_image(); a = me; beyond = 4 + num_images()
  sync all
  select case (scenario)
  case ("stop code")
    if (me == 2) stop 3
    sync all (stat=stat)
    print "(l1, 1x, i0)", stat == stat_stopped_image .and. image_status(2) == stat_stopped_image, a(1)[2]
  case ("all stop")
    print "(a)", "done"
    stop 10 + me, quiet=.true.
  case ("stop text")
    if (me == 1) stop "enough"
  case ("error stop")
    if (me == 2) error stop 7
    event wait (never)
  case ("error text")
    if (me == 2) error stop "bad input"
    event wait (never)
  case ("no image")
    if (me == 2) a(1)[beyond] = 0
  case ("out of bounds")
    if (me == 2) a(beyond)[1] = 0
  case ("not allocated")
    if (me == 2) a(1) = r[1]%list(1)
  case ("component bounds")
    allocate (r%list(me))
    sync all
    if (me == 2) a(1) = r[1]%list(2)
    sync all
  case ("shapes")
    if (me == 2) a(1:me)[1] = a(1:me + 1)
  case ("deadlock")
    event wait (never)
  case ("no memory")
    allocate (vast(100000000)[*], stat=stat)
    print "(i0, 1x, l1)", stat, allocated(vast)
  case ("atomic")
    if (me == 2) call atomic_add(a(beyond)[1], 1)
  case ("long subscript")
    if (me == 2) a(2_8**32 + me)[1] = 0
    sync all
  case ("trap")
    if (me == 2) call divide(a(1), beyond - 7)
  case ("library")
    if (me == 2) read (scenario, *) a
  case ("section")
    if (me == 2) a(:2) = a(me + 2:beyond:3)[1]
  case ("long extent")
    if (me == 2) call automatic(2_8**32 + me)
  case ("long allocation")
    if (me == 2) allocate (r%list(2_8**32 + me))
  case ("long string")
    if (me == 2) print *, repeat("x", 2_8**32 + me)
  case ("overflow")
    if (me == 2) print *, huge(me) - 1 + a(1)
  case ("vast extent")
    if (me == 2) call automatic(2_8**30 + me)
  end select

contains

  subroutine divide(number, by)
    integer :: number, by
    number = number / by
  end subroutine

  subroutine automatic(count)
    integer(8) :: count
    real :: work(count)
    print *, size(work)
  end subroutine
end program
