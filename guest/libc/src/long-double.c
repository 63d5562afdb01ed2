// The functions of 128-bit reals that wasi-libc works out in doubles: C's long double, and Fortran's real(16).
#include "internal.h"

#include <complex.h>
#include <math.h>

typedef long double quad;

#define PI 3.141592653589793238462643383279502884L
#define LOG10_E 0.434294481903251827651128918916605082L
/** Its product with any exponent is exact. */
#define LN2_HEAD 0xb17217f7d1cf79abc9e3b398p-96L
#define LN2_TAIL 1.94704509238074995158795957333327380e-31L
#define LN2 (LN2_HEAD + LN2_TAIL)
/** Beyond this, exp(-x) vanishes beside exp(x). */
enum { LARGE = 50 };

/** A number with more bits than a quad has. */
struct sum { quad head, tail; };

static struct sum add(quad a, quad b) {
  quad head = a + b, of_b = head - a;
  return (struct sum){head, a - (head - of_b) + (b - of_b)};
}

static quad top_half(quad x) {
  quad scaled = x * (0x1p57L + 1);
  return scaled - (scaled - x);
}

/** Dekker's exact product. */
static struct sum multiply(quad a, quad b) {
  quad x = top_half(a), y = top_half(b);
  return (struct sum){a * b, x * y - a * b + x * (b - y) + (a - x) * y + (a - x) * (b - y)};
}

/** For |x| up to ln(2) / 2. */
static quad small_expm1(quad x) {
  quad series = 0;
  for (int n = 25; n > 1; n--) series = x / n * (1 + series);
  return x + x * series;
}

static quad exp_of_sum(struct sum x) {
  if (!(fabsl(x.head) < 12000)) return x.head < 0 ? 0 : x.head + INFINITY;
  int twos = lrint(x.head / LN2);
  return scalbnl(1 + small_expm1(x.head - twos * LN2_HEAD + (x.tail - twos * LN2_TAIL)), twos);
}

/** For a positive, finite x. The logarithm of its fraction f is 2 atanh((f - 1) / (f + 1)). */
static struct sum log_as_sum(quad x) {
  int twos;
  quad fraction = frexpl(x, &twos), series = 0;
  if (fraction < M_SQRT1_2) fraction *= 2, twos--;
  struct sum divisor = add(fraction, 1);
  quad s = (fraction - 1) / divisor.head;
  struct sum back = multiply(s, divisor.head), first = add(twos * LN2_HEAD, 2 * s);
  quad s_tail = (fraction - 1 - back.head - back.tail - s * divisor.tail) / divisor.head;
  for (int n = 47; n > 1; n -= 2) series = s * s * (1.0L / n + series);
  return add(first.head, first.tail + twos * LN2_TAIL + 2 * (s_tail + s * series));
}

static int is_ordinary(quad x) { return x > 0 && x < INFINITY; }

WEAK quad expl(quad x) { return exp_of_sum((struct sum){x}); }
WEAK quad exp2l(quad x) { return powl(2, x); }
WEAK quad expm1l(quad x) { return x == 0 ? x : fabsl(x) < LN2 / 2 ? small_expm1(x) : expl(x) - 1; }
WEAK quad logl(quad x) { return is_ordinary(x) ? log_as_sum(x).head : x == 0 ? -INFINITY : x < 0 ? NAN : x; }

/** Of a power of the base, a logarithm is exact. */
static quad log_in_base(quad base, quad x, quad found) { return powl(base, rintl(found)) == x ? rintl(found) : found; }
WEAK quad log2l(quad x) { return log_in_base(2, x, logl(x) / LN2); }
WEAK quad log10l(quad x) { return log_in_base(10, x, logl(x) * LOG10_E); }

WEAK quad log1pl(quad x) {
  struct sum whole = add(1, x);
  return whole.head == 1 ? x : logl(whole.head) + (is_ordinary(whole.head) ? whole.tail / whole.head : 0);
}

WEAK quad powl(quad x, quad y) {
  int is_whole = y == truncl(y);
  quad size = fabsl(x), sign = signbit(x) && is_whole && y / 2 != truncl(y / 2) ? -1 : 1;
  if (y == 0 || x == 1) return 1;
  if (isnan(x) || isnan(y) || (x < 0 && !isinf(x) && !is_whole)) return NAN;
  if (size == 1) return sign;
  if (!is_ordinary(size) || fabsl(y) > 0x1p200L) return sign * ((size < 1) == (y < 0) ? INFINITY : 0);
  // A power such as 10^30 must come out exact.
  if (is_whole && fabsl(y) <= 64 && x == (float)x) return __builtin_powil(x, y);
  struct sum log = log_as_sum(size), exponent = multiply(y, log.head);
  exponent.tail += y * log.tail;
  return sign * exp_of_sum(exponent);
}

/** exp(x) / 2, which overflows later than exp(x). */
static quad half_exp(quad x) { return exp_of_sum((struct sum){x - LN2_HEAD, -LN2_TAIL}); }

WEAK quad coshl(quad x) { return fabsl(x) > LARGE ? half_exp(fabsl(x)) : (expl(x) + 1 / expl(x)) / 2; }

WEAK quad sinhl(quad x) {
  quad grown = expm1l(fabsl(x));
  return copysignl(fabsl(x) > LARGE ? half_exp(fabsl(x)) : (grown + grown / (grown + 1)) / 2, x);
}

WEAK quad tanhl(quad x) {
  quad grown = expm1l(2 * fabsl(x));
  return copysignl(fabsl(x) > LARGE ? 1 : grown / (grown + 2), x);
}

WEAK quad asinhl(quad x) {
  quad size = fabsl(x);
  return copysignl(size > 0x1p60L ? logl(size) + LN2 : log1pl(size + x * x / (1 + sqrtl(1 + x * x))), x);
}

WEAK quad acoshl(quad x) {
  return x < 1 ? NAN : x > 0x1p60L ? logl(x) + LN2 : log1pl(x - 1 + sqrtl((x - 1) * (x + 1)));
}
WEAK quad atanhl(quad x) { return copysignl(log1pl(2 * fabsl(x) / (1 - fabsl(x))) / 2, x); }

/** exp(-x^2) / sqrt(pi) */
static quad bell(quad x) {
  struct sum square = multiply(x, -x);
  return exp_of_sum(square) / sqrtl(PI);
}

/** For |x| below 1, by a series whose terms have one sign. */
static quad small_erf(quad x) {
  quad series = 1;
  for (int n = 63; n > 1; n -= 2) series = 1 + 2 * x * x / n * series;
  return 2 * x * series * bell(x);
}

/** For x from 1 on, by Laplace's continued fraction. */
static quad large_erfc(quad x) {
  if (!(x < 110)) return isnan(x) ? x : 0;
  quad fraction = x;
  for (int n = 40 + 900 / (double)(x * x); n > 0; n--) fraction = x + n / (2 * fraction);
  return bell(x) / fraction;
}

WEAK quad erfl(quad x) { return fabsl(x) < 1 ? small_erf(x) : copysignl(1 - large_erfc(fabsl(x)), x); }
WEAK quad erfcl(quad x) { return x >= 1 ? large_erfc(x) : 1 - erfl(x); }

/** Stirling's series has all the bits from here on. */
enum { STIRLING = 32 };

/** What log(gamma(x)) exceeds (x - 1/2) log(x) - x + log(2 pi) / 2 by. The coefficients are B(2n) / (2n (2n - 1)). */
static quad stirling(quad x) {
  static const quad coefficients[] = {
      1.0L / 12,         -1.0L / 360,           1.0L / 1260,     -1.0L / 1680,
      1.0L / 1188,       -691.0L / 360360,      1.0L / 156,      -3617.0L / 122400,
      43867.0L / 244188, -174611.0L / 125400,   77683.0L / 5796, -236364091.0L / 1506960,
      657931.0L / 300,   -3392780147.0L / 93960};
  quad series = 0;
  for (int n = sizeof coefficients / sizeof *coefficients; n-- > 0;) series = coefficients[n] + series / (x * x);
  return series / x;
}

/** gamma(x) gamma(-x) */
static quad reflection(quad x) {
  quad whole = rintl(x);
  return (whole / 2 == truncl(whole / 2) ? -PI : PI) / (x * sinl(PI * (x - whole)));
}

WEAK quad tgammal(quad x) {
  if (x == 0 || !(x < 1756)) return x == 0 ? 1 / x : x + INFINITY;
  if (x < 0 && x == truncl(x)) return NAN;
  if (x < -STIRLING) return reflection(x) / tgammal(-x);
  quad product = 1;
  if (x == truncl(x) && x <= STIRLING) {
    while (x > 1) product *= --x;
    return product;
  }
  int steps = 0;
  for (; x + steps < STIRLING; steps++) product *= x + steps;
  struct sum far = add(x, steps);
  quad root = powl(far.head, far.head / 2 - 0.25L), rest = stirling(far.head) + far.tail * logl(far.head);
  return root * exp_of_sum((struct sum){-far.head, rest}) * sqrtl(2 * PI) / product * root;
}

WEAK quad lgammal(quad x) {
  signgam = x < 0 && fmodl(floorl(x), 2) != 0 ? -1 : 1;
  if (isinf(x) || (x <= 0 && x == truncl(x))) return INFINITY;
  quad size = fabsl(x);
  if (size < STIRLING) return logl(fabsl(tgammal(x)));
  quad positive = (size - 0.5L) * (logl(size) - 1) + (logl(2 * PI) - 1) / 2 + stirling(size);
  return x > 0 ? positive : logl(fabsl(reflection(x))) - positive;
}

typedef _Complex long double complex_quad;

/** A zero stays one, even if the other factor is infinite. */
static quad times(quad large, quad wave) {
  return wave == 0 && isinf(large) ? copysignl(1, large) * wave : large * wave;
}

static complex_quad turned(quad real, quad imaginary, complex_quad z) {
  return CMPLXL(times(real, cosl(cimagl(z))), times(imaginary, sinl(cimagl(z))));
}

WEAK complex_quad cexpl(complex_quad z) { return turned(expl(creall(z)), expl(creall(z)), z); }
WEAK complex_quad csinhl(complex_quad z) { return turned(sinhl(creall(z)), coshl(creall(z)), z); }
WEAK complex_quad ccoshl(complex_quad z) { return turned(coshl(creall(z)), sinhl(creall(z)), z); }

WEAK complex_quad ctanhl(complex_quad z) {
  quad x = creall(z), y = cimagl(z);
  if (fabsl(x) > LARGE) return CMPLXL(copysignl(1, x), 2 * sinl(2 * y) * expl(-2 * fabsl(x)));
  quad sinh = sinhl(x), cos = cosl(y), divisor = sinh * sinh + cos * cos;
  return CMPLXL(sinh * coshl(x) / divisor, sinl(y) * cos / divisor);
}

WEAK complex_quad csqrtl(complex_quad z) {
  quad x = creall(z), y = cimagl(z);
  if (isinf(y) || (x == 0 && y == 0)) return CMPLXL(fabsl(y), y);
  quad scale = fmaxl(fabsl(x), fabsl(y)) > 1 ? 0.5L : 0x1p60L, square = scale * scale;
  quad larger = sqrtl((fabsl(x * square) + hypotl(x * square, y * square)) / 2) / scale, smaller = y / (2 * larger);
  return x < 0 ? CMPLXL(fabsl(smaller), copysignl(larger, y)) : CMPLXL(larger, smaller);
}
