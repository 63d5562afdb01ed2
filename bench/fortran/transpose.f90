! The twin of typescript/transpose.ts, with the axes the other way round.
! Blocks are put, not got: OpenCoarrays gets even a contiguous section one element at a time, 200 times slower.
module transposition
  use timing
  implicit none
  integer, parameter :: n = 2000, tile = 32
  real(real64), allocatable :: a(:, :, :), b(:, :, :), inbox(:, :, :)[:]
  integer :: me, images, side

contains

  subroutine add_transposed(from, to)
    real(real64), intent(in) :: from(side, side)
    real(real64), intent(inout) :: to(side, side)
    integer :: i0, j0, i, j
    do i0 = 1, side, tile
      do j0 = 1, side, tile
        do i = i0, min(side, i0 + tile - 1)
          do j = j0, min(side, j0 + tile - 1)
            to(j, i) = to(j, i) + from(i, j)
          end do
        end do
      end do
    end do
  end subroutine

  ! The shape is spelt out so that the compiler knows the length of the inner loop, and vectorises it.
  subroutine increment(u)
    real(real64), intent(inout) :: u(n, side)
    u = u + 1
  end subroutine

  subroutine run(count)
    integer, intent(in) :: count
    integer :: step, turn, image
    do step = 1, count
      do turn = 1, images - 1
        image = mod(me - 1 + turn, images) + 1
        inbox(:, :, me)[image] = a(:, :, image)
      end do
      sync all
      do image = 1, images
        if (image == me) call add_transposed(a(:, :, me), b(:, :, me))
        if (image /= me) call add_transposed(inbox(:, :, image), b(:, :, image))
      end do
      call increment(a)
      sync all
    end do
  end subroutine

  logical function right(total)
    integer, intent(in) :: total
    integer :: p, i, j
    right = .true.
    do concurrent (p = 1:images, i = 1:side, j = 1:side)
      if (b(j, i, p) /= total * (element((me - 1) * side + j, (p - 1) * side + i) + (total - 1) / 2d0)) right = .false.
    end do
  end function

  pure integer function element(row, column)
    integer, intent(in) :: row, column
    element = (row - 1) * n + column - 1
  end function
end module

program main
  use transposition
  implicit none
  integer :: p, i, j

  me = this_image(); images = num_images(); side = n / images
  allocate (a(side, side, images), b(side, side, images), inbox(side, side, images)[*])
  b = 0
  do concurrent (p = 1:images, i = 1:side, j = 1:side)
    a(j, i, p) = element((p - 1) * side + i, (me - 1) * side + j)
  end do
  call measure("transpose", .true., run, right)
end program
