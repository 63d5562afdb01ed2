// Reductions of values and of buffers.

import { imageName } from "../../transport/memory/image-names.js";
import { OpCode, TypeCode } from "../../transport/memory/types.js";
import { protect, reentrant } from "../base/call.js";
import { OP_NAMES } from "../base/elements.js";
import { self } from "../rma/image.js";
import { foldTree, type Exchange } from "./exchange.js";
import { observeAfter, observeBefore, type CollectiveOperand } from "./operand.js";
import type { QuickSteps } from "./quick-steps.js";
import { DATA, DONE, Signature, SignatureTemplate } from "./signature.js";
import { exchangeSmall } from "./speculation.js";

// The tables go by operator code, less `OpCode.Sum`.

const NUMBERS: ((a: number, b: number) => number)[] = [(a, b) => a + b, (a, b) => a * b, Math.min, Math.max];
const BIGINTS: ((a: bigint, b: bigint) => bigint)[] = [
  (a, b) => a + b,
  (a, b) => a * b,
  (a, b) => (a < b ? a : b),
  (a, b) => (a > b ? a : b),
  (a, b) => a & b,
  (a, b) => a | b,
  (a, b) => a ^ b,
];

const IDENTITIES = [0, 1, Infinity, -Infinity, -1, 0, 0];
const CALLS = OP_NAMES.map((op) => (op === "sum" || op === "min" || op === "max" ? op : `reduce with "${op}"`));
const OF_NUMBER = CALLS.map((call) => new Signature(`${call} of a number`));
const OF_BOOLEAN = CALLS.map((call) => new Signature(`${call} of a boolean`));
const OF_BIGINT = CALLS.map((call) => new Signature(`${call} of a bigint`));
const BY_FUNCTION = new Signature("reduce with a function");
const OF_ARRAY = arraySignature("");
const OF_BIGINTS = new Signature(" of a bigint");
const SCAN = new SignatureTemplate(
  (op, exclusive, kind) => `${exclusive ? "exclusive " : ""}scan${kind} with "${OP_NAMES[op - OpCode.Sum]}"`,
);

/** For `reduce`. `manner` tells its front ends apart. */
export function arraySignature(manner: string): SignatureTemplate {
  return new SignatureTemplate(
    (op, root, shape) => `${CALLS[op - OpCode.Sum]} of ${shape}${manner}${root < 0 ? "" : ` to ${imageName(root)}`}`,
  );
}

/** Gives undefined if the kernels decline. The operator is not bitwise. */
export function reduceNumberQuickly(quick: QuickSteps, op: OpCode, value: number): number | undefined {
  return quick.reduceNumber(OF_NUMBER[op - OpCode.Sum], op, value);
}

/** As `reduce` to all. Gives false if the kernels decline. */
export function reduceQuickly(quick: QuickSteps, op: OpCode, data: CollectiveOperand): boolean {
  return quick.reduce(OF_ARRAY.of(op, -1, data.shape), op, data);
}

/** A bitwise operator takes safe integers. */
export function reduceNumber(exchange: Exchange, op: OpCode, value: number, signature = OF_NUMBER[op - OpCode.Sum]) {
  if (op < OpCode.And) return canonical(protect(() => exchange.reduceNumber(signature, op, value)));
  // JavaScript's own bitwise operators would cut a number to 32 bits.
  return protect(() => {
    const at = exchange.begin(8);
    exchange.payloadMemory.data.setBigInt64(at, BigInt(value), true);
    exchange.exchange(signature, 0, op, TypeCode.I64);
    const result = exchange.resultMemory.data.getBigInt64(exchange.reduced(op, TypeCode.I64, 8), true);
    exchange.end();
    return Number(result);
  });
}

export function reduceBoolean(exchange: Exchange, op: OpCode, value: boolean): boolean {
  return reduceNumber(exchange, op, Number(value), OF_BOOLEAN[op - OpCode.Sum]) !== 0;
}

export function reduceBigInt(exchange: Exchange, op: OpCode, value: bigint): bigint {
  return fold(exchange.gatherValues(OF_BIGINT[op - OpCode.Sum], value), BIGINTS[op - OpCode.Sum]);
}

/** Every image folds all the values itself, so a function that throws does so on all, and holds nobody up. */
export function reduceValue<V>(exchange: Exchange, combine: (a: V, b: V) => V, value: V): V {
  return fold(exchange.gatherValues(BY_FUNCTION, value), combine);
}

export function scan(exchange: Exchange, op: OpCode, value: number, exclusive: boolean): number {
  const values = scanned(exchange, SCAN.of(op, Number(exclusive)), value, exclusive);
  if (values.length === 0) return IDENTITIES[op - OpCode.Sum];
  if (op < OpCode.And) return canonical(fold(values, NUMBERS[op - OpCode.Sum]));
  return Number(fold(values.map(BigInt), BIGINTS[op - OpCode.Sum]));
}

/** A bigint has no infinities, so the limits of "i64" stand for them. */
export function scanBigInt(exchange: Exchange, op: OpCode, value: bigint, exclusive: boolean): bigint {
  const values = scanned(exchange, SCAN.of(op, Number(exclusive), OF_BIGINTS), value, exclusive);
  if (values.length > 0) return fold(values, BIGINTS[op - OpCode.Sum]);
  return op === OpCode.Min ? 2n ** 63n - 1n : op === OpCode.Max ? -(2n ** 63n) : BigInt(IDENTITIES[op - OpCode.Sum]);
}

function scanned<V>(exchange: Exchange, signature: Signature, value: V, exclusive: boolean): V[] {
  const values = exchange.gatherValues(signature, value);
  values.length = exchange.index + (exclusive ? 0 : 1);
  return values;
}

/** In place. A root of -1 gives every image the result; with another, the other images keep their data. */
export function reduce(exchange: Exchange, op: OpCode, data: CollectiveOperand, root: number, call = OF_ARRAY): void {
  const signature = call.of(op, root, data.shape);
  const written = root < 0 || root === exchange.index;
  if (self.observer !== null) observeBefore(data, written);
  if (data.bytes <= exchange.smallBytes) exchangeSmall(exchange, signature, data, data.flags, op, storeReduced, root);
  else protect(() => exchange.reduceLarge(signature, op, data, root));
  if (self.observer !== null) observeAfter(data, written);
}

/** In place, for the runtime's own few values. */
export function reduceSmall(exchange: Exchange, signature: Signature, op: OpCode, data: CollectiveOperand): void {
  exchangeSmall(exchange, signature, data, data.flags, op, storeReduced, -1);
}

function storeReduced(exchange: Exchange, data: CollectiveOperand, op: OpCode, root: number): void {
  if (root < 0 || root === exchange.index)
    data.write(exchange.resultMemory, exchange.reduced(op, data.type, data.bytes));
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
  const parts = exchange.gatherValues(DATA, data);
  if (root < 0 || root === exchange.index) data.set(reentrant(() => fold(parts, combine)));
  exchange.barrier(DONE);
}

function fold<V>(values: readonly V[], combine: (a: V, b: V) => V): V {
  return foldTree(0, values.length, (index) => values[index], combine);
}

function canonical(value: number): number {
  return Number.isNaN(value) ? NaN : value;
}
