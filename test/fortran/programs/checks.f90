! What the parallel programs share. Every image checks, and the first prints the name of each check.
module checks
  implicit none
  integer :: me, images, left, right
  interface
    !> From heap.c.
    integer function heap_in_use() bind(c)
    end function
  end interface

contains

  subroutine start()
    me = this_image(); images = num_images()
    left = modulo(me - 2, images) + 1; right = modulo(me, images) + 1
  end subroutine

  subroutine check(name, holds)
    character(*), intent(in) :: name
    logical, intent(in) :: holds
    if (.not. holds) print "(2a, i0)", name, " is WRONG on image ", me
    if (me == 1) print "(a)", name
  end subroutine
end module
