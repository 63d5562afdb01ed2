// `gather` and `scatter` by positions in a region.

import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import {
  ARRAY,
  isBigInt,
  isInteger,
  OpCode,
  SIZE,
  type TypeCode,
  type TypedArray,
} from "../../transport/memory/types.js";
import { checkPosition, readPositions } from "../arrays/positions.js";
import { typeOfArray } from "../base/elements.js";
import { specialised } from "../compute/specialise.js";
import { self } from "../rma/image.js";
import { Access } from "../rma/observer.js";
import { getAll, put, type Transfer } from "../rma/transfer.js";
import type { Region } from "./region.js";

/** Positions that are all within their region. */
export type Positions = Uint32Array | Float64Array;

/** For fewer positions, no preparation pays. */
const MANY = 2 ** 12;
/** Getting an element by its position costs as much as getting this many in a row. */
const GATHER_COST = 8;

type ScatteredValue = number | bigint;
/** JavaScript's operators take bigints too. */
const OPERATORS: Partial<Record<OpCode, (a: number, b: number) => number>> = {
  [OpCode.Replace]: (_, b) => b,
  [OpCode.Prod]: (a, b) => a * b,
  [OpCode.Min]: (a, b) => (typeof a === "number" ? Math.min(a, b) : b < a ? b : a),
  [OpCode.Max]: (a, b) => (typeof a === "number" ? Math.max(a, b) : b > a ? b : a),
  [OpCode.And]: (a, b) => a & b,
  [OpCode.Or]: (a, b) => a | b,
  [OpCode.Xor]: (a, b) => a ^ b,
};

export function checkPositions(given: unknown, length: number): Positions {
  const list = readPositions(given);
  const words = list instanceof Uint32Array || (list instanceof Int32Array && length <= 2 ** 31);
  // A negative position reads as one above 2^31. Another thread could change a shared array once it has been checked.
  if (words && list.buffer instanceof ArrayBuffer) {
    const unsigned = new Uint32Array(list.buffer, list.byteOffset, list.length);
    if (allBelow(unsigned, length)) return unsigned;
  }
  const positions = new (length <= 2 ** 32 ? Uint32Array : Float64Array)(list.length);
  for (let k = 0; k < positions.length; k++) positions[k] = checkPosition(list[k], k, length);
  return positions;
}

function allBelow(positions: Uint32Array, limit: number): boolean {
  for (let k = 0; k < positions.length; k++) if (positions[k] >= limit) return false;
  return true;
}

export function gather(region: Region, positions: Positions, into: LocalBuffer): void {
  const { length, item } = region;
  const count = positions.length;
  // Getting all the elements would show an observer accesses that the program has not made, and could meet a failure.
  const unseen = self.observer === null && self.control.failures === 0;
  if (count < MANY || count * GATHER_COST < length || !item.plain || !unseen) {
    const { transfers, inOrder } = sortByOwner(region, positions);
    getAll(transfers);
    return self.mover.copy(into, 0, inOrder, 0, count);
  }
  const type = item.unit;
  const all = new ARRAY[type](length);
  getAll(region.split(LocalBuffer.whole(all, type))!);
  const direct = into.array?.buffer === positions.buffer ? null : arrayOf(into, type);
  const values = direct ?? new ARRAY[type](count);
  specialised(`gather ${type}`, pickEach)(values, all, positions);
  if (direct === null) self.mover.copy(into, 0, LocalBuffer.whole(values, type), 0, count);
}

function pickEach(into: TypedArray, all: TypedArray, positions: Positions): void {
  for (let k = 0; k < positions.length; k++) into[k] = all[positions[k]];
}

/** Where positions are many and must repeat, the values for each are combined here first, in their order. */
export function scatter(region: Region, positions: Positions, source: LocalBuffer, op: OpCode | null): void {
  const { length, item } = region;
  const count = positions.length;
  if (count < MANY || count < 2 * length || !item.plain) return scatterEach(region, positions, source, op);
  const type = item.unit;
  const repeats = source.layout.index === null && source.layout.strides.every((stride) => stride === 0);
  let values = repeats ? null : arrayOf(source, type);
  if (values === null) {
    values = new ARRAY[type](repeats ? 1 : count);
    self.mover.copy(LocalBuffer.whole(values, type), 0, source, 0, values.length);
  } else self.observer?.local?.(source, Access.Read);
  const [totals, seen] = [new ARRAY[type](length), new Uint8Array(length)];
  const step = repeats ? 0 : 1;
  if (op === OpCode.Sum) {
    const zero = isBigInt(type) ? 0n : isInteger(type) ? 0 : -0;
    specialised(`sum ${type}`, sumEach)(
      totals as Float64Array,
      seen,
      positions,
      values as Float64Array,
      step,
      zero as number,
    );
  } else {
    const wraps = op === OpCode.Prod && isInteger(type) && !isBigInt(type);
    const combine = (wraps ? Math.imul : OPERATORS[op ?? OpCode.Replace]) as (
      a: ScatteredValue,
      b: ScatteredValue,
    ) => ScatteredValue;
    specialised(`scatter ${type} ${op}`, combineEach)(totals, seen, positions, values, step, combine);
  }
  const named = specialised(`compact ${type}`, compact)(totals, seen, new Uint32Array(length));
  const combined = LocalBuffer.whole(totals.subarray(0, named.length), type);
  if (named.length === length) putAll(region.split(combined)!, op);
  else scatterEach(region, named, combined, op);
}

/** Adding `zero` changes nothing, so a sum needs no marks while it runs. It serves arrays of bigints too. */
function sumEach(
  totals: Float64Array,
  seen: Uint8Array,
  positions: Positions,
  values: Float64Array,
  step: number,
  zero: number,
): void {
  totals.fill(zero);
  for (let k = 0; k < positions.length; k++) totals[positions[k]] += values[k * step];
  for (let position = 0; position < seen.length; position++) seen[position] = Object.is(totals[position], zero) ? 0 : 1;
}

function combineEach(
  totals: TypedArray,
  seen: Uint8Array,
  positions: Positions,
  values: TypedArray,
  step: number,
  combine: (a: ScatteredValue, b: ScatteredValue) => ScatteredValue,
): void {
  for (let k = 0; k < positions.length; k++) {
    const position = positions[k];
    const value = values[k * step];
    totals[position] = seen[position] !== 0 ? combine(totals[position], value) : value;
    seen[position] = 1;
  }
}

/** Moves the totals that were seen to the front, and gives their positions. */
function compact(totals: TypedArray, seen: Uint8Array, positions: Uint32Array): Uint32Array {
  let count = 0;
  for (let position = 0; position < seen.length; position++) {
    totals[count] = totals[position];
    positions[count] = position;
    count += seen[position];
  }
  return positions.subarray(0, count);
}

function scatterEach(region: Region, positions: Positions, source: LocalBuffer, op: OpCode | null): void {
  const { transfers, inOrder } = sortByOwner(region, positions);
  self.mover.copy(inOrder, 0, source, 0, positions.length);
  putAll(transfers, op);
}

/** Changes nothing if an owner is known to have failed. */
export function putAll(transfers: readonly Transfer[], op: OpCode | null): void {
  for (const { target } of transfers) target.check();
  for (const { target, layout, buffer } of transfers) put(target, layout, buffer, op, null);
}

/** The buffer's typed array, if that has just its elements, and they are of `type`. */
function arrayOf({ array, layout }: LocalBuffer, type: TypeCode): TypedArray | null {
  const whole = layout.contiguous && layout.type === type && layout.length === array?.length;
  return whole && typeOfArray(array) === type ? array : null;
}

/**
 * Makes one indexed transfer for each owner of some elements, out of a new array that `inOrder` shows in their first
 * order. The sort is stable, so the last of a repeated position stays the last.
 */
function sortByOwner(region: Region, positions: Positions) {
  const { block, decomposition } = region.storage;
  const { length } = positions;
  const type = region.item.unit;
  const size = SIZE[type];
  const [places, offsets, sorted] = [new Uint32Array(length), new Uint32Array(length), new Uint32Array(length)];
  const starts = new Uint32Array(block.group.size + 1);
  for (let k = 0; k < length; k++) {
    offsets[k] = region.locate(positions[k]);
    starts[(places[k] = region.owner) + 1]++;
  }
  for (let owner = 1; owner < starts.length; owner++) starts[owner] += starts[owner - 1];
  const next = starts.slice();
  for (let k = 0; k < length; k++) {
    const place = next[places[k]]++;
    sorted[place] = offsets[k];
    places[k] = place * size;
  }
  const bytes = new Uint8Array(length * size);
  const transfers: Transfer[] = [];
  for (let owner = 0; owner < block.group.size; owner++) {
    const index = sorted.subarray(starts[owner], starts[owner + 1]);
    if (index.length === 0) continue;
    transfers.push({
      target: block.target(owner),
      layout: Layout.indexed(type, 0, index, 0, decomposition.partBytes(owner)),
      buffer: LocalBuffer.inArray(bytes, Layout.contiguous(type, starts[owner] * size, index.length)),
    });
  }
  return { transfers, inOrder: LocalBuffer.inArray(bytes, Layout.indexed(type, 0, places, 0, bytes.length)) };
}
