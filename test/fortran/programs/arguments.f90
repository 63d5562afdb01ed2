! Coindexed objects as arguments that a procedure defines, parts of coarrays as coarrays, and long integers.
subroutine test_arguments()
  use iso_fortran_env
  use checks
  implicit none
  save
  type particle
    integer :: id
    real :: x
    character(4) :: tag
  end type
  type holder
    integer, allocatable :: list(:)
    integer(atomic_int_kind) :: counts(0:1)
    integer :: fixed(-1:1)
  end type
  type(particle) :: swarm(4)[*]
  type(holder) :: box[*]
  type(team_type) :: halves, everyone
  integer :: n[*], a(4)[*], grid(2)[0:1, -1:*], k, stat
  integer, allocatable :: got(:)
  integer(1), allocatable :: bytes(:), shared_bytes(:)[:]
  character(6) :: word[*]
  character(:), allocatable :: text
  character(80) :: message
  complex :: zs(2)[*]
  integer(8) :: long, old, long_stat
  logical :: grew

  form team (1, everyone)
  form team (1 + mod(me, 2), halves)
  n = 1; a = [1, 2, 3, 4]; word = "abcdef"; zs = 0; grid = me
  swarm = [(particle(k, 10 * me + k, "none"), k = 1, 4)]
  allocate (box%list(0:2), source=0)
  box%counts = 0; box%fixed = [1, 2, 3] * me
  sync all

  call look(swarm(4:1:-1)%x)
  call check("a component to a function", third(swarm%tag) == "none")
  got = box[right]%fixed
  call check("the bounds of a fixed component", lbound(got, 1) == -1 .and. got(1) == 3 * right)
  call check("enquiries", all(lbound(box[right]%list) == 0) .and. ubound(box[right]%list, 1) == 2 &
    .and. size(box[right]%list(1:)) == 2 .and. all(shape(box[right]%list) == 3))
  call check("vector subscripts of fixed arrays", all(box[right]%fixed([1, -1]) == [3, 1] * right) &
    .and. all(swarm([4, 2])[right]%x == 10 * right + [4, 2]))
  call check("cosubscripts", sum(grid(:)[mod(images - 1, 2), (images - 1) / 2 - 1]) == 2 * images &
    .and. n[box[1]%fixed(-1)] == 1)
  change team (halves)
    k = grid(1)[0, -1, team=everyone]
    got = box[right, team=everyone]%fixed
  end team
  call check("team= in a get", k == 1 .and. got(-1) == right)
  sync all

  call bump(n[right], a(::2)[right])
  call rename(swarm(2)[right], word[right](2:3))
  do while (counted(box[right]%list(0)) < 3)
  end do
  grew = .false.
  if (spelt(box[right]%list(1)) == "ok") grew = box[right]%list(1) == 1
  call double(box[right]%list(1:))
  sync all
  call check("arguments of a subroutine", n == 11 .and. all(a == [2, 2, 6, 4]))
  call check("a record and a substring", swarm(2)%tag == "new" .and. word == "aXYdef")
  call check("arguments of functions", grew .and. all(box%list == [3, 2, 0]))
  sync all
  call exchange(n[right], box[right]%list(:1))
  text = "7 8 nine"
  read (text, *) a(:2)[right], swarm(1)[right]%tag
  sync all
  call check("INTENT(INOUT), INTENT(OUT) and READ", n == 12 .and. all(box%list == [11, 11, 0]) &
    .and. all(a(:3) == [7, 8, 6]) .and. swarm(1)%tag == "nine")
  deallocate (text)
  sync all
  call set_one(a(:)[1], min(me, 4))
  sync all
  call check("only what has changed goes back", all(a(:min(images, 4))[1] == -1))
  sync all

  a = [1, 2, 3, 4]
  sync all
  word[right](5:) = "!"
  zs(:)[right]%im = [1, 2]
  zs(1)[right]%re = 5
  forall (k = 1:4) a(k)[right] = a(5 - k)[right]
  call atomic_fetch_add(box[1]%counts(1), 2_8, k)
  sync all
  call check("puts to parts of strings and numbers", word == "aXYd!" .and. all(zs == [(5, 1), (0, 2)]))
  call check("a put in forall", all(a == [4, 3, 2, 1]))
  call atomic_ref(old, box[1]%counts(1))
  call check("an atomic beside allocatable components", old == 2 * images)

  long = right
  sync images ([long, int(left, 8)], stat=long_stat)
  call check("arguments of other kinds", image_status(long) == 0 .and. image_status(int(long, 1)) == 0 &
    .and. image_status(int(long, 16)) == 0 .and. a(long - right + 1)[long] == 4 .and. long_stat == 0)
  long = 2_8**32 + 3
  allocate (bytes(long), stat=stat, errmsg=message)
  call check("an extent past 32 bits", stat > 0 .and. .not. allocated(bytes) .and. index(message, "4294967299") > 0)
  allocate (shared_bytes(long)[*], stat=stat)
  call check("such an extent of a coarray", stat > 0 .and. .not. allocated(shared_bytes))
  k = 2000000000
  allocate (bytes(-k:k), stat=stat)
  allocate (character(long) :: text, stat=k)
  call check("short bounds that lie too far apart, and a length", stat > 0 .and. k > 0)
  allocate (bytes(long - 2_8**32), stat=stat)
  call check("a long integer that fits", stat == 0 .and. size(bytes) == 3)
  sync all

contains

  subroutine look(x)
    real :: x(:)[*]
    call check("a component as a coarray", x(1)[right] == 10 * right + 4 .and. all(x(2:)[left] == 10 * left + [3, 2, 1]) &
      .and. x(4) == 10 * me + 1)
  end subroutine

  character(4) function third(tags)
    character(4) :: tags(:)[*]
    third = tags(3)[right]
  end function

  subroutine bump(number, numbers)
    integer :: number, numbers(2)
    number = number + 10
    numbers = 2 * numbers
  end subroutine

  subroutine exchange(number, numbers)
    integer, intent(inout) :: number
    integer, intent(out) :: numbers(:)
    numbers = number
    number = number + 1
  end subroutine

  subroutine rename(it, letters)
    type(particle) :: it
    character(*) :: letters
    it%tag = "new"
    letters = "XYZ"
  end subroutine

  integer function counted(number)
    integer :: number
    number = number + 1
    counted = number
  end function

  character(2) function spelt(number)
    integer :: number
    number = 1
    spelt = "ok"
  end function

  elemental subroutine double(number)
    integer, intent(inout) :: number
    number = 2 * number
  end subroutine

  !> All images have their copies before any returns.
  subroutine set_one(numbers, which)
    integer :: numbers(:)
    integer, intent(in) :: which
    sync all
    if (which == me) numbers(which) = -1
  end subroutine
end subroutine
