// The elementary functions, for the loops that Clang vectorises. -fveclib=MASSV has it call functions such as __expd2
// and __expf4. The scalar ones replace the C library's, so that a result does not depend on where in a loop it falls.
#include <math.h>
#include <stdbool.h>

#include "tables.h"

#pragma STDC FP_CONTRACT OFF

#define K _coarray_math
#define INLINE static inline __attribute__((always_inline))
#define RARE static __attribute__((noinline)) double
/** A program may have functions of its own under these names. */
#define PUBLIC __attribute__((weak))

#define PASTE(name, lanes) name##_##lanes
#define WITH_LANES(name, lanes) PASTE(name, lanes)
#define NAMED(name) WITH_LANES(name, LANES)
#define EACH_LANE _Pragma("unroll") for (int lane = 0; lane < LANES; lane++)
#define ABS __builtin_elementwise_abs
#define JOINED(low, high) __builtin_shufflevector(low, high, 0, 1, 2, 3)
/** Clang drops the addition of a negative zero, and not that of a positive one. */
#define NO_TAIL (-0.0)

/** That of the result. Every precision is worked out in doubles. */
enum precision { SINGLE, DOUBLE, EXTENDED };

RARE rare_exp(double x, double tail);
RARE rare_log(double x);
RARE rare_pow(double x, double y);
RARE rare_sin(double x, int quarters);

#define LANES 1
#include "lanes.h"

RARE exp_lane(double x, enum precision precision) { return exp_1(x, precision); }
RARE log_lane(double x, enum precision precision) { return log_1(x, precision); }
RARE pow_lane(double x, double y, enum precision precision) { return pow_1(x, y, precision); }
RARE sine_lane(double x, int quarters, enum precision precision) { return sine_1(x, quarters, precision); }

#define LANES 2
#include "lanes.h"
#define LANES 4
#include "lanes.h"

RARE rare_exp(double x, double tail) {
  if (!(fabs(x) < 750)) return x < 0 ? 0 : x + INFINITY;
  return scaled_exp_1((sum_1){x, tail}, x < 0 ? 512 : -512, DOUBLE) * (x < 0 ? 0x1p-512 : 0x1p512);
}

RARE rare_log(double x) {
  if (!(x > 0 && x < INFINITY)) return x == 0 ? -INFINITY : x < 0 ? NAN : x;
  sum_1 log = scaled_log_1(x * 0x1p52, -52, DOUBLE);
  return log.head + log.tail;
}

/** The special cases are those of C's Annex F. */
RARE rare_pow(double x, double y) {
  if (y == 0 || x == 1 || (x == -1 && isinf(y))) return 1;
  if (isnan(x) || isnan(y)) return x + y;
  double size = fabs(x), sign = signbit(x) && y == trunc(y) && y / 2 != trunc(y / 2) ? -1 : 1;
  if (size == 0 || isinf(size) || isinf(y)) return sign * ((size < 1) == (y < 0) ? INFINITY : 0);
  if (x < 0 && y != trunc(y)) return NAN;
  bool is_subnormal = size < 0x1p-1022;
  sum_1 exponent = exponent_of_pow_1(is_subnormal ? size * 0x1p52 : size, is_subnormal ? -52 : 0, y, DOUBLE);
  return sign * rare_exp(exponent.head, exponent.tail);
}

/** The C library's exact reduction of an angle. It returns the quarter turns, and leaves the rest in two parts. */
int __rem_pio2(double x, double rest[2]);

RARE rare_sin(double x, int quarters) {
  if (!isfinite(x)) return x - x;
  if (x == 0) return quarters == 0 ? x : 1;
  double rest[2];
  quarters += __rem_pio2(x, rest) & 3;
  return turned_sin_1((sum_1){rest[0], rest[1]}, quarters, DOUBLE);
}

typedef float floats __attribute__((ext_vector_type(4)));
#define WIDE(x) __builtin_convertvector(x, reals_4)
#define NARROW(x) __builtin_convertvector(x, floats)

#define DEFINE(name)                                                        \
  PUBLIC double name(double x) { return name##_1(x, DOUBLE); }            \
  PUBLIC float name##f(float x) { return name##_1(x, SINGLE); }   \
  pair __##name##d2(pair x) { return name##_2(x, DOUBLE); }                 \
  floats __##name##f4(floats x) { return NARROW(name##_4(WIDE(x), SINGLE)); }
DEFINE(exp) DEFINE(log) DEFINE(sin) DEFINE(cos)

PUBLIC void sincos(double x, double *sine, double *cosine) { *sine = sin_1(x, DOUBLE), *cosine = cos_1(x, DOUBLE); }
PUBLIC void sincosf(float x, float *sine, float *cosine) {
  *sine = sin_1(x, SINGLE), *cosine = cos_1(x, SINGLE);
}

PUBLIC double pow(double x, double y) { return pow_1(x, y, DOUBLE); }
PUBLIC float powf(float x, float y) { return pow_1(x, y, SINGLE); }
pair __powd2(pair x, pair y) { return pow_2(x, y, DOUBLE); }
floats __powf4(floats x, floats y) { return NARROW(pow_4(WIDE(x), WIDE(y), SINGLE)); }

// The other functions that Clang expects of the library go lane by lane.
#define BY_LANE(name)                                                                               \
  pair __##name##d2(pair v) { return (pair){name(v.x), name(v.y)}; }                                \
  floats __##name##f4(floats v) { return (floats){name##f(v.x), name##f(v.y), name##f(v.z), name##f(v.w)}; }
BY_LANE(cbrt) BY_LANE(exp2) BY_LANE(expm1) BY_LANE(log1p) BY_LANE(log10) BY_LANE(log2)
BY_LANE(tan) BY_LANE(asin) BY_LANE(acos) BY_LANE(atan)
BY_LANE(sinh) BY_LANE(cosh) BY_LANE(tanh) BY_LANE(asinh) BY_LANE(acosh) BY_LANE(atanh)

pair __atan2d2(pair a, pair b) { return (pair){atan2(a.x, b.x), atan2(a.y, b.y)}; }
floats __atan2f4(floats a, floats b) {
  return (floats){atan2f(a.x, b.x), atan2f(a.y, b.y), atan2f(a.z, b.z), atan2f(a.w, b.w)};
}

RARE rare_hypot(double x, double y) {
  if (isinf(x) || isinf(y)) return INFINITY;
  double scale = fabs(x) < 1 && fabs(y) < 1 ? 0x1p-600 : 0x1p600;
  x /= scale, y /= scale;
  return scale * sqrt(x * x + y * y);
}

/** It is within 1.25 of the last place. The C library's is within 1, and takes three times as long. */
PUBLIC double hypot(double x, double y) {
  double squares = x * x + y * y;
  return __builtin_expect(squares > 0x1p-900 && squares < INFINITY, true) ? sqrt(squares) : rare_hypot(x, y);
}

PUBLIC float hypotf(float x, float y) { return hypot(x, y); }
