// The tables and constants of lanes.h. Clang works them out from their series, in 128-bit reals, as it compiles.
#pragma once

enum { TABLE_BITS = 7, TABLE_SIZE = 1 << TABLE_BITS };

#define LN2 0.693147180559945309417232121458176568L
#define PI 3.141592653589793238462643383279502884L

#define ROWS_4(ROW, k) ROW((k)), ROW((k + 1)), ROW((k + 2)), ROW((k + 3))
#define ROWS_16(ROW, k) ROWS_4(ROW, k), ROWS_4(ROW, k + 4), ROWS_4(ROW, k + 8), ROWS_4(ROW, k + 12)
#define ROWS_64(ROW, k) ROWS_16(ROW, k), ROWS_16(ROW, k + 16), ROWS_16(ROW, k + 32), ROWS_16(ROW, k + 48)
#define ROWS(ROW) {ROWS_64(ROW, 0), ROWS_64(ROW, 64)}

/** 1 + x * RATIO(1) * (1 + x * RATIO(2) * (…)), to 20 terms. */
#define TERMS_4(x, RATIO, n, rest) \
  (1 + x * RATIO((n)) * (1 + x * RATIO((n + 1)) * (1 + x * RATIO((n + 2)) * (1 + x * RATIO((n + 3)) * rest))))
#define SERIES(x, R) TERMS_4(x, R, 1, TERMS_4(x, R, 5, TERMS_4(x, R, 9, TERMS_4(x, R, 13, TERMS_4(x, R, 17, 1)))))
#define EXP_RATIO(n) (1.0L / n)
#define SIN_RATIO(n) (-1.0L / (2 * n * (2 * n + 1)))
#define ATANH_RATIO(n) ((2.0L * n - 1) / (2 * n + 1))
#define ODD_SERIES(x, RATIO) (x * SERIES(x * x, RATIO))

/** The multiple of `unit` that is nearest `x`. */
#define ROUND_TO(x, unit) ((x) + 0x1.8p112L * unit - 0x1.8p112L * unit)

/** A pair is what one load fetches. */
typedef double pair __attribute__((ext_vector_type(2)));

/** 2^(j / 128), and the part of it that a double loses, as a fraction. */
#define POWER(j) SERIES((j * LN2 / TABLE_SIZE), EXP_RATIO)
#define POWER_ROW(j) {POWER(j), POWER(j) / (double)POWER(j) - 1}
static const pair powers[TABLE_SIZE] = ROWS(POWER_ROW);

// The bits of the doubles from 0.707 to 1.414 are cut into 128 even intervals, of which one has 1 in its middle.
enum { INTERVAL_OF_ONE = 75 };
#define MIDDLE(j) (1 + (j - INTERVAL_OF_ONE) / (j < INTERVAL_OF_ONE ? 256.0L : 128.0L))
/** It has so few bits that its product with any double of the interval, less 1, is a double. */
#define INVERSE(j) ROUND_TO(1 / MIDDLE(j), (j < INTERVAL_OF_ONE ? 0x1p-7L : 0x1p-8L))
static const double inverses[TABLE_SIZE] = ROWS(INVERSE);
/** Minus the logarithm of the inverse, in two parts. A multiple of `ln2[0]` adds to the first exactly. */
#define LOGARITHM(j) (2 * ODD_SERIES((2 / (1 + INVERSE(j)) - 1), ATANH_RATIO))
#define LOGARITHM_ROW(j) {ROUND_TO(LOGARITHM(j), 0x1p-42L), LOGARITHM(j) - ROUND_TO(LOGARITHM(j), 0x1p-42L)}
static const pair logarithms[TABLE_SIZE] = ROWS(LOGARITHM_ROW);

/** The sine of j steps, of which a turn has 128. The angle is first reflected into the quarter turns around 0. */
#define STEP (PI / 64)
#define SINE(j) ODD_SERIES(((j <= 32 ? j : j <= 96 ? 64 - j : j - 128) * STEP), SIN_RATIO)
#define SINE_ROW(j) {SINE(j), SINE(j) - (double)SINE(j)}
static const pair sines[TABLE_SIZE] = ROWS(SINE_ROW);
/** The cosine, as -1, 0 or 1, by which a product is exact, and the rest. */
#define COSINE_ROW(j) {ROUND_TO(SINE((j + 32)), 1), SINE((j + 32)) - ROUND_TO(SINE((j + 32)), 1)}
static const pair cosines[TABLE_SIZE] = ROWS(COSINE_ROW);

#define LN2_HEAD ROUND_TO(LN2, 0x1p-35L)
#define STEP_HEAD ROUND_TO(STEP, 0x1p-34L)
#define STEP_BODY ROUND_TO(STEP - STEP_HEAD, 0x1p-64L)

#define ONE_BITS (1023ull << 52)
#define FIRST_INTERVAL (ONE_BITS - ((2ull * INTERVAL_OF_ONE + 1) << (51 - TABLE_BITS)))

/** Weak, so that Clang must load the constants. V8 builds a constant vector with three instructions, at each use. */
__attribute__((weak)) struct constants {
  /** Adding it rounds to an integer, which is then in the low bits of the sum. */
  double rounder, biased_rounder;
  /** Each array has the parts of one number, of which the first has few bits. */
  double per_power, ln2[2], power_step[2], per_step, step[3];
  /** The sums of those parts, which will do for a float. */
  double whole_ln2, whole_power_step, rest_of_step;
  /** The Taylor coefficients of exp(x) and of log(1 + x), from x^0 on. */
  double exp[9], log[10];
  double one, usual_exponent, usual_angle, least_sine, least_normal, infinity;
  unsigned long long rounder_bits, top_bits, fraction_bits, first_interval, interval_shift;
} _coarray_math = {
    .rounder = 0x1.8p52,
    .biased_rounder = 0x1.8p52 + 1023,
    .per_power = TABLE_SIZE / LN2,
    .ln2 = {LN2_HEAD, LN2 - LN2_HEAD},
    .power_step = {LN2_HEAD / TABLE_SIZE, (LN2 - LN2_HEAD) / TABLE_SIZE},
    .per_step = 1 / STEP,
    .step = {STEP_HEAD, STEP_BODY, STEP - STEP_HEAD - STEP_BODY},
    .whole_ln2 = LN2,
    .whole_power_step = LN2 / TABLE_SIZE,
    .rest_of_step = STEP - STEP_HEAD,
    .exp = {1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320},
    .log = {0, 1, -1. / 2, 1. / 3, -1. / 4, 1. / 5, -1. / 6, 1. / 7, -1. / 8, 1. / 9},
    .one = 1,
    .usual_exponent = 512,
    .usual_angle = 4e5,
    .least_sine = 0x1p-50,
    .least_normal = 0x1p-1022,
    .infinity = __builtin_inf(),
    .rounder_bits = 0x4338ull << 48,
    .top_bits = -1ull << 27,
    .fraction_bits = (1ull << 52) - 1,
    .first_interval = FIRST_INTERVAL,
    .interval_shift = ONE_BITS - FIRST_INTERVAL,
};
