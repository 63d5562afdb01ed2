! Writes and reads reals of many sizes, with ties and near powers of ten. The output is compared with gfortran's own.
program decimals
  implicit none
  character(*), parameter :: forms(4) = ['es', 'f ', 'g ', 'e ']
  character(120) :: text
  character(24) :: form
  integer(8) :: seed = 1
  real(8) :: x, back
  real(4) :: single
  integer :: turn

  do turn = 1, 4000
    select case (mod(turn, 3))
    case (0); x = scale(real(next(2000) - 1000, 8), -next(12))
    case (1); write(text, '(a, i0)') '1e', next(44) - 22; read(text, *) x; x = x * (1 + scale(next(5) - 2d0, next(30) - 53))
    case (2); x = scale(next(2**26) * 2d0**27 + next(2**27), next(200) - 150)
    end select
    write(form, '(3a, i0, a)') '(', trim(forms(1 + next(4))), '60.', 1 + next(19), ')'
    write(text, form) x
    if (text(1:1) == '*') cycle
    read(text, *) back
    read(text, '(f60.0)') single
    print '(a, 2(1x, z0))', trim(adjustl(text)), back, single
    print *, x, single
  end do
contains
  integer function next(limit)
    integer :: limit
    seed = mod(seed * 48271, 2147483647_8)
    next = int(mod(seed, int(limit, 8)))
  end function
end
