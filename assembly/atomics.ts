// Updates take the stripe lock, to be atomic with accumulates, and are Wasm atomics too, for readers that take none.

import { AtomicOp, sizeOf, Type } from "./codes";
import { lock, mutexOf, unlock } from "./locks";

/**
 * A full barrier on x86-64 alone, where it costs less than `mfence`. No other thread uses `word`. Without LSE, arm64
 * makes it a pair of exclusive accesses, which let a later load overtake an earlier store.
 */
export function fence(word: usize): void {
  atomic.add<i32>(word, 1);
}

export function atomicInt(op: AtomicOp, type: Type, locks: usize, at: usize, value: u32, expected: u32): i32 {
  if (type >= Type.I32) return update<u32>(op, locks, at, value, expected);
  if (type >= Type.I16) {
    const old = update<u16>(op, locks, at, <u16>value, <u16>expected);
    return type == Type.I16 ? <i32>(<i16>old) : <i32>old;
  }
  const old = update<u8>(op, locks, at, <u8>value, <u8>expected);
  return type == Type.I8 ? <i32>(<i8>old) : <i32>old;
}

export function atomicBig(op: AtomicOp, locks: usize, at: usize, value: i64, expected: i64): i64 {
  return inline.always(update<i64>(op, locks, at, value, expected));
}

/** For any type of 32 or 64 bits. The expected value lies 8 bytes after the operand, and the result replaces that. */
export function atomicInPlace(op: AtomicOp, type: Type, locks: usize, at: usize, operand: usize): void {
  if (op == AtomicOp.Add && type == Type.F64)
    store<f64>(operand, updateFloat<f64, u64>(op, locks, at, load<f64>(operand), 0));
  else if (op == AtomicOp.Add && type == Type.F32)
    store<f32>(operand, updateFloat<f32, u32>(op, locks, at, load<f32>(operand), 0));
  else if (sizeOf(type) == 4)
    store<u32>(operand, update<u32>(op, locks, at, load<u32>(operand), load<u32>(operand, 8)));
  else store<i64>(operand, atomicBig(op, locks, at, load<i64>(operand), load<i64>(operand, 8)));
}

export function atomicFloat(op: AtomicOp, type: Type, locks: usize, at: usize, value: f64, expected: f64): f64 {
  if (type == Type.F32) return updateFloat<f32, u32>(op, locks, at, <f32>value, <f32>expected);
  return updateFloat<f64, u64>(op, locks, at, value, expected);
}

/** Of an aligned 64-bit word, stores in one piece just the bytes in which the new value differs from the old. */
export function mergeBytes(at: usize, low: u32, high: u32, oldLow: u32, oldHigh: u32): void {
  const value = i32x4(low, high, 0, 0);
  const changed = i8x16.ne(value, i32x4(oldLow, oldHigh, 0, 0));
  while (true) {
    const seen = atomic.load<i64>(at);
    const merged = i64x2.extract_lane(v128.bitselect(value, i64x2.splat(seen), changed), 0);
    if (atomic.cmpxchg<i64>(at, seen, merged) == seen) return;
  }
}

function update<T>(op: AtomicOp, locks: usize, at: usize, value: T, expected: T): T {
  if (op == AtomicOp.Load) return atomic.load<T>(at);
  const mutex = mutexOf(locks, at);
  let old: T;
  inline.always(lock(mutex));
  switch (op) {
    case AtomicOp.Add:
      old = atomic.add<T>(at, value);
      break;
    case AtomicOp.Exchange:
      old = atomic.xchg<T>(at, value);
      break;
    case AtomicOp.And:
      old = atomic.and<T>(at, value);
      break;
    case AtomicOp.Or:
      old = atomic.or<T>(at, value);
      break;
    case AtomicOp.Xor:
      old = atomic.xor<T>(at, value);
      break;
    default:
      old = atomic.cmpxchg<T>(at, expected, value);
  }
  inline.always(unlock(mutex));
  return old;
}

function updateFloat<F, Bits>(op: AtomicOp, locks: usize, at: usize, value: F, expected: F): F {
  if (op != AtomicOp.Add) {
    return reinterpret<F>(update<Bits>(op, locks, at, reinterpret<Bits>(value), reinterpret<Bits>(expected)));
  }
  const mutex = mutexOf(locks, at);
  lock(mutex);
  const old = reinterpret<F>(atomic.load<Bits>(at));
  const sum = add<F>(old, value);
  atomic.store<Bits>(at, reinterpret<Bits>(sum == sum ? sum : <F>NaN));
  unlock(mutex);
  return old;
}
