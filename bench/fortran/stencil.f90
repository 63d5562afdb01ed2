! The twin of "stencil" in typescript/arrays.ts, with the axes the other way round. A row is "stencil/SIDE".
module stencil
  use timing
  implicit none
  real(real64), allocatable :: u(:, :)[:], v(:, :)[:]
  integer :: me, n, rows

contains

  subroutine step(from, to)
    real(real64) :: from(0:n + 1, 0:rows + 1)[*], to(0:n + 1, 0:rows + 1)
    integer :: i, j
    if (me > 1) from(1:n, rows + 1)[me - 1] = from(1:n, 1)
    if (me < num_images()) from(1:n, 0)[me + 1] = from(1:n, rows)
    sync all
    do i = 1, rows
      do j = 1, n
        to(j, i) = 0.2d0 * (from(j, i) + from(j, i - 1) + from(j, i + 1) + from(j - 1, i) + from(j + 1, i))
      end do
    end do
  end subroutine

  ! The count is even.
  subroutine run(count)
    integer, intent(in) :: count
    integer :: k
    do k = 1, count, 2
      call step(u, v)
      call step(v, u)
    end do
  end subroutine

  logical function right(total)
    integer, intent(in) :: total
    right = abs(u(4, 1) - (me - 1) * rows - 3) < 1d-6
  end function
end module

program main
  use stencil
  implicit none
  character(32) :: name
  integer :: i, j, k

  me = this_image()
  do k = 2, command_argument_count()
    call get_command_argument(k, name)
    read (name(index(name, "/") + 1:), *) n
    rows = n / num_images()
    allocate (u(0:n + 1, 0:rows + 1)[*], v(0:n + 1, 0:rows + 1)[*])
    do concurrent (i = 0:rows + 1, j = 0:n + 1)
      u(j, i) = (me - 1) * rows + i + j - 2
    end do
    v = u
    call measure(trim(name), .true., run, right)
    deallocate (u, v)
  end do
end program
