// Each operator is a type, so that a generic kernel is compiled once for each. None is ever allocated.
/* eslint-disable @typescript-eslint/no-unused-vars -- all take a lane type, which bitwise ones do not need */

@unmanaged
export class Replace {
  @inline scalar<T>(_: T, b: T): T {
    return b;
  }
  @inline vector<T>(_: v128, b: v128): v128 {
    return b;
  }
}

@unmanaged
export class Sum {
  @inline scalar<T>(a: T, b: T): T {
    return add<T>(a, b);
  }
  @inline vector<T>(a: v128, b: v128): v128 {
    return v128.add<T>(a, b);
  }
}

@unmanaged
export class Prod {
  @inline scalar<T>(a: T, b: T): T {
    return mul<T>(a, b);
  }
  @inline vector<T>(a: v128, b: v128): v128 {
    if (sizeof<T>() > 1) return v128.mul<T>(a, b);
    // Wasm multiplies no bytes: do the even and the odd ones as 16-bit lanes.
    const even = i16x8.splat(0xff);
    return v128.or(v128.and(i16x8.mul(a, b), even), i16x8.mul(i16x8.shr_u(a, 8), v128.andnot(b, even)));
  }
}

@unmanaged
export class Min {
  @inline scalar<T>(a: T, b: T): T {
    return min<T>(a, b);
  }
  @inline vector<T>(a: v128, b: v128): v128 {
    if (isFloat<T>() || sizeof<T>() < 8) return v128.min<T>(a, b);
    return v128.bitselect(a, b, inline.always(less64<T>(a, b)));
  }
}

@unmanaged
export class Max {
  @inline scalar<T>(a: T, b: T): T {
    return max<T>(a, b);
  }
  @inline vector<T>(a: v128, b: v128): v128 {
    if (isFloat<T>() || sizeof<T>() < 8) return v128.max<T>(a, b);
    return v128.bitselect(b, a, inline.always(less64<T>(a, b)));
  }
}

@unmanaged
export class And {
  @inline scalar<T>(a: T, b: T): T {
    return <T>(a & b);
  }
  @inline vector<T>(a: v128, b: v128): v128 {
    return v128.and(a, b);
  }
}

@unmanaged
export class Or {
  @inline scalar<T>(a: T, b: T): T {
    return <T>(a | b);
  }
  @inline vector<T>(a: v128, b: v128): v128 {
    return v128.or(a, b);
  }
}

@unmanaged
export class Xor {
  @inline scalar<T>(a: T, b: T): T {
    return <T>(a ^ b);
  }
  @inline vector<T>(a: v128, b: v128): v128 {
    return v128.xor(a, b);
  }
}

/** Wasm compares 64-bit lanes only as signed. */
function less64<T>(a: v128, b: v128): v128 {
  if (isSigned<T>()) return i64x2.lt_s(a, b);
  const sign = i64x2.splat(i64.MIN_VALUE);
  return i64x2.lt_s(v128.xor(a, sign), v128.xor(b, sign));
}
