! The twin of typescript/heat.ts, with the axes the other way round.
module heat
  use timing
  implicit none
  integer, parameter :: n = 2048, r = 2
  real(real64), allocatable :: input(:, :)[:], output(:, :)
  integer :: me, images, rows, top, bottom

contains

  subroutine apply(u, out)
    real(real64), intent(inout) :: u(n, 1 - r:rows + r), out(n, rows)
    integer :: i, j
    do i = top, bottom
      do j = 1 + r, n - r
        out(j, i) = out(j, i) + 0.25d0 * (u(j + 1, i) - u(j - 1, i) + u(j, i + 1) - u(j, i - 1)) &
          + 0.125d0 * (u(j + 2, i) - u(j - 2, i) + u(j, i + 2) - u(j, i - 2))
      end do
    end do
    u(:, 1:rows) = u(:, 1:rows) + 1
  end subroutine

  subroutine run(count)
    integer, intent(in) :: count
    integer :: step
    do step = 1, count
      if (me > 1) input(:, rows + 1:rows + r)[me - 1] = input(:, 1:r)
      if (me < images) input(:, 1 - r:0)[me + 1] = input(:, rows - r + 1:rows)
      sync all
      call apply(input, output)
      sync all
    end do
  end subroutine

  logical function right(total)
    integer, intent(in) :: total
    right = all(output(1 + r:n - r, top:bottom) == 2 * total)
  end function
end module

program main
  use heat
  implicit none
  integer :: i, j

  me = this_image(); images = num_images(); rows = n / images
  top = merge(1 + r, 1, me == 1); bottom = merge(rows - r, rows, me == images)
  allocate (input(n, 1 - r:rows + r)[*], output(n, rows))
  output = 0
  do concurrent (i = 1:rows, j = 1:n)
    input(j, i) = (me - 1) * rows + i + j - 2
  end do
  call measure("heat", .true., run, right)
end program
