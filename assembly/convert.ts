// Conversion between element types, as a typed array's `set` does it: integers wrap, and so do floats made integers.

import { Type } from "./codes";

/** Both types are real, or both are complex and they differ. */
export function convert(
  toType: Type,
  to: usize,
  toStride: usize,
  fromType: Type,
  from: usize,
  fromStride: usize,
  count: usize,
): void {
  // An integer keeps its low bits, whether or not the target has a sign.
  switch (toType) {
    case Type.I8:
    case Type.U8:
      convertTo<u8>(to, toStride, fromType, from, fromStride, count);
      break;
    case Type.I16:
    case Type.U16:
      convertTo<u16>(to, toStride, fromType, from, fromStride, count);
      break;
    case Type.I32:
    case Type.U32:
      convertTo<u32>(to, toStride, fromType, from, fromStride, count);
      break;
    case Type.I64:
    case Type.U64:
      convertTo<u64>(to, toStride, fromType, from, fromStride, count);
      break;
    case Type.F32:
      convertTo<f32>(to, toStride, fromType, from, fromStride, count);
      break;
    case Type.F64:
      convertTo<f64>(to, toStride, fromType, from, fromStride, count);
      break;
    case Type.C64:
      convertPairs<f32, f64>(to, toStride, from, fromStride, count);
      break;
    default:
      convertPairs<f64, f32>(to, toStride, from, fromStride, count);
  }
}

function convertTo<T>(to: usize, toStride: usize, type: Type, from: usize, fromStride: usize, count: usize): void {
  switch (type) {
    case Type.I8:
      convertRow<T, i8>(to, toStride, from, fromStride, count);
      break;
    case Type.U8:
      convertRow<T, u8>(to, toStride, from, fromStride, count);
      break;
    case Type.I16:
      convertRow<T, i16>(to, toStride, from, fromStride, count);
      break;
    case Type.U16:
      convertRow<T, u16>(to, toStride, from, fromStride, count);
      break;
    case Type.I32:
      convertRow<T, i32>(to, toStride, from, fromStride, count);
      break;
    case Type.U32:
      convertRow<T, u32>(to, toStride, from, fromStride, count);
      break;
    case Type.I64:
      convertRow<T, i64>(to, toStride, from, fromStride, count);
      break;
    case Type.U64:
      convertRow<T, u64>(to, toStride, from, fromStride, count);
      break;
    case Type.F32:
      convertRow<T, f32>(to, toStride, from, fromStride, count);
      break;
    default:
      convertRow<T, f64>(to, toStride, from, fromStride, count);
  }
}

function convertRow<T, S>(to: usize, toStride: usize, from: usize, fromStride: usize, count: usize): void {
  if (isFloat<T>() && isFloat<S>() && sizeof<T>() != sizeof<S>()) {
    if (toStride == sizeof<T>() && fromStride == sizeof<S>()) {
      for (; count >= 2; count -= 2, to += 2 * sizeof<T>(), from += 2 * sizeof<S>()) {
        if (sizeof<T>() == 8) v128.store(to, f64x2.promote_low_f32x4(v128.load64_zero(from)));
        else v128.store64_lane(to, f32x4.demote_f64x2_zero(v128.load(from)), 0);
      }
    }
  }
  for (; count > 0; count--, to += toStride, from += fromStride) {
    if (isFloat<S>() && isInteger<T>()) {
      const value = <f64>load<S>(from);
      store<T>(to, <T>(abs(value) < <f64>i64.MAX_VALUE ? <i64>value : lowBits(value)));
    } else {
      store<T>(to, <T>load<S>(from));
    }
  }
}

function convertPairs<T, S>(to: usize, toStride: usize, from: usize, fromStride: usize, count: usize): void {
  for (; count > 0; count--, to += toStride, from += fromStride) {
    store<T>(to, <T>load<S>(from));
    store<T>(to, <T>load<S>(from, sizeof<S>()), sizeof<T>());
  }
}

/** A float too large for an i64, modulo 2^64. Infinities and NaNs give 0. */
function lowBits(value: f64): i64 {
  const bits = reinterpret<i64>(value);
  const shift = ((bits >> 52) & 0x7ff) - 1075;
  if (shift >= 64) return 0;
  const magnitude = ((bits & 0xfffffffffffff) | 0x10000000000000) << shift;
  return bits < 0 ? -magnitude : magnitude;
}
