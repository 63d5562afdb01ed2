! The collective subroutines, and RANDOM_INIT.
subroutine test_collectives()
  use checks
  implicit none
  save
  type span
    integer :: first, last
  end type
  type boxed
    real(8) :: x
  end type
  type bag
    integer :: n
    real, allocatable :: items(:)
  end type
  integer :: total, k, stat, grid(4, 3)
  integer(1) :: small
  integer(16) :: wide
  real(16) :: quad(2)
  complex :: z
  complex(16) :: long_z
  character(3) :: words(2), word
  character(60) :: message
  type(span) :: spans(2)
  type(boxed) :: box
  type(bag) :: b
  logical :: truth
  real :: draws(2), least(2), none(0)

  total = images * (images + 1) / 2
  grid = me; small = int(me, 1); z = cmplx(me, 1)
  call co_sum(grid(::2, 2:)); call co_max(small); call co_sum(z); call co_sum(none)
  call check("co_sum of a section", all(grid(::2, 2:) == total) .and. all(grid(2, :) == me) .and. grid(1, 1) == me)
  call check("small and complex kinds", small == images .and. z == cmplx(total, images))

  wide = me * 2_16**100; quad = [me / 3.0_16, -1.0_16 * me]; long_z = cmplx(me, 1, 16)
  call co_sum(wide); call co_min(quad); call co_sum(long_z)
  call check("kind 16", wide == total * 2_16**100 .and. all(quad == [1 / 3.0_16, -1.0_16 * images]) .and. long_z%re == total)

  k = me
  call co_max(k, result_image=1, stat=stat)
  call check("result_image", stat == 0 .and. k == merge(images, me, me == 1))

  words = ["a" // achar(96 + me) // "z", "b" // achar(123 - me) // " "]
  call co_min(words)
  call check("strings", all(words == ["aaz", "b" // achar(123 - images) // " "]))

  grid = me; b%n = me; b%items = [real(me), 2.0]
  call co_broadcast(grid(2, :), images); call co_broadcast(b, images)
  call check("co_broadcast", all(grid(2, :) == images) .and. all(grid(1, :) == me))
  call check("co_broadcast of components", b%n == images .and. all(b%items == [real(images), 2.0]))

  k = me; z = (0, 1); truth = me == images; spans = span(me, me); box%x = me; word = achar(96 + me)
  call co_reduce(k, times); call co_reduce(z, rotate); call co_reduce(truth, either)
  call co_reduce(spans(1), cover); call co_reduce(box, larger); call co_reduce(word, later)
  call check("co_reduce of numbers", k == product([(k, k = 1, images)]) .and. z == (0, 1)**images .and. truth)
  call check("co_reduce keeps the order", spans(1)%first == 1 .and. spans(1)%last == images)
  call check("co_reduce of other types", box%x == images .and. word == achar(96 + images))

  message = "untouched"
  call co_sum(k, stat=stat, errmsg=message)
  call check("errmsg after success", stat == 0 .and. message == "untouched")

  call random_init(repeatable=.true., image_distinct=.true.); call random_number(draws(1))
  call random_init(repeatable=.true., image_distinct=.true.); call random_number(draws(2))
  call check("repeatable draws", draws(1) == draws(2))
  call random_init(repeatable=.false., image_distinct=.false.); call random_number(draws(2))
  least = draws
  call co_min(least)
  k = merge(1, 0, least(1) == draws(1))
  call co_sum(k)
  call check("distinct and shared draws", k == 1 .and. least(2) == draws(2))

contains

  pure integer function times(a, b)
    integer, value :: a, b
    times = a * b
  end function

  pure complex function rotate(a, b)
    complex, intent(in) :: a, b
    rotate = a * b
  end function

  pure logical function either(a, b)
    logical, intent(in) :: a, b
    either = a .or. b
  end function

  pure type(span) function cover(a, b)
    type(span), intent(in) :: a, b
    cover = span(a%first, b%last)
  end function

  pure type(boxed) function larger(a, b)
    type(boxed), intent(in) :: a, b
    larger%x = max(a%x, b%x)
  end function

  pure character(3) function later(a, b)
    character(3), intent(in) :: a, b
    later = max(a, b)
  end function
end subroutine
