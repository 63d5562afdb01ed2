! The mathematical intrinsics at seeded and at special arguments. The native program writes its results, and this one
! reads them and prints those that it misses by more than the stated number of last places. The reference for kinds 4
! and 8 is of kind 16.
program functions
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: n = 1001, few = 61
  integer(8) :: seed = 1
#ifdef REFERENCE
  logical, parameter :: writes = .true.
#else
  logical, parameter :: writes = .false.
#endif
  real(8) :: x(n), y(n), got(n), inf, special(19)
  real(4) :: x4(n), y4(n), got4(n)
  real(16) :: q(few), p(few)
  complex(16) :: z(few)
  integer :: k, i, j, round
  real(8), volatile :: one, other

  open (1, file="functions.bin", access="stream")
  inf = ieee_value(inf, ieee_positive_inf)
  special = [0d0, -0d0, 1d0, -1d0, 2d0, -3d0, 0.5d0, 10d0, inf, -inf, ieee_value(inf, ieee_quiet_nan), 1d-310, 1d300, &
             -720d0, 709.5d0, 4 * atan(1d0), 2 * atan(1d0), 1d22, 1 + epsilon(1d0)]

! In a loop that Clang vectorises, and one by one.
#define REALS(name, f) \
  got = f(x, y); call judge(name, real(got, 16), f(real(x, 16), real(y, 16)), 8, 0.6); \
  do k = 1, n; one = x(k); other = y(k); call same(name, got(k), f(one, other)); end do; \
  got4 = f(x4, y4); call judge(name, real(got4, 16), f(real(x4, 16), real(y4, 16)), 4, 0.51); \
  do k = 1, n; one = x4(k); other = y4(k); call same(name, dble(got4(k)), dble(f(real(one), real(other)))); end do
#define EXP(a, b) exp(a)
#define LOG(a, b) log(a)
#define SIN(a, b) sin(a)
#define COS(a, b) cos(a)
#define POW(a, b) (a) ** (b)
  do round = 1, 6
    do k = 1, n
      select case (round)
      case (1); x(k) = special(1 + mod(k, 19)); y(k) = special(1 + mod(k / 19, 19))
      case (2); x(k) = 4 * uniform(); y(k) = 20 * uniform() - 10
      case (3); x(k) = 1 + scale(uniform() - 0.5d0, -mod(k, 12)); y(k) = scale(uniform() - 0.5d0, 10 + mod(k, 12))
      case (4); x(k) = 1400 * uniform() - 700; y(k) = mod(k, 40) - 20
      case (5); x(k) = scale(uniform(), mod(k, 100) - 60); y(k) = uniform()
      case (6); x(k) = (k * 211) * atan(1d0); y(k) = 50 * uniform()
      end select
    end do
    x4 = real(x); y4 = real(y)
    REALS("exp", EXP)
    REALS("log", LOG)
    REALS("sin", SIN)
    REALS("cos", COS)
    REALS("pow", POW)
    call judge("hypot", real(hypot(x, y), 16), hypot(real(x, 16), real(y, 16)), 8, 1.25)
    call judge("abs", real(abs(cmplx(x, x / 3, 8)), 16), abs(cmplx(x, x / 3, 16)), 8, 1.25)
    call judge("abs", real(abs(cmplx(x4, y4)), 16), abs(cmplx(x4, y4, 16)), 4, 0.51)
    call judge("complex exp", real(aimag(exp(cmplx(x, 2.5d0, 8))), 16), aimag(exp(cmplx(x, 2.5d0, 16))), 8, 3.0)
    call judge("complex exp", real(real(exp(cmplx(x4, 2.5))), 16), real(exp(cmplx(x4, 2.5, 16))), 4, 3.0)
  end do

! The parts of z are doubles, so that the kinds share a reference.
#define QUADS(name, f) call judge(name, f, f, 16, 40.0)
#define COMPLEXES(name, f) \
  call judge_complex(name, f(z), f(z), 16); call judge_complex(name, cmplx(f(cmplx(z, kind=8)), kind=16), f(z), 8)
  do round = 1, 4
    do k = 1, few
      select case (round)
      case (1); q(k) = special(1 + mod(k, 19)); p(k) = special(1 + mod(7 * k, 17))
      case (2); q(k) = 6 * uniform() / 3.0_16 - 1; p(k) = 9 * uniform()
      case (3); q(k) = 200 * uniform() / 3.0_16 - 25; p(k) = mod(k, 30) - 10
      case (4); q(k) = scale(uniform() / 3.0_16, 2 * k - 100); p(k) = uniform()
      end select
      i = merge(0, mod(k * 7, 140) - 70, round < 3); j = merge(i, mod(k * 11, 9) - 4, round < 4)
      z(k) = cmplx(scale(4 * uniform() - 2, i), scale(4 * uniform() - 2, j), 16)
      if (round == 1) z(k) = cmplx(mod(k, 9) / 2d0 - 1.9d0, special(1 + mod(k, 2)), 16)
    end do
    QUADS("exp", exp(q)); QUADS("exp", exp(200 * q)); QUADS("log", log(q)); QUADS("log10", log10(q))
    QUADS("pow", q**p); QUADS("sqrt", sqrt(q))
    QUADS("sinh", sinh(q)); QUADS("cosh", cosh(q)); QUADS("tanh", tanh(q))
    QUADS("asinh", asinh(q)); QUADS("acosh", acosh(q)); QUADS("atanh", atanh(q))
    QUADS("erf", erf(q)); QUADS("erfc", erfc(q)); QUADS("gamma", gamma(q)); QUADS("log_gamma", 1 + log_gamma(q))
    COMPLEXES("complex log", log); COMPLEXES("complex sqrt", sqrt)
    COMPLEXES("complex asin", asin); COMPLEXES("complex acos", acos); COMPLEXES("complex atan", atan)
    COMPLEXES("complex asinh", asinh); COMPLEXES("complex acosh", acosh); COMPLEXES("complex atanh", atanh)
    if (round > 2) cycle
    COMPLEXES("complex exp", exp); COMPLEXES("complex sin", sin); COMPLEXES("complex cos", cos)
    COMPLEXES("complex tan", tan); COMPLEXES("complex sinh", sinh); COMPLEXES("complex tanh", tanh)
  end do
  one = 10
  print "(*(l1))", real(one, 16)**real(3 * one, 16) == 1e30_16, log10(real(one, 16)**20) == 20, &
    gamma(real(one, 16)) == 362880, one**(one + 5) == 1d15

contains

  real(8) function uniform()
    integer :: half
    uniform = 0
    do half = 1, 2
      seed = mod(seed * 48271, 2147483647_8)
      uniform = (uniform + seed) / 2147483647
    end do
  end function

  subroutine same(name, a, b)
    character(*) :: name
    real(8) :: a, b
    if (.not. writes .and. a /= b .and. (a == a .or. b == b)) print *, name, " differs within a loop: ", a, b
  end subroutine

  subroutine judge(name, found, reference, kind, places)
    character(*) :: name
    real(16) :: found(:), reference(:), right(size(found)), rounded, place
    integer :: kind, k
    real :: places
    if (writes) then
      write (1) reference
      return
    end if
    read (1) right
    do k = 1, size(found)
      rounded = merge(right(k), merge(real(real(right(k), 8), 16), real(real(right(k), 4), 16), kind == 8), kind == 16)
      if (found(k) == rounded .and. sign(1.0_16, found(k)) == sign(1.0_16, rounded)) cycle
      if (found(k) /= found(k) .and. rounded /= rounded) cycle
      place = scale(1.0_16, exponent(right(k)) - merge(113, merge(53, 24, kind == 8), kind == 16))
      ! A subnormal double is rounded twice.
      if (kind == 8) place = max(place, scale(1.0_16, -1073))
      if (kind == 4) place = max(place, scale(1.0_16, -149))
      if (rounded /= 0 .and. abs(found(k) - right(k)) <= places * place) cycle
      print *, name, kind, round, k, found(k), right(k)
    end do
  end subroutine

  subroutine judge_complex(name, found, reference, kind)
    character(*) :: name
    complex(16) :: found(:), reference(:)
    integer :: kind
    call judge(name, real(found), real(reference), kind, 40.0)
    call judge(name, aimag(found), aimag(reference), kind, 40.0)
  end subroutine
end program
