! The twin of "matmul" in typescript/computing.ts. A row is "matmul/SIDE".
module products
  use timing
  implicit none
  real(real64), allocatable :: a(:, :), b(:, :), c(:, :)

contains

  subroutine run(count)
    integer, intent(in) :: count
    integer :: k
    do k = 1, count
      c(:, :) = matmul(a, b)
    end do
  end subroutine

  logical function right(total)
    integer, intent(in) :: total
    right = c(1, 1) == sum(a(1, :) * b(:, 1))
  end function
end module

program main
  use products
  implicit none
  character(32) :: name
  integer(int64) :: position
  integer :: k, n

  do k = 2, command_argument_count()
    call get_command_argument(k, name)
    read (name(index(name, "/") + 1:), *) n
    a = reshape([(real(mod(position * 7919, 1009_int64), real64), position = 0, n * n - 1)], [n, n])
    b = a
    c = a
    call measure(trim(name), .true., run, right)
  end do
end program
