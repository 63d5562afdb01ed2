! The twin of typescript/wavefront.ts, with the axes the other way round.
module wavefront
  use iso_fortran_env, only: event_type
  use timing
  implicit none
  integer, parameter :: n = 2048
  real(real64), allocatable :: grid(:, :)[:]
  type(event_type) :: arrived[*]
  integer :: me, images, columns

contains

  subroutine sweep(cells, above)
    real(real64), intent(inout) :: cells(0:columns)
    real(real64), intent(in) :: above(0:columns)
    real(real64) :: left
    integer :: j
    left = cells(0)
    do j = 1, columns
      left = left + (above(j) - above(j - 1))
      cells(j) = left
    end do
  end subroutine

  subroutine send(row, value)
    integer, intent(in) :: row
    real(real64), intent(in) :: value
    grid(0, row)[mod(me, images) + 1] = value
    event post (arrived[mod(me, images) + 1])
  end subroutine

  subroutine run(count)
    integer, intent(in) :: count
    integer :: step, i
    do step = 1, count
      do i = 1, n
        if (me > 1) event wait (arrived)
        call sweep(grid(:, i), grid(:, i - 1))
        if (me < images) call send(i, grid(columns, i))
      end do
      if (me == images) call send(0, -grid(columns, n))
      if (me == 1) event wait (arrived)
    end do
  end subroutine

  logical function right(total)
    integer, intent(in) :: total
    right = me < images .or. grid(columns, n) == total * 2d0 * n
  end function
end module

program main
  use wavefront
  implicit none
  integer :: k

  me = this_image(); images = num_images(); columns = n / images
  allocate (grid(0:columns, 0:n)[*])
  grid = 0
  grid(:, 0) = [((me - 1) * columns + k, k = 0, columns)]
  if (me == 1) grid(0, :) = [(k, k = 0, n)]
  call measure("wavefront", .true., run, right)
end program
