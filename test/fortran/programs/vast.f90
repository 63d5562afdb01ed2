! A coarray of more than 2 GiB, of which only a few pages are touched.
program vast
  use checks
  implicit none
  integer, parameter :: n = 300000000
  real(8), allocatable :: a(:)[:]
  real(8) :: got(4)

  call start()
  allocate (a(n)[*])
  a(1) = me
  a(n - 3:) = [1, 2, 3, 4] * me
  sync all
  got = a(n - 3:)[right]
  call check("a section at the end", all(got == [1, 2, 3, 4] * right) .and. a(n)[right] == 4 * right)
  call check("a stride of more than 2 GiB", all(a(::n - 1)[right] == [1, 4] * right) &
    .and. all(a(n:1:1 - n)[right] == [4, 1] * right))
  call check("a vector subscript", all(a([n, 1, n - 1])[right] == [4, 1, 3] * right))
  sync all
  a(::n - 1)[right] = [-1, -2]
  sync all
  call check("a put", a(1) == -1 .and. a(n) == -2)
end program
