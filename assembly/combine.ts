// target = target op source. A NaN result is always the canonical one, so its bits do not depend on the order of
// the operands, on the processor, or on where a transfer was cut into pieces.

import { Op, sizeOf, Type } from "./codes";
import { lockRange, unlockRange } from "./locks";
import { move, moveLong } from "./move";
import { And, Max, Min, Or, Prod, Replace, Sum, Xor } from "./operators";

/** Bytes in one turn of the vector loop. */
const BLOCK: usize = 128;

/**
 * One row, in order. If `index` is not 0 it lists the target's offsets, and `toStride` is 0.
 * If `old` is not 0, the target's earlier values are packed there. Replace never tears an element.
 */
export function combine(
  op: Op,
  type: Type,
  to: usize,
  toStride: usize,
  index: usize,
  from: usize,
  fromStride: usize,
  old: usize,
  count: usize,
): void {
  if (op == Op.Replace) {
    switch (<u32>sizeOf(type)) {
      case 1:
        row<u8, Replace>(to, toStride, index, from, fromStride, old, count);
        break;
      case 2:
        row<u16, Replace>(to, toStride, index, from, fromStride, old, count);
        break;
      case 4:
        row<u32, Replace>(to, toStride, index, from, fromStride, old, count);
        break;
      case 8:
        row<u64, Replace>(to, toStride, index, from, fromStride, old, count);
        break;
      default:
        row<v128, Replace>(to, toStride, index, from, fromStride, old, count);
    }
    return;
  }
  // Only an order depends on the sign.
  if (type <= Type.U64 && op != Op.Min && op != Op.Max) type |= 1;
  switch (type) {
    case Type.I8:
      real<i8>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.U8:
      real<u8>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.I16:
      real<i16>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.U16:
      real<u16>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.I32:
      real<i32>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.U32:
      real<u32>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.I64:
      real<i64>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.U64:
      real<u64>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.F32:
      real<f32>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.F64:
      real<f64>(op, to, toStride, index, from, fromStride, old, count);
      break;
    case Type.C64:
      complex<f32>(op, to, toStride, index, from, fromStride, old, count);
      break;
    default:
      complex<f64>(op, to, toStride, index, from, fromStride, old, count);
  }
}

export function combinePlane(
  op: Op,
  type: Type,
  to: usize,
  toStride: usize,
  toPitch: usize,
  from: usize,
  fromStride: usize,
  fromPitch: usize,
  old: usize,
  count: usize,
  rows: usize,
): void {
  const oldPitch: usize = old == 0 ? 0 : count * sizeOf(type);
  for (; rows > 0; rows--, to += toPitch, from += fromPitch, old += oldPitch) {
    combine(op, type, to, toStride, 0, from, fromStride, old, count);
  }
}

/** Combines one row of at least one element under the stripe locks. The target's stride is not negative. */
export function accumulate(
  op: Op,
  type: Type,
  locks: usize,
  to: usize,
  toStride: usize,
  from: usize,
  fromStride: usize,
  old: usize,
  count: usize,
): void {
  const size = sizeOf(type);
  const last = to + (count - 1) * toStride + size - 1;
  lockRange(locks, to, last);
  if (op == Op.Keep) move(size, old, size, to, toStride, count);
  else combine(op, type, to, toStride, 0, from, fromStride, old, count);
  unlockRange(locks, to, last);
}

function real<T>(
  op: Op,
  to: usize,
  toStride: usize,
  index: usize,
  from: usize,
  fromStride: usize,
  old: usize,
  count: usize,
): void {
  if (op == Op.Min) {
    row<T, Min>(to, toStride, index, from, fromStride, old, count);
  } else if (op == Op.Max) {
    row<T, Max>(to, toStride, index, from, fromStride, old, count);
  } else if (isFloat<T>() || !isSigned<T>()) {
    if (op == Op.Sum) {
      row<T, Sum>(to, toStride, index, from, fromStride, old, count);
    } else if (op == Op.Prod) {
      row<T, Prod>(to, toStride, index, from, fromStride, old, count);
    } else if (isInteger<T>()) {
      if (op == Op.And) row<T, And>(to, toStride, index, from, fromStride, old, count);
      else if (op == Op.Or) row<T, Or>(to, toStride, index, from, fromStride, old, count);
      else row<T, Xor>(to, toStride, index, from, fromStride, old, count);
    }
  }
}

function row<T, O>(
  to: usize,
  toStride: usize,
  index: usize,
  from: usize,
  fromStride: usize,
  old: usize,
  count: usize,
): void {
  const repeats = fromStride == 0 && sizeof<T>() < 16;
  if (toStride == sizeof<T>() && (fromStride == sizeof<T>() || repeats) && count >= BLOCK / sizeof<T>()) {
    if (old != 0) moveLong(sizeof<T>(), old, to, count * sizeof<T>());
    old = 0;
    const bytes = (count * sizeof<T>()) & ~(BLOCK - 1);
    if (repeats) spread<T, O>(to, from, bytes);
    else blocks<T, O>(to, from, bytes);
    to += bytes;
    if (!repeats) from += bytes;
    count -= bytes / sizeof<T>();
  }
  for (; count > 0; count--, to += toStride, from += fromStride) {
    let at = to;
    if (index != 0) {
      at += load<u32>(index);
      index += 4;
    }
    const before = load<T>(at);
    if (old != 0) {
      store<T>(old, before);
      old += sizeof<T>();
    }
    inline.always(storeCanonical<T>(at, changetype<O>(0).scalar<T>(before, load<T>(from))));
  }
}

/** A sum of all the results is NaN if any is, so one addition for each vector says whether to look for them. */
function blocks<T, O>(start: usize, from: usize, bytes: usize): void {
  const end = start + bytes;
  let probe = i32x4.splat(0);
  for (let to = start; to != end; to += BLOCK, from += BLOCK) {
    const operator = changetype<O>(0);
    const a = operator.vector<T>(v128.load(to), v128.load(from));
    v128.store(to, a);
    const b = operator.vector<T>(v128.load(to, 16), v128.load(from, 16));
    v128.store(to, b, 16);
    const c = operator.vector<T>(v128.load(to, 32), v128.load(from, 32));
    v128.store(to, c, 32);
    const d = operator.vector<T>(v128.load(to, 48), v128.load(from, 48));
    v128.store(to, d, 48);
    const e = operator.vector<T>(v128.load(to, 64), v128.load(from, 64));
    v128.store(to, e, 64);
    const f = operator.vector<T>(v128.load(to, 80), v128.load(from, 80));
    v128.store(to, f, 80);
    const g = operator.vector<T>(v128.load(to, 96), v128.load(from, 96));
    v128.store(to, g, 96);
    const h = operator.vector<T>(v128.load(to, 112), v128.load(from, 112));
    v128.store(to, h, 112);
    if (isFloat<T>()) {
      const front = v128.add<T>(v128.add<T>(a, b), v128.add<T>(c, d));
      const back = v128.add<T>(v128.add<T>(e, f), v128.add<T>(g, h));
      probe = v128.add<T>(probe, v128.add<T>(front, back));
    }
  }
  mendNaNs<T>(start, end, probe);
}

/** Combines whole blocks with one source element. */
function spread<T, O>(start: usize, from: usize, bytes: usize): void {
  if (sizeof<T>() < 16) {
    const end = start + bytes;
    const value = v128.load_splat<T>(from);
    let probe = i32x4.splat(0);
    for (let to = start; to != end; to += 32) {
      const a = changetype<O>(0).vector<T>(v128.load(to), value);
      const b = changetype<O>(0).vector<T>(v128.load(to, 16), value);
      v128.store(to, a);
      v128.store(to, b, 16);
      if (isFloat<T>()) probe = v128.add<T>(probe, v128.add<T>(a, b));
    }
    mendNaNs<T>(start, end, probe);
  }
}

function mendNaNs<T>(start: usize, end: usize, probe: v128): void {
  if (isFloat<T>()) {
    if (!v128.any_true(v128.ne<T>(probe, probe))) return;
    for (let to = start; to != end; to += sizeof<T>()) if (isNaN<T>(load<T>(to))) store<T>(to, <T>NaN);
  }
}

function complex<F>(
  op: Op,
  to: usize,
  toStride: usize,
  index: usize,
  from: usize,
  fromStride: usize,
  old: usize,
  count: usize,
): void {
  const part = sizeof<F>();
  if (op == Op.Sum && toStride == 2 * part && fromStride == 2 * part) {
    row<F, Sum>(to, part, 0, from, part, old, 2 * count);
    return;
  }
  for (let k: usize = 0; k < count; k++, to += toStride, from += fromStride) {
    const at = index == 0 ? to : to + load<u32>(index + 4 * k);
    const a = load<F>(at);
    const b = load<F>(at + part);
    const c = load<F>(from);
    const d = load<F>(from + part);
    if (old != 0) {
      store<F>(old + 2 * part * k, a);
      store<F>(old + 2 * part * k + part, b);
    }
    inline.always(storeCanonical<F>(at, op == Op.Sum ? a + c : a * c - b * d));
    inline.always(storeCanonical<F>(at + part, op == Op.Sum ? b + d : a * d + b * c));
  }
}

function storeCanonical<T>(at: usize, value: T): void {
  if (isFloat<T>()) {
    if (isNaN<T>(value)) value = <T>NaN;
  }
  store<T>(at, value);
}
