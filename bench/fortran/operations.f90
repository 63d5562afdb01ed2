! Single operations from image 1 to image 2. Fortran has no accumulate, and OpenCoarrays aborts on a vector subscript.
! Its puts are complete when they return, so there is no flush.
module operations
  use iso_fortran_env, only: atomic_int_kind
  use timing
  implicit none
  integer, parameter :: n = 131072, columns = 32, rows = 4096, picks = 1000
  real(real64), allocatable :: a(:)[:], b(:)[:]
  integer(atomic_int_kind) :: counter[*] = 0, fetched
  integer :: positions(picks), wrong = 0
  character(32) :: row

contains

  subroutine run(count)
    integer, intent(in) :: count
    integer :: i, k
    real(real64) :: x

    select case (row)
    case ("put8")
      do i = 1, count
        a(iand(i, 1) + 1)[2] = b(iand(i, 1) + 1)
      end do
    case ("get8")
      do i = 1, count
        x = b(iand(i, 1) + 1)[2]
        if (x /= iand(i, 1) + 1) wrong = wrong + 1
      end do
    case ("put1m")
      do i = 1, count
        a(:)[2] = b(:)
      end do
    case ("strided4096")
      do i = 1, count
        a(1:n:columns)[2] = b(1:rows)
      end do
    case ("fetchadd")
      do i = 1, count
        call atomic_fetch_add(counter[2], 1, fetched)
      end do
    case ("burst1000")
      do i = 1, count
        do k = 1, picks
          a(positions(k))[2] = b(k)
        end do
      end do
    case ("barrier")
      do i = 1, count
        sync all
      end do
    case ("sum1")
      do i = 1, count
        x = this_image() - 0.75d0
        call co_sum(x)
        if (x /= 1.5d0) wrong = wrong + 1
      end do
    case ("sum1m")
      do i = 1, count
        call co_sum(a)
      end do
    end select
  end subroutine

  ! Image 2 must hold the ramp at every step-th place and zero elsewhere, and image 1 only zeros.
  logical function holds(step, length)
    integer, intent(in) :: step, length
    real(real64), save :: expected(n)
    integer :: k
    expected = 0
    if (this_image() == 2) expected([(mod(k * step, n) + 1, k = 0, length - 1)]) = b(1:length)
    holds = all(a == expected)
  end function

  logical function right(total)
    integer, intent(in) :: total
    select case (row)
    case ("put8"); right = holds(1, 2)
    case ("put1m"); right = holds(1, n)
    case ("strided4096"); right = holds(columns, rows)
    case ("burst1000"); right = holds(7919, picks)
    case ("fetchadd"); right = this_image() == 1 .or. counter == total ! OpenCoarrays 2.10 leaves `fetched` unset.
    case ("sum1m")
      a = a + b
      call co_sum(a)
      right = all(a == 2 * b)
    case default; right = wrong == 0
    end select
  end function
end module

program main
  use operations
  implicit none
  integer :: k

  allocate (a(n)[*], b(n)[*])
  do k = 1, n
    b(k) = k
  end do
  positions = [(mod(k * 7919, n) + 1, k = 0, picks - 1)]
  do k = 2, command_argument_count()
    call get_command_argument(k, row)
    a = 0
    call measure(trim(row), row == "barrier" .or. row(1:3) == "sum", run, right)
  end do
end program
