// Reductions of values and of buffers.

import { OpCode } from "../../transport/memory/types.js";
import { reentrant } from "../base/call.js";
import { OP_NAMES } from "../base/elements.js";
import { self } from "../rma/image.js";
import { DATA, DONE, foldTree, type Exchange, type Operand } from "./exchange.js";
import { Signature } from "./signature.js";

// The tables go by operator code, less `OpCode.Sum`.

const BIGINTS: ((a: bigint, b: bigint) => bigint)[] = [
  (a, b) => a + b,
  (a, b) => a * b,
  (a, b) => (a < b ? a : b),
  (a, b) => (a > b ? a : b),
  (a, b) => a & b,
  (a, b) => a | b,
  (a, b) => a ^ b,
];

const NUMBERS: ((a: number, b: number) => number)[] = [
  (a, b) => a + b,
  (a, b) => a * b,
  Math.min,
  Math.max,
  // JavaScript's own bitwise operators would cut a number to 32 bits.
  ...BIGINTS.slice(OpCode.And - OpCode.Sum).map((op) => (a: number, b: number) => Number(op(BigInt(a), BigInt(b)))),
];

const IDENTITIES = [0, 1, Infinity, -Infinity, -1, 0, 0];
const CALLS = OP_NAMES.map((op) => (op === "sum" || op === "min" || op === "max" ? op : `reduce with "${op}"`));
const OF_NUMBER = CALLS.map((call) => new Signature(`${call} of a number`));
const OF_BOOLEAN = CALLS.map((call) => new Signature(`${call} of a boolean`));
const OF_BIGINT = CALLS.map((call) => new Signature(`${call} of a bigint`));
const BY_FUNCTION = new Signature("reduce with a function");

export function reduceNumber(exchange: Exchange, op: OpCode, value: number): number {
  return canonical(exchange.allreduce(OF_NUMBER[op - OpCode.Sum], value, NUMBERS[op - OpCode.Sum]));
}

export function reduceBoolean(exchange: Exchange, op: OpCode, value: boolean): boolean {
  return exchange.allreduce(OF_BOOLEAN[op - OpCode.Sum], Number(value), NUMBERS[op - OpCode.Sum]) !== 0;
}

export function reduceBigInt(exchange: Exchange, op: OpCode, value: bigint): bigint {
  return fold(exchange.gatherValues(OF_BIGINT[op - OpCode.Sum], value), BIGINTS[op - OpCode.Sum]);
}

/** Every image folds all the values itself, so a function that throws does so on all, and holds nobody up. */
export function reduceValue<V>(exchange: Exchange, combine: (a: V, b: V) => V, value: V): V {
  return fold(exchange.gatherValues(BY_FUNCTION, value), combine);
}

export function scan(exchange: Exchange, op: OpCode, value: number, exclusive: boolean): number {
  const signature = new Signature(`${exclusive ? "exclusive " : ""}scan with "${OP_NAMES[op - OpCode.Sum]}"`);
  const values = exchange.gatherValues(signature, value).slice(0, exchange.index + (exclusive ? 0 : 1));
  return values.length === 0 ? IDENTITIES[op - OpCode.Sum] : canonical(fold(values, NUMBERS[op - OpCode.Sum]));
}

/** In place. `what` describes the data, as in "f64 [3, 4]". A root of -1 gives every image the result. */
export function reduce(exchange: Exchange, op: OpCode, data: Operand, what: string, root: number): void {
  const signature = new Signature(`${CALLS[op - OpCode.Sum]} of ${what}${root < 0 ? "" : ` to image ${root}`}`);
  exchange.reduce(signature, op, data, root);
  self.observer?.overwritten?.(data.buffer);
}

/** In place, on exposed bytes. `combine` gives a new array; only images that get the result call it. */
export function reduceWith(
  exchange: Exchange,
  combine: (left: Uint8Array, right: Uint8Array) => Uint8Array,
  data: Uint8Array,
  what: string,
  root: number,
): void {
  exchange.barrier(new Signature(`reduce_with of ${what}, root ${root}`));
  const parts = exchange.allgather(DATA, data.slice());
  if (root < 0 || root === exchange.index) data.set(reentrant(() => fold(parts, combine)));
  exchange.barrier(DONE);
}

function fold<V>(values: readonly V[], combine: (a: V, b: V) => V): V {
  return foldTree(0, values.length, (index) => values[index], combine);
}

function canonical(value: number): number {
  return Number.isNaN(value) ? NaN : value;
}
