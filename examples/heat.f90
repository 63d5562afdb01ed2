! The heat example in coarray Fortran. It prints the same checksum as its twins in TypeScript and C.
!   coarray run -n 4 heat.f90 [SIZE] [STEPS]
! @draw u halo=1 range=20..100
program heat
  use iso_fortran_env, only: int32, int64, real64
  implicit none
  real(real64), allocatable :: u(:, :)[:], v(:, :)
  real(real64) :: x, y, before, after
  integer(int64) :: checksum
  integer :: n, steps, me, images, first, rows, up, down, step, i, j

  me = this_image(); images = num_images()
  n = argument(1, 256); steps = argument(2, 500)
  if (n < images .or. steps < 0) error stop "heat: SIZE must be at least the number of images, and STEPS 0 or more"
  first = first_row(me); rows = rows_of(me)
  up = modulo(me - 2, images) + 1; down = modulo(me, images) + 1

  ! Each image owns a band of rows, with a halo of its neighbours' cells around it.
  allocate (u(0:n + 1, 0:rows_of(1) + 1)[*], v(n, rows))
  do i = 1, rows
    do j = 1, n
      x = (j - 0.5d0) / n - 0.5d0; y = (first + i - 0.5d0) / n - 0.5d0
      u(j, i) = merge(100, 20, x * x + y * y > 0.04d0 .and. x * x + y * y < 0.09d0)
    end do
  end do
  before = total_heat()

  do step = 1, steps
    sync all
    u(1:n, 0) = u(1:n, rows_of(up))[up]
    u(1:n, rows + 1) = u(1:n, 1)[down]
    u(0, 1:rows) = u(n, 1:rows); u(n + 1, 1:rows) = u(1, 1:rows)
    v = 0.2d0 * (u(1:n, 1:rows) + u(0:n - 1, 1:rows) + u(2:, 1:rows) + u(1:n, 0:rows - 1) + u(1:n, 2:rows + 1))
    sync all
    u(1:n, 1:rows) = v
  end do

  after = total_heat()
  if (.not. abs(after - before) <= 1d-9 * before) error stop "heat: the total has changed"

  ! Integer addition is associative, so this sum of weighted 32-bit words is the same on any number of images.
  associate (words => transfer(u(1:n, 1:rows), [0_int32]))
    checksum = sum([(modulo(words(j) * (4_int64 * first * n + 2 * j - 1), 2_int64**32), j = 1, size(words))])
  end associate
  call co_sum(checksum)
  if (me == 1) print "(3(a, i0), 9a)", "heat: ", n, " x ", n, ", ", steps, " steps, checksum ", &
    [(hex_digit(ibits(checksum, j, 4)), j = 28, 0, -4)]

contains

  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(20) :: text
    argument = default
    call get_command_argument(position, text)
    if (text /= "") read (text, *) argument
  end function

  integer function first_row(image)
    integer, intent(in) :: image
    first_row = (image - 1) * (n / images) + min(image - 1, mod(n, images))
  end function

  integer function rows_of(image)
    integer, intent(in) :: image
    rows_of = first_row(image + 1) - first_row(image)
  end function

  real(real64) function total_heat()
    total_heat = sum(u(1:n, 1:rows))
    call co_sum(total_heat)
  end function

  character function hex_digit(value)
    integer(int64), intent(in) :: value
    hex_digit = achar(value + merge(iachar("0"), iachar("a") - 10, value < 10))
  end function
end program
