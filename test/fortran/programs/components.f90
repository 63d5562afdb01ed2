! Allocatable and pointer components of coarrays, which differ in size from image to image.
subroutine test_components()
  use checks
  implicit none
  save
  type leaf
    real, allocatable :: values(:)
  end type
  type tree
    integer :: fixed(2, 3)
    integer, allocatable :: list(:), one, grid(:, :)
    integer, pointer :: view(:) => null()
    type(leaf), allocatable :: leaves(:)
  end type
  type(tree) :: t[*]
  type(leaf), allocatable :: row(:)[:], longer(:)[:]
  integer, target :: storage(9)
  integer, allocatable :: got(:)
  real(8), allocatable :: doubles(:)
  integer :: k

  storage = [(k * me, k = 1, 9)]
  t%fixed = reshape(storage(:6), [2, 3])
  t%list = storage(:me + 2)
  t%view => storage(9:1:-2)
  allocate (t%grid(-1:1, 2), t%leaves(2))
  if (me == 1) allocate (t%one, source=42)
  t%grid = 0
  t%leaves(2)%values = [(real(k), k = 1, me)]
  sync all

  got = t[right]%list
  call check("a whole component", size(got) == right + 2 .and. all(got == [(k * right, k = 1, right + 2)]))
  got = t[right]%list([3, 1])
  call check("a vector subscript", all(got == [3, 1] * right))
  call check("a static component", all(t[right]%fixed(2, 2:) == [4, 6] * right))
  call check("a pointer to a section", all(t[right]%view(2:4) == [7, 5, 3] * right))
  call check("a scalar", t[1]%one == 42)
  call check("allocated", (allocated(t[right]%one) .eqv. right == 1) .and. .not. allocated(t[right]%leaves(1)%values))
  doubles = t[right]%leaves(2)%values
  call check("nested, with a conversion", size(doubles) == right .and. doubles(right) == right)
  sync all

  t[right]%grid(0:, 2) = [me, -me]
  t[right]%view(1) = -1
  t[right]%grid(-1, :) = t[left]%list(1:2)
  sync all
  call check("puts", all(t%grid(0:, 2) == [left, -left]) .and. storage(9) == -1)
  call check("between components", all(t%grid(-1, :) == [1, 2] * (modulo(me - 3, images) + 1)))

  deallocate (t%leaves(2)%values)
  t%leaves(2)%values = t[right]%list
  call check("a component allocated by a get", size(t%leaves(2)%values) == right + 2)
  sync all

  got = [5, 6]
  call move_alloc(got, t%list)
  sync all
  call check("a moved component", all(t[right]%list == [5, 6]))
  sync all
  deallocate (t%list)
  call fill(t%list)
  deallocate (t%list)

  allocate (longer(3:4)[*])
  longer(4)%values = [real(me)]
  call move_alloc(longer, row)
  allocate (longer(10)[*])
  call check("a moved coarray", row(4)[right]%values(1) == right)
  sync all
  deallocate (row, longer)

contains

  subroutine fill(list)
    integer, allocatable :: list(:)
    allocate (list(100), source=0)
  end subroutine
end subroutine
