! Fine-grained coarray statements on two images. It is one program, since gfortran 16 crashes on these coarrays in a module.
program statements
  use iso_fortran_env, only: atomic_int_kind, event_type, lock_type
  use timing
  implicit none
  integer, parameter :: side = 16
  type :: ragged
    real(real64), allocatable :: values(:)
  end type
  real(real64) :: grid(2 * side, 2 * side)[*], copy(2 * side, 2 * side)[*], own(side, side)
  type(ragged) :: holder[*]
  type(lock_type) :: latch[*]
  type(event_type) :: arrived[*]
  integer :: wrong = 0, k
  character(32) :: row

  grid = this_image()
  own = this_image()
  allocate (holder%values(8))
  holder%values = this_image()
  do k = 2, command_argument_count()
    call get_command_argument(k, row)
    copy = 0
    call measure(trim(row), row == "event" .or. row == "syncImages", run, right)
  end do

contains

  subroutine run(count)
    integer, intent(in) :: count
    integer :: i, other
    real(real64) :: x

    other = 3 - this_image()
    select case (row)
    case ("get")
      do i = 1, count
        x = grid(iand(i, 7) + 1, 1)[2]
        if (x /= 2) wrong = wrong + 1
      end do
    case ("put")
      do i = 1, count
        copy(iand(i, 1) + 1, 1)[2] = own(1, 1)
      end do
    case ("row")
      do i = 1, count
        copy(1, 1:side)[2] = own(:, 1)
      end do
    case ("block")
      do i = 1, count
        copy(1:side, 1:side)[2] = own
      end do
    case ("component")
      do i = 1, count
        x = holder[2]%values(iand(i, 7) + 1)
        if (x /= 2) wrong = wrong + 1
      end do
    case ("lock")
      do i = 1, count
        lock (latch[2])
        unlock (latch[2])
      end do
    case ("event")
      do i = 1, count
        if (other == 2) event post (arrived[2])
        event wait (arrived)
        if (other == 1) event post (arrived[1])
      end do
    case ("syncImages")
      do i = 1, count
        sync images (other)
      end do
    end select
  end subroutine

  logical function right(total)
    integer, intent(in) :: total
    right = wrong == 0
    if (this_image() == 1 .or. total == 0) return
    if (row == "put" .or. row == "row" .or. row == "block") right = copy(1, 1) == 1
  end function
end program
