! The ends of allocatable coarrays: they wait for the other images, and finalise and free their components.
module resources
  use checks
  implicit none
  integer :: finalised = 0
  type handle
    integer :: weight = 1
  contains
    final :: release, release_all
  end type
  type box
    integer, allocatable :: list(:)
    type(handle), allocatable :: held
  end type
  type label
    integer :: number
  end type
  type, extends(label) :: crate
    type(box) :: contents
  end type
  type field
    integer :: uses = 0
    real, allocatable :: cells(:)[:]
    type(box), allocatable :: extra[:]
  end type
  type owner
    integer, allocatable :: cells(:)[:]
  contains
    final :: close_owner
  end type

contains

  subroutine release(it)
    type(handle), intent(inout) :: it
    finalised = finalised + it%weight
  end subroutine

  subroutine release_all(them)
    type(handle), intent(inout) :: them(:)
    finalised = finalised + 100 * size(them)
  end subroutine

  subroutine close_owner(it)
    type(owner), intent(inout) :: it
    finalised = finalised + it%cells(1)
  end subroutine

  !> Whether the count has grown by so much since the last call.
  logical function has_finalised(count)
    integer, intent(in) :: count
    has_finalised = finalised == count
    finalised = 0
  end function

  subroutine fill(it)
    type(box), intent(inout) :: it
    allocate (it%list(1000), source=me)
    allocate (it%held)
  end subroutine

  subroutine fill_crate(it)
    class(label), intent(inout) :: it
    it%number = me
    select type (it)
    type is (crate)
      call fill(it%contents)
    end select
  end subroutine

  !> The first image is late, and must still find the others' components.
  subroutine dawdle()
    integer(8) :: from, now, rate
    sync all
    call system_clock(from, rate)
    do while (me == 1)
      call system_clock(now)
      if (now - from > rate / 50) exit
    end do
  end subroutine

  subroutine scoped(seen)
    integer, intent(out) :: seen
    type(box), allocatable :: local[:], many(:)[:]
    allocate (local[*])
    allocate (many(2)[*])
    call fill(local)
    call fill(many(2))
    call dawdle()
    seen = local[right]%list(1) + many(2)[right]%list(1)
    if (seen > 0) return
    seen = 0
  end subroutine

  subroutine held_within(seen)
    integer, intent(out) :: seen
    type(field) :: it
    type(owner) :: other
    allocate (it%cells(4)[*], source=real(me))
    allocate (it%extra[*])
    allocate (other%cells(1)[*], source=10)
    allocate (it%extra%list(2), source=me)
    it%uses = it%uses + 1
    call dawdle()
    seen = it%uses * (it%extra[right]%list(2) + int(it%cells(4)[right]))
  end subroutine

  recursive integer function levels(depth, above) result(total)
    integer, intent(in) :: depth
    integer, allocatable :: above(:)[:], grid(:)[:]
    allocate (grid(depth)[*], source=depth * me)
    total = size(above)
    if (depth > 1) total = total + levels(depth - 1, grid)
    total = total + sum(grid(:)[right])
  end function
end module

subroutine test_lifetimes()
  use iso_fortran_env
  use resources
  implicit none
  save
  type(box), allocatable :: one[:], moved[:]
  type(handle), allocatable :: handles(:)[:]
  class(label), allocatable :: any_box[:]
  type(team_type) :: everyone
  integer, allocatable :: top(:)[:], plain(:)
  integer :: seen, k, before
  integer(8) :: stat
  character(60) :: message

  call check("nothing is finalised yet", has_finalised(0))
  form team (1, everyone)
  allocate (one[*])
  call fill(one)
  call dawdle()
  seen = one[right]%list(1000)
  deallocate (one)
  call check("deallocate", seen == right .and. has_finalised(1))
  allocate (handles(3)[*])
  allocate (plain(1))
  deallocate (handles, plain, stat=stat)
  call check("a final subroutine of the right rank", stat == 0 .and. has_finalised(300) .and. .not. allocated(plain))
  deallocate (handles, stat=stat, errmsg=message)
  call check("what is not allocated", stat > 0 .and. index(message, "unallocated") > 0)

  before = heap_in_use()
  do k = 1, 2
    call scoped(seen)
  end do
  call check("the end of a procedure", seen == 2 * right .and. has_finalised(4))
  do k = 1, 2
    call held_within(seen)
  end do
  call check("coarrays within variables", seen == 2 * right .and. has_finalised(20))
  do
    block
      class(label), allocatable :: inner[:]
      allocate (crate :: inner[*])
      call fill_crate(inner)
      call dawdle()
      seen = inner[right]%number
      exit
    end block
  end do
  call check("a jump out of a block", seen == right .and. has_finalised(1))

  do k = 1, 2
    change team (everyone)
      allocate (one[*])
      allocate (crate :: any_box[*])
      call fill(one)
      call fill_crate(any_box)
      call move_alloc(one, moved)
      call dawdle()
      seen = moved[right]%list(1)
    end team
  end do
  call check("end team", seen == right .and. has_finalised(4) .and. .not. (allocated(moved) .or. allocated(any_box)))
  allocate (one[*], moved[*])
  call fill(moved)
  call dawdle()
  seen = moved[right]%list(1)
  call move_alloc(one, moved)
  call check("move_alloc over a coarray", seen == right .and. has_finalised(1))
  deallocate (moved)
  call check("nothing is left in the heap", heap_in_use() == before)

  block
    character(:), allocatable :: text[:], texts(:)[:]
    allocate (character(3) :: text[*], texts(2)[*])
    text = "ab" // achar(96 + me)
    texts(:) = text
    sync all
    call check("strings of deferred length", text[right] == "ab" // achar(96 + right) .and. texts(2)[left] == text[left])
    deallocate (text, stat=stat, errmsg=message)
    call check("the stat of coarrays alone", stat == 0)
  end block

  allocate (top(7)[*])
  call check("a coarray at each level of a recursion", levels(3, top) == 12 + 14 * right)
end subroutine
