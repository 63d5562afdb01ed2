// Exact conversions between reals and decimals for the usual sizes. wasi-libc works in 128-bit reals, which Wasm does
// in software. config.h has libgfortran call these for snprintf, strtod and strtof.
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// 5^27 fits 63 bits, and 10^19 fits 64.
enum { MOST_FIVES = 27, MOST_DIGITS = 19, BILLION = 1000000000 };

#define FOUR_POWERS(of) of, 5 * of, 25 * of, 125 * of
static const uint64_t fives[MOST_FIVES + 1] = {FOUR_POWERS(1ull),
                                               FOUR_POWERS(625ull),
                                               FOUR_POWERS(390625ull),
                                               FOUR_POWERS(244140625ull),
                                               FOUR_POWERS(152587890625ull),
                                               FOUR_POWERS(95367431640625ull),
                                               FOUR_POWERS(59604644775390625ull)};

static uint64_t ten_to(int exponent) { return exponent > 0 ? fives[exponent] << exponent : 1; }

/** Sets `*rounded` to the integer nearest `value` * 10^`scale`, with ties to even. False if it is out of range. */
static bool round_scaled(double value, int scale, uint64_t *rounded) {
  if (scale > MOST_FIVES || scale < -MOST_DIGITS) return false;
  int exponent, up = scale > 0 ? scale : 0;
  uint64_t mantissa = frexp(value, &exponent) * 0x1p53, divisor = ten_to(-scale);
  // Twice the result, rounded down, is `product` * 2^`shift` / `divisor`.
  __uint128_t product = (__uint128_t)mantissa * fives[up];
  int shift = exponent - 53 + up + 1;
  if (shift > 10) return false;
  __uint128_t whole = shift >= 0 ? product << shift : shift > -128 ? product >> -shift : 0;
  if (whole >> 64) return false;
  uint64_t halves = divisor > 1 ? (uint64_t)whole / divisor : whole;
  bool is_exact = (shift >= 0 || (shift > -128 && whole << -shift == product)) && halves * divisor == whole;
  *rounded = (halves >> 1) + (halves & 1 && (!is_exact || halves & 2));
  return true;
}

/** Writes backwards from `end`, at least `least` digits. Returns their start. */
static char *put_digits(char *end, uint64_t number, int least) {
  // V8 divides 32 bits by a constant with a multiplication, and 64 bits with a slow division.
  for (; number > UINT32_MAX; number /= BILLION, least -= 9) end = put_digits(end, number % BILLION, 9);
  for (uint32_t rest = number; rest > 0 || least > 0; rest /= 10, least--) *--end = '0' + rest % 10;
  return end;
}

/** As "%+#.*e" or "%+#.*f", backwards from `end`. Null if it is out of range. */
static char *put_real(char *end, double value, int precision, bool is_scientific) {
  double size = fabs(value);
  if (!isfinite(size) || precision < 0 || precision >= MOST_DIGITS - 1) return NULL;
  uint64_t number, one = ten_to(precision);
  // This is the exponent, or one or two less: the value may have a digit more, and may round up to another.
  int exponent = is_scientific && size != 0 ? floor(ilogb(size) * 0.30102999566398120) : 0;
  for (;; exponent++) {
    if (!round_scaled(size, precision - exponent, &number)) return NULL;
    if (!is_scientific || number < 10 * one) break;
  }
  if (is_scientific) {
    end = put_digits(end, abs(exponent), 2);
    *--end = exponent < 0 ? '-' : '+', *--end = 'e';
  }
  end = put_digits(end, number % one, precision);
  *--end = '.';
  end = put_digits(end, number / one, 1);
  *--end = signbit(value) ? '-' : '+';
  return end;
}

/** Clang compares whole words. What follows a shorter format may be read, since Wasm's memory has no gaps there. */
#define IS(format, literal) (__builtin_memcmp(format, literal, sizeof literal) == 0)

int quick_snprintf(char *into, size_t room, const char *format, ...) {
  char text[64], *end = text + sizeof text - 1, *start = NULL;
  va_list arguments;
  va_start(arguments, format);
  if (IS(format, "%+-#.*e") || IS(format, "%+-#.*f")) {
    int precision = va_arg(arguments, int);
    start = put_real(end, va_arg(arguments, double), precision, format[6] == 'e');
  } else if (IS(format, "%+0*d")) {
    int width = va_arg(arguments, int), number = va_arg(arguments, int);
    if (width > 1 && width < MOST_DIGITS)
      *(start = put_digits(end, llabs(number), width - 1) - 1) = number < 0 ? '-' : '+';
  }
  va_end(arguments);
  *end = 0;
  if (start != NULL && end - start < room) return memcpy(into, start, end - start + 1), end - start;
  va_start(arguments, format);
  int length = vsnprintf(into, room, format, arguments);
  va_end(arguments);
  return length;
}

/** A number is `bits` * 2^`exponent`. The last of the bits stands for all that follow, so one rounding is right. */
struct binary { uint64_t bits; int exponent; };

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/** For a text that is all one decimal number. False if it is not, or is out of range. */
static bool parse(const char *text, char **end, struct binary *number) {
  uint64_t digits = 0;
  int count = 0, scale = 0;
  bool has_point = false, has_digit = false;
  for (text += *text == '-' || *text == '+'; is_digit(*text) || (*text == '.' && !has_point); text++) {
    if (*text == '.') has_point = true;
    else if ((digits > 0 || *text != '0') && ++count > MOST_DIGITS) return false;
    else digits = 10 * digits + (*text - '0'), scale -= has_point, has_digit = true;
  }
  if ((*text | 32) == 'e') {
    int sign = *++text == '-' ? -1 : 1, given = 0;
    if (!is_digit(*(text += *text == '-' || *text == '+'))) return false;
    for (; is_digit(*text) && given < 1000; text++) given = 10 * given + (*text - '0');
    scale += sign * given;
  }
  if (*text != 0 || !has_digit || abs(scale) > MOST_FIVES) return false;
  if (end != NULL) *end = (char *)text;
  *number = (struct binary){0};
  if (digits == 0) return true;
  uint64_t power = fives[abs(scale)];
  int raised = scale < 0 ? 64 + __builtin_clzll(digits) : 0;
  __uint128_t wide = (__uint128_t)digits << raised, result = scale < 0 ? wide / power : wide * power;
  int cut = result >> 64 ? 64 - __builtin_clzll(result >> 64) : 0;
  bool has_rest = (scale < 0 && result * power != wide) || result >> cut << cut != result;
  *number = (struct binary){(uint64_t)(result >> cut) | has_rest, scale - raised + cut};
  return true;
}

double quick_strtod(const char *text, char **end) {
  struct binary number;
  return parse(text, end, &number) ? (*text == '-' ? -1 : 1) * scalbn(number.bits, number.exponent) : strtod(text, end);
}

float quick_strtof(const char *text, char **end) {
  struct binary number;
  return parse(text, end, &number) ? (*text == '-' ? -1 : 1) * scalbnf(number.bits, number.exponent)
                                   : strtof(text, end);
}
