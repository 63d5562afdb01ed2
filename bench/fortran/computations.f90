! Whole computations on one image, with no communication. Each row is one of the procedures below.
module computations
  use timing
  implicit none
  integer, parameter :: side = 300, cells = side**2, bodies = 500, order = 256, lines = 200
  real(real64) :: u(side, side), v(side, side), x(cells), y(cells), values(5 * cells)
  real(real64) :: position(3, bodies), velocity(3, bodies), a(order, order), b(order, order), c(order, order)
  integer :: starts(cells + 1), columns(5 * cells), keys(cells), sorted(cells)
  !> Every computation leaves a number here that depends on all of its work.
  real(real64), volatile :: outcome
  character(32) :: row

contains

  subroutine prepare()
    integer :: i
    call random_init(.true., .true.)
    call random_number(u); call random_number(x); call random_number(values); call random_number(position)
    call random_number(a); call random_number(b)
    v = u; velocity = 0; keys = int(1d9 * x)
    starts = [(5 * i + 1, i = 0, cells)]
    columns = 1 + int(cells * values)
  end subroutine

  !> The product of a matrix in compressed rows and a vector.
  subroutine sparse()
    integer :: i, k
    do i = 1, cells
      y(i) = 0
      do k = starts(i), starts(i + 1) - 1
        y(i) = y(i) + values(k) * x(columns(k))
      end do
    end do
    outcome = sum(y)
  end subroutine

  subroutine relax(from, to)
    real(real64) :: from(side, side), to(side, side)
    integer :: i, j
    do j = 2, side - 1
      do i = 2, side - 1
        to(i, j) = 0.25d0 * (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1))
      end do
    end do
    outcome = to(side / 2, side / 2)
  end subroutine

  !> The forces between all pairs.
  subroutine particle()
    real(real64) :: apart(3), squared
    integer :: i, j
    do i = 1, bodies
      do j = 1, bodies
        apart = position(:, j) - position(:, i)
        squared = sum(apart**2) + 1d-3
        velocity(:, i) = velocity(:, i) + 1d-9 * apart / (squared * sqrt(squared))
      end do
    end do
    position = position + 1d-3 * velocity
    outcome = sum(position)
  end subroutine

  recursive subroutine quicksort(list)
    integer, contiguous :: list(:)
    integer :: pivot, low, high
    if (size(list) < 2) return
    pivot = list((size(list) + 1) / 2); low = 1; high = size(list)
    do while (low <= high)
      do while (list(low) < pivot); low = low + 1; end do
      do while (list(high) > pivot); high = high - 1; end do
      if (low > high) exit
      list([low, high]) = list([high, low])
      low = low + 1; high = high - 1
    end do
    call quicksort(list(:high))
    call quicksort(list(low:))
  end subroutine

  !> A table goes to a file and comes back.
  subroutine formatted()
    integer :: unit, i, j
    open (newunit=unit, status="scratch")
    do i = 1, lines
      write (unit, "(i8, es24.16, f12.4)") i, x(i), 1000 * x(i + 1)
      write (unit, *) i, x(i + 2)
    end do
    rewind (unit)
    do i = 1, lines
      read (unit, "(i8, es24.16, f12.4)") j, y(i), y(i + 1)
      read (unit, *) j, y(i + 2)
    end do
    close (unit)
    outcome = merge(1, -1, all(y(:lines) == x(:lines)))
  end subroutine

  subroutine run(count)
    integer, intent(in) :: count
    integer :: k
    do k = 1, count
      select case (row)
      case ("sparse"); call sparse()
      case ("relaxation"); call relax(u, v); call relax(v, u)
      case ("particle"); call particle()
      case ("transcendental"); y = sin(x + k) ** 2 + exp(-x) * log(1 + x) + x ** 1.7d0; outcome = sum(y)
      case ("sorting"); sorted = keys; call quicksort(sorted); outcome = merge(1, -1, all(sorted(2:) >= sorted(:cells - 1)))
      case ("matmul"); c = matmul(a, b); outcome = 1d-9 - abs(c(3, 5) - dot_product(a(3, :), b(:, 5)))
      case ("formatted"); call formatted()
      case default; error stop "there is no row " // row
      end select
    end do
  end subroutine

  logical function right(total)
    integer, intent(in) :: total
    right = outcome > 0
  end function
end module

program main
  use computations
  implicit none
  integer :: k

  call prepare()
  do k = 2, command_argument_count()
    call get_command_argument(k, row)
    call measure(trim(row), .true., run, right)
  end do
end program
