! Ordinary Fortran, whose output must be that of the native program.
module shapes
  implicit none
  type, abstract :: shape
  contains
    procedure(measure), deferred :: area
  end type
  type, extends(shape) :: square
    real :: side = 1
    character(:), allocatable :: label
  contains
    procedure :: area => square_area
    final :: farewell
  end type
  abstract interface
    real function measure(this)
      import :: shape
      class(shape), intent(in) :: this
    end function
  end interface
  type record
    integer(1) :: tag = 3
    real(8) :: weights(2) = [1.5d0, -2d0]
    integer, pointer :: link => null()
    character(3) :: name = 'a"?'
  end type
  integer, target, save :: anchor(3) = [10, 20, 30]
  type(record), save :: table(2) = [record(), record(7, 0d0, null(), "x\y")]
  integer, pointer, save :: second => anchor(2)

contains

  real function square_area(this)
    class(square), intent(in) :: this
    square_area = this%side**2
  end function

  subroutine farewell(this)
    type(square), intent(inout) :: this
    if (allocated(this%label)) print *, "finalised ", this%label
  end subroutine
end module

program language
  use, intrinsic :: ieee_arithmetic
  use shapes
  implicit none
  intrinsic :: sqrt
  integer :: seven

  seven = 7 + command_argument_count()
  call objects()
  call numbers()
  call arrays()
  call text()
  call ieee()
  print *, apply(sqrt, 2.25), man_or_boy(10, one, minus_one, minus_one, one, zero)
  print *, table(1)%tag, table(1)%weights, table%name, second

contains

  subroutine objects()
    class(shape), allocatable :: a
    class(*), allocatable :: anything, copy
    allocate (square :: a)
    select type (a)
    type is (square)
      a%side = seven; a%label = "seven"
    end select
    print *, a%area()
    deallocate (a)
    allocate (anything, source=repeat("ab", seven - 5))
    allocate (copy, source=anything)
    select type (copy)
    type is (character(*))
      print *, len(copy)
    end select
  end subroutine

  subroutine numbers()
    integer(16) :: wide
    complex(8) :: z
    wide = int(seven, 16)**40; z = cmplx(seven, -2, 8)
    print *, wide, wide / 1000, mod(wide, 2_16**70 + seven), mod(-seven, 3), modulo(-seven, 3)
    print *, ishftc(seven, 30), ishft(seven, seven + 25)
    print *, popcnt(wide), leadz(seven), trailz(wide * 8), nint(-seven / 2.0), floor(-seven / 2d0), int(seven * 20, 2)
    print *, 1 / real(seven, 16), z * z, z**3, seven**(-2), 1.5**seven
    print "(6f12.7)", abs(z), exp(z) / 1000, gamma(seven / 2d0), bessel_j1(real(seven)), erfc_scaled(1d0 * seven)
    select case (seven)
    case (:3); print *, "low"
    case (4:8, 100); print *, "middle"
    case default; print *, "high"
    end select
  end subroutine

  subroutine arrays()
    real(8) :: m(seven - 4, seven - 4)
    integer :: k
    m = reshape([(real(mod(k * seven, 11), 8), k = 1, size(m))], [3, 3])
    print *, matmul(m, transpose(m)), maxloc(m), sum(m, dim=2), pack(m, m > 5), cshift(m(:, 1), 1), findloc(m, 3d0)
    where (m > 4) m = -m
    print *, minval(m, dim=1), count(m < 0), spread(m(1, 1), 1, 2)
  end subroutine

  subroutine text()
    character(:), allocatable :: line
    character(5, kind=4) :: wide
    line = "  coarray" // repeat("!", seven - 5); wide = line(3:)
    print *, trim(adjustl(line)), index(line, "r", back=.true.), max(line, "d", "b"), len_trim(wide), verify(line, " c")
  end subroutine

  subroutine ieee()
    real(8) :: nan, infinity
    type(ieee_round_type) :: mode
    nan = ieee_value(nan, ieee_quiet_nan); infinity = ieee_value(infinity, ieee_negative_inf)
    call ieee_get_rounding_mode(mode)
    print *, nan, infinity, ieee_is_nan(nan), nan < 1, ieee_is_finite(infinity), ieee_unordered(nan, 1d0)
    print *, ieee_class(tiny(1.0) / seven) == ieee_positive_denormal, mode == ieee_nearest
    print *, ieee_next_after(1.0 * seven, 8.0), ieee_copy_sign(2d0, infinity), ieee_rint(seven / 2.0), ieee_logb(1d0 * seven)
  end subroutine

  real function apply(f, x)
    real, external :: f
    real, intent(in) :: x
    apply = f(x)
  end function

  integer function one(); one = 1; end function
  integer function zero(); zero = 0; end function
  integer function minus_one(); minus_one = -1; end function

  integer function man_or_boy(k, x1, x2, x3, x4, x5)
    integer, intent(in) :: k
    integer, external :: x1, x2, x3, x4, x5, knuth
    man_or_boy = knuth(k, x1, x2, x3, x4, x5)
  end function
end program

! Knuth's test: many calls of one host pass its internal procedure at once, each with its own frame.
recursive integer function knuth(start, x1, x2, x3, x4, x5) result(a)
  implicit none
  integer, intent(in) :: start
  integer, external :: x1, x2, x3, x4, x5
  integer :: k
  k = start
  if (k > 0) then
    a = b()
  else
    a = x4()
    a = a + x5()
  end if

contains

  recursive integer function b() result(value)
    k = k - 1
    value = knuth(k, b, x1, x2, x3, x4)
  end function
end function
