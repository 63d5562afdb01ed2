! What the translation to C does in a way of its own, for speed. The output must be that of the native program.
program idioms
  implicit none
  real(8) :: x(41), worst
  real(4) :: single(41), worst_single
  character(50) :: text
  integer :: k, n, shift

  ! Ties, their neighbours, and odd numbers whose last place is 1.
  x(1:9) = [0d0, 0.5d0, 1.5d0, 2.5d0, 0.3d0, 1d9 + 0.5d0, 2d0**23 + 1, 2d0**51 + 0.5d0, 2d0**52 + 1]
  x(1:9) = x(1:9) * (command_argument_count() + 1)
  single(1:9) = real(x(1:9))
  x(10:27) = [nearest(x(1:9), -1d0), nearest(x(1:9), 1d0)]
  single(10:27) = [nearest(single(1:9), -1.0), nearest(single(1:9), 1.0)]
  do k = 1, 27
    print *, anint([x(k), -x(k)]), nint([x(k), -x(k)], 8), anint([single(k), -single(k)]), nint(-single(k), 8)
    if (x(k) < 2d9) print *, nint([x(k), -x(k)]), nint([single(k), -single(k)])
  end do

  x = [(sin(1d0 * k) * k, k = 1, size(x))]
  single = real(x)
  do n = 0, size(x)
    worst = merge(-1d0, 7d0, mod(n, 2) == 0)
    worst_single = -huge(1.0)
    do k = 1, n
      worst = max(worst, abs(x(k)))
      worst_single = max(abs(single(k) - 1), worst_single)
    end do
    print "(2es12.4)", worst, worst_single
  end do

  ! Copies that overlap either way, and fills, of every short length.
  do n = 0, 40
    do shift = -3, 3, 2
      text = transfer([(achar(64 + k), k = 1, len(text))], text)
      text(4 + shift:3 + shift + n) = text(4:3 + n)
      print "(a)", text
    end do
    text(3:2 + n) = ""
    print "(a)", text
  end do
end program
