! Coindexed scalars, sections, vector subscripts and conversions.
subroutine test_access()
  use checks
  implicit none
  save
  call scalars()
  call sections()
  call vectors()
  call conversions()
  call strings()
  call dummies()
  call cobounds()

contains

  subroutine scalars()
    type pair
      integer :: key
      real(8) :: value
    end type
    integer, save :: i[*] = 7
    complex, save :: z(1)[*]
    type(pair), save :: p[*]
    type(pair) :: q
    call check("initial values", i[right] == 7)
    sync all
    i[right] = me; z(1)[right] = cmplx(me, -me); p[right] = pair(me, 0.5d0)
    sync all
    q = p[right]
    call check("scalars", i == left .and. z(1)[right] == cmplx(me, -me) .and. q%key == me .and. p[right]%value == 0.5d0)
  end subroutine

  subroutine sections()
    integer, allocatable :: a(:, :, :)[:], b(:)[:], got(:, :)
    integer :: model(0:3, 5, -1:1), k
    model = reshape([(k, k = 1, 60)], shape(model))
    allocate (a(0:3, 5, -1:1)[*], b(10)[*])
    a = model + 100 * me; b = [(k, k = 1, 10)]
    sync all
    call check("whole arrays", all(a(:, :, :)[right] == model + 100 * right))
    call check("strides", all(a(3:0:-2, 2::3, 0)[right] == model(3:0:-2, 2::3, 0) + 100 * right))
    got = a(1, :, :)[right]
    call check("allocation on assignment", all(shape(got) == [5, 3]) .and. all(got == model(1, :, :) + 100 * right))
    got = a(2:1, :, 0)[right]
    call check("empty sections", all(shape(got) == [0, 5]))
    sync all
    a(::3, :, 1)[right] = -me
    b(2:10)[right] = b(1:9)[right]
    sync all
    call check("a scalar fills a section", all(a(::3, :, 1) == -left) .and. all(a(1:2, :, 1) > 0))
    call check("overlap", all(b == [1, (k, k = 1, 9)]))
    sync all
    b(9:1:-2)[right] = a(1, :, -1)[left]
    sync all
    call check("between two other images", all(b(9:1:-2) == model(1, :, -1) + 100 * (modulo(me - 3, images) + 1)))
  end subroutine

  subroutine vectors()
    integer, save :: a(2:7, 4)[*]
    integer :: model(2:7, 4), got(3, 2), none(0), k
    integer(8) :: rows(3) = [7, 2, 4]
    integer(1) :: columns(2) = [4_1, 1_1]
    model = reshape([(k, k = 1, 24)], shape(model))
    a = model * me
    sync all
    got = a(rows, columns)[right]
    call check("gather", all(got == model(rows, columns) * right))
    got = a(rows, 1:3:2)[right]
    call check("gather with a triplet", all(got == model(rows, 1:3:2) * right))
    sync all
    a(rows, 2)[right] = [-1, -2, -3]
    a(3, columns)[right] = 0
    a(none, 1)[right] = none
    sync all
    model = model * me; model(rows, 2) = [-1, -2, -3]; model(3, columns) = 0
    call check("scatter", all(a == model))
  end subroutine

  subroutine conversions()
    integer(1), save :: tiny(3)[*]
    integer(16), save :: wide(3)[*]
    real(4), save :: single(3)[*]
    real(16), save :: quad(3)[*]
    complex(8), save :: z(3)[*]
    logical(1), save :: flags(2)[*]
    integer(8) :: whole(3)
    logical(8) :: truths(2) = [.true., .false.]
    real(8) :: x(3) = [1.75d0, -2.5d0, 1d-1]
    tiny(:)[right] = x; wide(:)[right] = x * 2d0**100; single(3:1:-1)[right] = x; quad(:)[right] = x
    z(:)[right] = [1, 2, 3]; z(2)[right] = (1.5, -1.0); flags(:)[right] = truths
    sync all
    whole = z(:)[left]
    call check("to integers", all(tiny == [1, -2, 0]) .and. wide(2) == -5 * 2_16**99 .and. all(whole == [1, 1, 3]))
    call check("to reals", all(single(3:1:-1) == real(x)) .and. all(quad == x))
    call check("to complex", all(z == [(1d0, 0d0), (1.5d0, -1d0), (3d0, 0d0)]))
    call check("to logicals", logical(flags(1) .and. .not. flags(2), 4))
  end subroutine

  subroutine strings()
    character(5), save :: words(3)[*]
    character(4, kind=4), save :: wide[*]
    character(8) :: long
    character(0) :: empty
    words(1)[right] = "ab"; words(2)[right] = "abcdefgh"; words(3)[right] = empty; wide[right] = "xy"
    sync all
    long = words(2)[left]
    call check("strings", all(words == ["ab   ", "abcde", "     "]) .and. long == "abcde" .and. wide == 4_"xy")
  end subroutine

  subroutine dummies()
    integer, save :: a(10)[*]
    integer :: k
    a = [(k + 10 * me, k = 1, 10)]
    sync all
    call explicit_shape(a(4:6))
    call assumed_shape(a(2::3))
    sync all
  end subroutine

  subroutine explicit_shape(part)
    integer :: part(3)[*]
    integer, allocatable :: got(:)
    got = part(:)[right]
    call check("an explicit-shape dummy", part(2)[right] == 5 + 10 * right .and. all(got == [4, 5, 6] + 10 * right))
  end subroutine

  subroutine assumed_shape(part)
    integer :: part(:)[*]
    call check("an assumed-shape dummy", all(part(:)[right] == [2, 5, 8] + 10 * right))
  end subroutine

  subroutine cobounds()
    integer, allocatable :: grid[:, :]
    integer :: at(2)
    allocate (grid[0:1, -1:*])
    grid = me
    sync all
    at = this_image(grid)
    call check("cobounds", image_index(grid, at) == me .and. grid[at(1), at(2)] == me .and. grid[0, -1] == 1)
  end subroutine
end subroutine
