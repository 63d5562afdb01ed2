// The body of complex-inverses.c, for the type `real`, whose functions `F` names.
#define number _Complex real
#define Z(x, y) __builtin_complex((real)(x), (real)(y))
#define PARTS(x, y, z) real x = __real__(z), y = __imag__(z)
/** So far out, 1 is nothing beside z. */
#define IS_FAR(x, y) (F(fabs)(x) > 1 / EPSILON || F(fabs)(y) > 1 / EPSILON)

WEAK number F(clog)(number z) {
  PARTS(x, y, z);
  real larger = F(fmax)(F(fabs)(x), F(fabs)(y)), smaller = F(fmin)(F(fabs)(x), F(fabs)(y)), size = F(hypot)(x, y);
  real angle = F(atan2)(y, x);
  if (size > 0.7 && size < 1.5) return Z(F(log1p)((larger - 1) * (larger + 1) + smaller * smaller) / 2, angle);
  return Z(isinf(size) ? F(log)(F(hypot)(x / 2, y / 2)) + F(log)(2) : F(log)(size), angle);
}

/** Returns the imaginary part of asin(z), and sets the real parts of asin(z) and acos(z). */
static real F(inverse_sine)(real x, real y, real *asin, real *acos) {
  if (IS_FAR(x, y)) {
    *asin = F(atan2)(x, F(fabs)(y)), *acos = F(atan2)(F(fabs)(y), x);
    return F(copysign)(__real__ F(clog)(Z(x, y)) + F(log)(2), y);
  }
  number below = F(csqrt)(Z(1 - x, -y)), above = F(csqrt)(Z(1 + x, y));
  PARTS(a, b, below);
  PARTS(c, d, above);
  *asin = F(atan2)(x, a * c - b * d), *acos = 2 * F(atan2)(a, c);
  return F(asinh)(a * d - b * c);
}

WEAK number F(casin)(number z) {
  real asin, acos, height = F(inverse_sine)(__real__ z, __imag__ z, &asin, &acos);
  return Z(asin, height);
}

WEAK number F(cacos)(number z) {
  real asin, acos, height = F(inverse_sine)(__real__ z, __imag__ z, &asin, &acos);
  return Z(acos, -height);
}

WEAK number F(catanh)(number z) {
  PARTS(x, y, z);
  real size = F(fabs)(x), whole = F(hypot)(x, y), gap = F(hypot)(1 - size, y);
  if (IS_FAR(x, y)) return Z(isinf(whole) ? F(copysign)(0, x) : x / whole / whole, F(copysign)(F(asin)(1), y));
  real along = gap < EPSILON ? F(log)(2 / gap) / 2 : F(log1p)(4 * size / (gap * gap)) / 4;
  return Z(F(copysign)(along, x), F(atan2)(2 * y, (1 - size) * (1 + size) - y * y) / 2);
}

/** Exchanging the parts of the argument and of the result turns an odd function into its hyperbolic twin. */
static number F(exchanged)(number z) { return Z(__imag__ z, __real__ z); }

WEAK number F(casinh)(number z) { return F(exchanged)(F(casin)(F(exchanged)(z))); }
WEAK number F(catan)(number z) { return F(exchanged)(F(catanh)(F(exchanged)(z))); }

WEAK number F(cacosh)(number z) {
  number acos = F(cacos)(z);
  return Z(F(fabs)(__imag__ acos), F(copysign)(__real__ acos, __imag__ z));
}

#undef real
#undef F
#undef EPSILON
