! Statements that gfortran 12 to 14 lower wrongly for any coarray library, and that the plugin rewrites.
subroutine test_mended()
  use checks
  implicit none
  save
  type particle
    integer :: id
    real :: x, y
  end type
  type holder
    integer, allocatable :: list(:), grid(:, :)
    integer :: fixed(-1:0)
  end type
  type(particle) :: swarm(3)[*], local(3)
  type(holder) :: box[*], other[*], mine
  class(particle), allocatable :: any_swarm(:)[:]
  integer, allocatable :: whole(:), part(:)
  complex :: z[*], zs(2)[*]
  character(6) :: word[*], words(2)[*], text
  character(:), allocatable :: grown
  integer :: a(5)[*], pair(2)[*], order(4) = [5, 1, 2, 3], got(2), stat, k
  real :: reals(3)[*]

  z = cmplx(me, 2); zs = [z, -z]; word = "abcde" // achar(96 + me); a = [(10 * k + me, k = 1, 5)]
  swarm = [(particle(me, k, -k * me), k = 1, 3)]; local = swarm
  allocate (box%list(0:1), source=me)
  allocate (any_swarm(3)[*])
  any_swarm%id = [1, 2, 3] * me; box%grid = reshape(a(:4), [2, 2])
  sync all
  call check("a complex scalar", z == cmplx(me, 2) .and. z[right] == cmplx(right, 2) .and. z[right]%re == right)
  call check("complex parts of a section", all(zs(:)[right]%im == [2, -2]))
  call check("a component of a section", all(swarm(:)[right]%y == [-1, -2, -3] * right))
  call check("a component of a polymorphic section", all(any_swarm(:)[right]%id == [1, 2, 3] * right))
  got([2, 1]) = a(1:2)[right]
  call check("a get into a vector subscript", all(got == [20, 10] + right))
  if (any(a(order)[right] + a(order(4:1:-1))[left] /= a(order) + a(order(4:1:-1)) + right + left - 2 * me)) error stop
  call check("a vector subscript in an expression", sum(a(order)[right]) == 110 + 4 * right)
  got = a(order(::2))[right]
  call check("a vector with a stride", all(got == [50, 20] + right))
  text = "------"
  text(2:3) = word[right](5:)
  grown = word[right]
  call check("substrings", text == "-e" // achar(96 + right) // "---" .and. len(grown) == 6)
  mine%list = a(2:3)[right]
  call check("a get that allocates a component", all(mine%list == [20, 30] + right))
  whole = box[right]%list; part = box[right]%list(:)
  call check("the bounds of a whole component", lbound(whole, 1) == 0 .and. whole(1) == right .and. lbound(part, 1) == 1)
  call check("enquiries of bounds", all(lbound(box[right]%fixed) == -1) .and. ubound(box[right]%grid, 2) == 2)
  pair(:) = box[right]%list
  other%fixed(:) = a(order(:2))[right]
  call check("gets into coarrays", all(pair == right) .and. all(other%fixed == [50, 10] + right))
  other%list = box%list
  pair = other%list
  call check("local assignments between coarrays", lbound(other%list, 1) == 0 .and. all(pair == me))
  forall (k = 1:2) got(k) = a(k)[right]
  call check("forall", all(got == [10, 20] + right))
  sync all

  stat = -1
  reals(:)[right, stat=stat] = local%y
  swarm(:)[right]%x = [7, 8, 9]
  word[right] = trim(text(:2)) // "!"
  words(1)[right] = text(2:2)
  words(2)[right] = achar(64 + me)
  box[right]%list = a(4:5)[me]
  box[right]%fixed = box%grid([2, 1], 1)
  pair([2, 1])[right] = box[me]%grid(1, :)
  sync all
  call check("stat of a put", stat == 0)
  call check("components of sections in puts", all(reals == [-1, -2, -3] * left) .and. all(swarm%x == [7, 8, 9]))
  call check("strings of a length that is computed", word == "-e!" .and. all(words == ["e", achar(64 + left)]))
  call check("from a plain coarray to a component", all(box%list == [40, 50] + left))
  call check("vector subscripts beside components", all(box%fixed == [20, 10] + left) .and. all(pair == [30, 10] + left))

  local%x = reals(:)[right]
  call co_max(local%y)
  call check("local components of sections", all(local%x == [-1, -2, -3] * me) .and. all(local%y == [-1, -2, -3]) &
    .and. all(local%id == me))
  local%id = [2, me, 9]
  call co_sum(local(:local(1)%id)%id)
  call check("a collective that changes its own bound", all(local%id == [2 * images, images * (images + 1) / 2, 9]))
  associate (heights => swarm%y, inner => a(2:3))
    heights(2) = 0
    inner = -inner
  end associate
  call check("associate names within coarrays", all(swarm%y == [-me, 0, -3 * me]) .and. a(3) == -30 - me)
  sync all
end subroutine
