! Whole objects, with allocatable components at any depth: gets, arguments, SOURCE=, broadcasts and local assignments.
module shapes
  implicit none
  type leaf
    integer :: id = 7
    real, allocatable :: values(:, :)
    character(:), allocatable :: name
  end type
  type branch
    type(leaf) :: pair(2)
    type(leaf), allocatable :: leaves(:), one
    character(:), allocatable :: words(:)
    character(:, kind=4), allocatable :: wide
    integer, allocatable :: count
  end type
  type node
    integer :: value
    type(node), allocatable :: next
  end type
  type, extends(leaf) :: fruit
    integer, allocatable :: seeds(:)
  end type
  type basket
    class(leaf), allocatable :: item, items(:)
    class(*), allocatable :: anything
  end type
  type tally
    integer :: copies = 0
  contains
    procedure :: copy_tally
    generic :: assignment(=) => copy_tally
  end type
  type ledger
    type(tally) :: tally
    integer, allocatable :: entries(:)
  end type

contains

  elemental subroutine copy_tally(to, from)
    class(tally), intent(inout) :: to
    type(tally), intent(in) :: from
    to%copies = from%copies + 1
  end subroutine

  type(leaf) function leaf_of(n) result(made)
    integer, intent(in) :: n
    made%id = n
    allocate (made%values(0:n, -1:0), source=real(n))
    made%name = repeat("x", n)
  end function

  elemental logical function is_leaf(it, n)
    type(leaf), intent(in) :: it
    integer, intent(in) :: n
    is_leaf = it%id == n .and. all(lbound(it%values) == [0, -1]) .and. sum(it%values) == 2 * n * (n + 1) &
      .and. len(it%name) == n .and. verify(it%name, "x") == 0
  end function

  subroutine lengthen(list, n)
    type(node), target :: list
    integer, intent(in) :: n
    type(node), pointer :: link
    integer :: k
    link => list
    do k = 1, n
      if (.not. allocated(link%next)) allocate (link%next)
      link => link%next
      link%value = k
    end do
  end subroutine

  integer function next_turn(turn)
    integer, intent(inout) :: turn
    turn = turn + 1
    next_turn = turn
  end function

  integer function last_value(list)
    type(node), target :: list
    type(node), pointer :: link
    link => list
    do while (allocated(link%next))
      link => link%next
    end do
    last_value = link%value
  end function

  subroutine grow(it, n)
    type(branch), intent(out) :: it
    integer, intent(in) :: n
    integer :: k
    it%pair(2) = leaf_of(n)
    allocate (it%leaves(0:n), it%one)
    do k = 1, n
      it%leaves(k) = leaf_of(k)
    end do
    it%one = leaf_of(n + 1)
    allocate (character(n) :: it%words(2:3))
    it%words(:) = repeat("w", n)
    it%wide = repeat(char(300, 4), n)
    if (mod(n, 2) == 1) it%count = n
  end subroutine

  logical function is_branch(it, n)
    type(branch), intent(in) :: it
    integer, intent(in) :: n
    integer :: k
    is_branch = .not. allocated(it%pair(1)%values) .and. is_leaf(it%pair(2), n) .and. lbound(it%leaves, 1) == 0 &
      .and. all(is_leaf(it%leaves(1:), [(k, k = 1, n)])) .and. is_leaf(it%one, n + 1) .and. len(it%words) == n &
      .and. it%words(3) == repeat("w", n) .and. it%wide == repeat(char(300, 4), n) &
      .and. (allocated(it%count) .eqv. mod(n, 2) == 1)
  end function
end module

subroutine test_objects()
  use checks
  use shapes
  implicit none
  save
  type(branch) :: tree[*], grove(2)[*], mine, both(2)
  type(branch), allocatable :: spare, late[:]
  type(leaf) :: row(3)[*], some(4)
  type(leaf), allocatable :: list(:), cloned(:)
  type(node), target :: chain[*], copy
  type(basket) :: carried, hamper[*]
  class(branch), allocatable :: any_branch, twin
  type(ledger) :: book[*], extract
  class(leaf), allocatable :: any_leaf
  character(:), allocatable :: text, texts(:)
  integer :: k, stat

  call grow(mine, me)
  tree = mine
  row = [leaf_of(me), leaf_of(me + 1), leaf_of(me + 2)]
  mine%one%values = 0
  call check("an assignment to a coarray", is_branch(tree, me) .and. all(is_leaf(row, me + [0, 1, 2])))
  book%entries = [me]
  call lengthen(chain, 100 * me)
  sync all

  mine = tree[right]
  call check("a get", is_branch(mine, right))
  spare = tree[left]
  both = tree[right]
  both(1)%one%values = 0
  call check("gets that allocate, and that repeat", is_branch(spare, left) .and. is_branch(both(2), right))
  call check("an argument", is_branch(tree[right], right) .and. all(is_leaf(row(:)[right], right + [0, 1, 2])))
  list = tree[right]%leaves
  call check("the bounds of a component", lbound(list, 1) == 0 .and. is_leaf(list(right), right))
  list = row([3, 1])[left]
  some(4:1:-2) = row(2:)[right]
  both%pair(1) = row(:2)[left]
  call check("sections", all(is_leaf(list, left + [2, 0])) .and. is_leaf(some(2), right + 2) &
    .and. is_leaf(both(2)%pair(1), left + 1))
  list = [row(1)[left], tree[right]%one]
  any_leaf = row(2)[right]
  call check("in a constructor, and to a class", all(is_leaf(list, [left, right + 1])) .and. is_leaf(any_leaf, right + 1))
  block
    integer :: turn, before
    do turn = 1, 2
      before = heap_in_use()
      list = [row(1)[left], row(2)[left]]
      some(1) = leaf(name=row(1)[left]%name)
    end do
    call check("constructors leave nothing in the heap", heap_in_use() == before .and. len(some(1)%name) == left)
  end block
  list = spread(row(1)[right], 1, 2)
  some = cshift(row([1, 2, 3, 1])[left], 1)
  call check("in SPREAD and CSHIFT", all(is_leaf(list, right)) .and. all(is_leaf(some, left + [1, 2, 0, 0])) &
    .and. all(is_leaf(spread(row(2)[right], 1, 2), right + 1)))
  some = reshape([leaf_of(2), row(1)[right], row(2), leaf_of(1)], [4])
  call check("RESHAPE of a constructor", all(is_leaf(some, [2, right, me + 1, 1])))
  list = merge(row(:)[left], some(1), [.true., .false., .false.])
  some(2) = merge(some(1), row(1), me > 0)
  some(1)%values = 0
  call check("MERGE copies components", all(is_leaf(list, [left, 2, 2])) .and. is_leaf(some(2), 2))
  deallocate (spare)
  allocate (spare, source=tree[right])
  allocate (cloned, source=tree[right]%leaves)
  call check("source=", is_branch(spare, right) .and. lbound(cloned, 1) == 0 .and. is_leaf(cloned(right), right))
  allocate (late[*], source=spare, stat=stat)
  call check("source= of a coarray", stat == 0 .and. is_branch(late, right) .and. is_branch(late[left], me))
  any_branch = tree[right]
  allocate (twin, source=any_branch)
  any_branch%words(3) = "-"
  call check("polymorphic copies of arrays of strings", is_branch(twin, right) .and. any_branch%words(2)(1:1) == "w")
  text = tree[right]%one%name
  texts = tree[right]%words
  call check("strings of deferred length", text == repeat("x", right + 1) .and. len(text) == right + 1 &
    .and. len(texts) == right .and. lbound(texts, 1) == 2 .and. len(tree[left]%wide) == left &
    .and. tree[left]%words(2) // "!" == repeat("w", left) // "!" .and. tree[left]%one%name(2:) == repeat("x", left))
  extract = book[right]
  call check("a component with a defined assignment", extract%tally%copies == 1 .and. all(extract%entries == right))
  copy = chain[right]
  call check("a list", last_value(copy) == 100 * right)
  block
    type(node) :: lists(2)
    integer :: turn
    turn = 0
    allocate (lists(next_turn(turn))%next, source=copy)
    call check("a subscript of ALLOCATE is evaluated once", turn == 1 .and. last_value(lists(1)) == 100 * right)
  end block
  sync all
  ! Each node costs a round trip, so this list stays on its image.
  call lengthen(chain, 150000)
  copy = chain[me]
  call check("a list that is longer than the stack is deep", last_value(copy) == 150000)

  tree[right]%one%name = repeat("y", right + 1)
  late = tree[me]
  call check("a get into a coarray", is_leaf(late%pair(2), me))
  sync all
  call check("a put of deferred length", tree%one%name == repeat("y", me + 1))
  tree%one%name = tree%one%name // "z"
  tree%leaves = tree%leaves(me:1:-1)
  tree%pair(1) = row(3)
  tree%count = 5
  row = row(3:1:-1)
  call check("assignments within coarrays", len(tree%one%name) == me + 2 .and. is_leaf(tree%leaves(1), me) &
    .and. is_leaf(tree%pair(1), me + 2) .and. tree%count == 5 .and. is_leaf(row(3), me))

  grove = late
  deallocate (grove(1)%pair(2)%name)
  grove(2)%pair(2)%name = "renamed"
  call check("strings within arrays within a coarray", .not. allocated(grove(1)%pair(2)%name) &
    .and. grove(2)%pair(2)%name == "renamed" .and. .not. allocated(grove(2)%pair(1)%name))

  call grow(tree, me)
  call co_broadcast(tree, images, stat=stat)
  call check("a broadcast", stat == 0 .and. is_branch(tree, images))
  call co_broadcast(row(::2), 1)
  call co_broadcast(both%pair(1), 1)
  call check("broadcasts of sections", all(is_leaf(row, [3, me + 1, 1])) .and. is_leaf(both(1)%pair(1), images))
  if (me == 1) then
    allocate (carried%item, source=fruit(leaf=leaf_of(2), seeds=[1, 2, 3]))
    allocate (fruit :: carried%items(2))
    carried%items(2)%name = "second"
    allocate (carried%anything, source="a string")
  else
    allocate (carried%item, source=leaf_of(1))
  end if
  call co_broadcast(carried, 1)
  k = 0
  select type (item => carried%item)
  type is (fruit)
    k = sum(item%seeds)
  end select
  select type (anything => carried%anything)
  type is (character(*))
    text = anything
  end select
  call check("polymorphic components", k == 6 .and. carried%items(2)%name == "second" .and. text == "a string")
  allocate (fruit :: hamper%items(3))
  hamper%items%id = [1, 2, 3] * me
  sync all
  k = hamper[right]%items(3)%id
  call check("a polymorphic array component", k == 3 * right .and. all(hamper[left]%items(2:)%id == [2, 3] * left))
  sync all
end subroutine
