import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { OpCode, TypeCode } from "../../transport/memory/types.js";
import { checkOp, isComplexNumber, OP_NAMES, type Op } from "../base/elements.js";
import { deserialize, serialize } from "../base/serialize.js";
import { checkChoice, checkOptions, isAsync } from "../base/arguments.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Group } from "../teams/group.js";
import { foldTree, type Folding } from "./exchange.js";
import { describeInPlace, inPlace, type InPlace } from "./in-place.js";
import { Signature } from "./signature.js";

const BIGINT_OPS: Record<Op, (a: bigint, b: bigint) => bigint> = {
  sum: (a, b) => a + b,
  prod: (a, b) => a * b,
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
};

/** JavaScript's own bitwise operators would cut a number to 32 bits. */
function exactly(op: Op): (a: number, b: number) => number {
  return (a, b) => Number(BIGINT_OPS[op](BigInt(a), BigInt(b)));
}

const NUMBER_OPS: Record<Op, [combine: (a: number, b: number) => number, identity: number]> = {
  sum: [(a, b) => a + b, 0],
  prod: [(a, b) => a * b, 1],
  min: [(a, b) => Math.min(a, b), Infinity],
  max: [(a, b) => Math.max(a, b), -Infinity],
  and: [exactly("and"), -1],
  or: [exactly("or"), 0],
  xor: [exactly("xor"), 0],
};

const writeNumber = (view: DataView, at: number, value: number): void => view.setFloat64(at, value, true);
const readNumber = (view: DataView, at: number): number => view.getFloat64(at, true);

/** By operator code, less `OpCode.Sum`. */
const NUMBER_REDUCTIONS = OP_NAMES.map((op) => ({
  signature: new Signature(`${nameOf(op)} of a number`),
  folding: { bytes: 8, write: writeNumber, read: readNumber, combine: NUMBER_OPS[op][0] } satisfies Folding<number>,
}));

const BY_FUNCTION = new Signature("reduce with a function");

function nameOf(op: Op): string {
  return op === "sum" || op === "min" || op === "max" ? op : `reduce with "${op}"`;
}

export function reduce(group: Group, value: unknown, op: unknown, options?: { root?: number }): unknown {
  const given = options === undefined ? undefined : checkOptions(options, ["root"]).root;
  if (given !== undefined) group.member(given);
  if (typeof op === "function") {
    if (isAsync(op)) fail("INVALID_ARGUMENT", "the function must not be async");
    return foldGathered(group, BY_FUNCTION, value, op as (a: unknown, b: unknown) => unknown);
  }
  const code = checkOp(op);
  if (typeof value === "number") {
    checkOperand(value, code);
    const { signature, folding } = NUMBER_REDUCTIONS[code - OpCode.Sum];
    return canonical(group.exchange.fold(signature, value, folding));
  }
  const name = nameOf(op as Op);
  if (typeof value === "bigint")
    return foldGathered(group, new Signature(`${name} of a bigint`), value, BIGINT_OPS[op as Op]);
  if (typeof value === "boolean") {
    if (code < OpCode.And) fail("INVALID_ARGUMENT", `${show(op)} is not defined for booleans`);
    const { folding } = NUMBER_REDUCTIONS[code - OpCode.Sum];
    return group.exchange.fold(new Signature(`${name} of a boolean`), Number(value), folding) !== 0;
  }
  if (Array.isArray(value)) return reduceNumbers(group, value, op as Op, given);
  const data = inPlace(value);
  if (data === null && isComplexNumber(value)) {
    const parts = Float64Array.of(value.re, value.im);
    reduceInPlace(group, { span: LocalBuffer.whole(parts, TypeCode.C128), shape: [] }, op as Op);
    return { re: parts[0], im: parts[1] };
  }
  if (data === null) {
    const kinds = "a number, a bigint, an array of numbers, a typed array or a section";
    fail("INVALID_ARGUMENT", `${show(op)} takes ${kinds}, not ${show(value)}`);
  }
  reduceInPlace(group, data, op as Op, given);
  return value;
}

export function scan(group: Group, value: unknown, op: unknown, options?: { exclusive?: boolean }): number {
  const exclusive = checkChoice(checkOptions(options, ["exclusive"]).exclusive, "exclusive", [false, true]);
  checkOperand(value, checkOp(op));
  const signature = new Signature(`${exclusive ? "exclusive " : ""}scan with "${op as Op}"`);
  const parts = group.exchange.gather(signature, serialize(value));
  const count = exclusive ? group.index : group.index + 1;
  const [combine, identity] = NUMBER_OPS[op as Op];
  return count === 0
    ? identity
    : canonical(foldTree(0, count, (index) => deserialize(parts[index]) as number, combine));
}

export function reduceInPlace(group: Group, data: InPlace, op: Op, root?: number): void {
  if (data.mixed !== undefined) fail("INVALID_ARGUMENT", "the elements differ in type: take one field at a time");
  const code = checkOp(op, data.span.layout.type);
  const signature = new Signature(
    `${nameOf(op)} of ${describeInPlace(data)}${root === undefined ? "" : ` to image ${root}`}`,
  );
  group.exchange.reduce(signature, code, data.span, root ?? -1);
  self.observer?.overwritten?.(data.span);
}

function reduceNumbers(group: Group, values: unknown[], op: Op, root?: number): unknown[] {
  const code = checkOp(op);
  const receives = root === undefined || root === group.index;
  if (receives && values.length > 0 && Object.isFrozen(values)) {
    fail("INVALID_ARGUMENT", "the array is frozen, and is reduced in place: pass a copy");
  }
  const numbers = Float64Array.from(values, (value) => checkOperand(value, code));
  const whole = code >= OpCode.And;
  const array = whole ? BigInt64Array.from(numbers, BigInt) : numbers;
  const shape = values.length === 1 ? [] : [values.length];
  reduceInPlace(group, { span: LocalBuffer.whole(array, whole ? TypeCode.I64 : TypeCode.F64), shape }, op, root);
  if (receives) for (let k = 0; k < array.length; k++) values[k] = Number(array[k]);
  return values;
}

/** Every image folds all the values itself, so a function that throws does so on all, and holds nobody up. */
function foldGathered<V>(group: Group, signature: Signature, value: V, combine: (a: V, b: V) => V): V {
  const parts = group.exchange.gather(signature, serialize(value));
  return foldTree(0, parts.length, (index) => deserialize(parts[index]) as V, combine);
}

function checkOperand(value: unknown, op: OpCode): number {
  if (typeof value !== "number") fail("INVALID_ARGUMENT", `expected a number, not ${show(value)}`);
  if (op >= OpCode.And && !Number.isSafeInteger(value)) {
    fail("INVALID_ARGUMENT", `"${OP_NAMES[op - OpCode.Sum]}" takes integers, not ${show(value)}`);
  }
  return value;
}

function canonical(value: number): number {
  return Number.isNaN(value) ? NaN : value;
}
