// exp, log, pow and sin on LANES doubles at once, by Tang's method: a table, and a short polynomial of what is left.
// Each lane gets the same bits whatever LANES is. An argument that is not usual goes to a function of elementary.c.
#define reals NAMED(reals)
#define words NAMED(words)
#define flags NAMED(flags)
#define sum NAMED(sum)
#define look_up NAMED(look_up)
#define add NAMED(add)
#define top_half NAMED(top_half)

// Clang would keep a vector of one lane in a SIMD register, which is slower than a scalar.
// UNLESS makes `rare` the result for one unusual argument. A vector that has such a lane takes `scalar` in each.
#if LANES == 1
#define VECTOR
#define LANE(of) of
#define UNLESS(is_usual, rare, scalar) \
  if (__builtin_expect(!(is_usual), false)) return rare
#else
#define VECTOR __attribute__((ext_vector_type(LANES)))
#define LANE(of) (of)[lane]
#define UNLESS(is_usual, rare, scalar)                        \
  if (__builtin_expect(!NAMED(all)(is_usual), false)) {       \
    EACH_LANE LANE(result) = scalar;                          \
  }
#endif

typedef double reals VECTOR;
typedef unsigned long long words VECTOR;
typedef long long flags VECTOR;
#define BITS(x) __builtin_bit_cast(words, x)
#define FROM_BITS(bits) __builtin_bit_cast(reals, bits)

#if LANES == 2
INLINE bool all_2(flags holds) { return __builtin_wasm_bitmask_i64x2(holds) == 3; }
#elif LANES == 4
INLINE bool all_4(flags holds) { return all_2(holds.lo & holds.hi); }
#endif

/** A number with more bits than a double has. */
typedef struct { reals head, tail; } sum;

INLINE sum look_up(const pair *table, words index) {
#if LANES == 1
  pair row = table[(unsigned)index % TABLE_SIZE];
  return (sum){row.x, row.y};
#elif LANES == 2
  // Clang would otherwise load the four numbers one by one.
  const volatile pair *rows = table;
  pair a = rows[(unsigned)index.x % TABLE_SIZE], b = rows[(unsigned)index.y % TABLE_SIZE];
  return (sum){__builtin_shufflevector(a, b, 0, 2), __builtin_shufflevector(a, b, 1, 3)};
#else
  sum_2 a = look_up_2(table, index.lo), b = look_up_2(table, index.hi);
  return (sum){JOINED(a.head, b.head), JOINED(a.tail, b.tail)};
#endif
}

/** Exact, if `a` is a multiple of the last place of `b`. */
INLINE sum add(reals a, reals b) { return (sum){a + b, a - (a + b) + b}; }

/** The product of two such halves is exact. */
INLINE reals top_half(reals x) { return FROM_BITS(BITS(x) & K.top_bits); }

/** exp(x) * 2^`scale`. The result must be far from overflow and underflow. */
INLINE reals NAMED(scaled_exp)(sum x, long long scale, enum precision precision) {
  reals rounded = x.head * K.per_power + K.rounder, steps = rounded - K.rounder;
  reals r = precision == SINGLE ? x.head - steps * K.whole_power_step
                                : x.head - steps * K.power_step[0] - steps * K.power_step[1] + x.tail;
  sum power = look_up(powers, BITS(rounded));
  reals base = FROM_BITS(BITS(power.head) + (((BITS(rounded) >> TABLE_BITS) + scale) << 52));
  reals r2 = r * r, low = r2 * (K.exp[2] + r * K.exp[3]);
  return base + base * (precision == SINGLE ? r + low : power.tail + r + low + r2 * r2 * (K.exp[4] + r * K.exp[5]));
}

/** log(x * 2^`scale`), for a positive, normal x. It is good to 39, 60 or 68 bits. */
INLINE sum NAMED(scaled_log)(reals x, int scale, enum precision precision) {
  // x is z * 2^`twos`, with z in one of the intervals.
  words shifted = BITS(x) + K.interval_shift, interval = shifted >> (52 - TABLE_BITS);
  reals z = FROM_BITS((shifted & K.fraction_bits) + K.first_interval), inverse;
  reals twos = FROM_BITS((shifted >> 52) + K.rounder_bits + scale) - K.biased_rounder;
  EACH_LANE LANE(inverse) = inverses[(unsigned)LANE(interval) % TABLE_SIZE];
  sum known = look_up(logarithms, interval);
  reals r = precision == SINGLE ? z * inverse - K.one : top_half(z) * inverse - K.one + (z - top_half(z)) * inverse;
  reals r2 = r * r;
  if (precision == SINGLE) {
    reals series = r + r2 * (K.log[2] + r * K.log[3] + r2 * (K.log[4] + r * K.log[5]));
    return (sum){twos * K.whole_ln2 + (known.head + known.tail) + series, NO_TAIL};
  }
  sum first = add(twos * K.ln2[0] + known.head, r);
  reals tail = twos * K.ln2[1] + known.tail + first.tail, high = K.log[7] + r * K.log[8];
  if (precision == EXTENDED) high += r2 * K.log[9];
  reals from_cube = r * (K.log[3] + r * K.log[4] + r2 * (K.log[5] + r * K.log[6]) + r2 * r2 * high);
  if (precision == DOUBLE) return (sum){first.head, tail + r2 * (K.log[2] + from_cube)};
  reals top = top_half(r);
  sum second = add(first.head, K.log[2] * top * top);
  return (sum){second.head, tail + second.tail + K.log[2] * (r - top) * (r + top) + r2 * from_cube};
}

/** y * log(x * 2^`scale`) */
INLINE sum NAMED(exponent_of_pow)(reals x, int scale, reals y, enum precision precision) {
  if (precision == SINGLE) return (sum){y * NAMED(scaled_log)(x, scale, SINGLE).head};
  sum log = NAMED(scaled_log)(x, scale, EXTENDED);
  reals top = top_half(log.head + log.tail);
  return (sum){top_half(y) * top, (y - top_half(y)) * top + y * (log.head - top + log.tail)};
}

/** The sine of x and `quarters` quarter turns. */
INLINE reals NAMED(turned_sin)(sum x, int quarters, enum precision precision) {
  reals rounded = x.head * K.per_step + K.rounder, steps = rounded - K.rounder;
  words index = BITS(rounded) + quarters * (TABLE_SIZE / 4);
  sum sin = look_up(sines, index), cos = look_up(cosines, index);
  reals r = x.head - steps * K.step[0];
  if (precision == SINGLE) {
    r -= steps * K.rest_of_step;
    reals r2 = r * r, slope = look_up(sines, index + TABLE_SIZE / 4).head * r;
    return sin.head + slope + r2 * (sin.head * (r2 * K.exp[4] - K.exp[2]) + slope * (r2 * K.exp[5] - K.exp[3]));
  }
  sum left = add(r, -(steps * K.step[1]));
  left = add(left.head, left.tail - steps * K.step[2] + x.tail);
  r = left.head;
  reals r2 = r * r, r4 = r2 * r2;
  reals odd = left.tail + r * r2 * (r2 * K.exp[5] - K.exp[3] - r4 * K.exp[7]);
  reals even = r2 * (r2 * K.exp[4] - K.exp[2] + r4 * (r2 * K.exp[8] - K.exp[6]));
  sum first = add(sin.head, cos.head * r);
  return first.head + (first.tail + sin.tail + cos.tail * r + (cos.head + cos.tail) * odd + sin.head * even);
}

INLINE reals NAMED(exp)(reals x, enum precision precision) {
  reals result = NAMED(scaled_exp)((sum){x, NO_TAIL}, 0, precision);
  UNLESS(ABS(x) < K.usual_exponent, rare_exp(x, 0), exp_lane(LANE(x), precision));
  return result;
}

INLINE flags NAMED(is_normal)(reals x) { return (x >= K.least_normal) & (x < K.infinity); }

INLINE reals NAMED(log)(reals x, enum precision precision) {
  sum log = NAMED(scaled_log)(x, 0, precision);
  reals result = log.head + log.tail;
  UNLESS(NAMED(is_normal)(x), rare_log(x), log_lane(LANE(x), precision));
  return result;
}

INLINE reals NAMED(pow)(reals x, reals y, enum precision precision) {
  sum exponent = NAMED(exponent_of_pow)(x, 0, y, precision);
  reals result = NAMED(scaled_exp)(exponent, 0, precision);
  UNLESS(NAMED(is_normal)(x) & (ABS(exponent.head) < K.usual_exponent), rare_pow(x, y),
         pow_lane(LANE(x), LANE(y), precision));
  return result;
}

/** Near a zero of the function, the angle needs more bits of pi than the three parts of `step` have. */
INLINE reals NAMED(sine)(reals x, int quarters, enum precision precision) {
  reals result = NAMED(turned_sin)((sum){x, NO_TAIL}, quarters, precision);
  UNLESS((ABS(x) < K.usual_angle) & (ABS(result) > ABS(x) * K.least_sine), rare_sin(x, quarters),
         sine_lane(LANE(x), quarters, precision));
  return result;
}

INLINE reals NAMED(sin)(reals x, enum precision precision) { return NAMED(sine)(x, 0, precision); }
INLINE reals NAMED(cos)(reals x, enum precision precision) { return NAMED(sine)(x, 1, precision); }

#undef LANES
#undef VECTOR
#undef LANE
#undef UNLESS
