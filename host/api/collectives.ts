// Decodes the arguments of a team's collectives for host/collectives.

import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, OpCode, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { Section } from "../arrays/section.js";
import { checkChoice, checkOptions, isAsync, listOf } from "../base/arguments.js";
import { fail, reentrant } from "../base/call.js";
import { checkOp, OP_NAMES, readComplex, squeeze, TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { broadcast as broadcastValue } from "../collectives/broadcast.js";
import { allToAllValues } from "../collectives/gather.js";
import { Operand } from "../collectives/operand.js";
import * as reductions from "../collectives/reduce.js";
import { Signature } from "../collectives/signature.js";
import { Basic } from "../datatypes/basic.js";
import { self } from "../rma/image.js";
import type { Group } from "../teams/group.js";

/** The latest small operands, since working one out takes longer than its collective. This keeps them alive. */
const recent: { value: unknown; operand: Operand }[] = [];
const MOST_RECENT = 4;
const MOST_RECENT_BYTES = 2 ** 16;
let oldest = 0;
/** What the latest list of numbers was copied to. It is taken out while in use, since getters may reduce too. */
let spare: Operand | null = null;

export function reduce(group: Group, value: unknown, op: unknown, options?: { root?: number }): unknown {
  const { exchange } = group;
  const given = options === undefined ? undefined : checkOptions(options, ["root"]).root;
  if (given !== undefined) group.member(given);
  if (typeof op === "function") {
    if (isAsync(op)) fail("INVALID_ARGUMENT", "the function must not be async");
    return reductions.reduceValue(exchange, op as (a: unknown, b: unknown) => unknown, value);
  }
  const code = checkOp(op);
  if (typeof value === "number") return reductions.reduceNumber(exchange, code, checkOperand(value, code));
  if (typeof value === "bigint") return reductions.reduceBigInt(exchange, code, value);
  if (typeof value === "boolean") {
    if (code < OpCode.And) fail("INVALID_ARGUMENT", `${show(op)} is not defined for booleans`);
    return reductions.reduceBoolean(exchange, code, value);
  }
  const root = given ?? -1;
  if (Array.isArray(value)) return reduceNumbers(group, value, op, root);
  const operand = operandOf(value);
  if (operand !== null) {
    checkOp(op, value instanceof Section ? value.uniformCode : operand.type);
    reductions.reduce(exchange, code, operand, root);
    return value;
  }
  const kinds = "a number, a bigint, an array of numbers, a typed array or a section";
  const complex = reentrant(() => readComplex(value));
  if (complex === null) fail("INVALID_ARGUMENT", `${show(op)} takes ${kinds}, not ${show(value)}`);
  const copy = takeSpare(TypeCode.C128, 2);
  const parts = copy.buffer.array as Float64Array;
  [parts[0], parts[1]] = complex;
  reductions.reduce(exchange, checkOp(op, TypeCode.C128), copy, -1);
  spare = copy;
  return { re: parts[0], im: parts[1] };
}

export function scan(group: Group, value: unknown, op: unknown, options?: { exclusive?: boolean }): number | bigint {
  const exclusive = checkChoice(checkOptions(options, ["exclusive"]).exclusive, "exclusive", [false, true]);
  const code = checkOp(op);
  if (typeof value === "bigint") return reductions.scanBigInt(group.exchange, code, value, exclusive);
  return reductions.scan(group.exchange, code, checkOperand(value, code), exclusive);
}

export function broadcast(group: Group, value: unknown, root: number): unknown {
  group.member(root);
  return broadcastValue(group.exchange, value, operandOf(value), root);
}

export function allToAll(group: Group, values: unknown): unknown[] {
  if (!Array.isArray(values))
    fail("INVALID_ARGUMENT", `expected an array with a value for each image, not ${show(values)}`);
  const list = listOf(values);
  if (list.length !== group.size) fail("SHAPE_MISMATCH", `got ${list.length} values for ${group.size} images`);
  return allToAllValues(group.exchange, list);
}

function reduceNumbers(group: Group, values: unknown[], op: unknown, root: number): unknown[] {
  const code = checkOp(op);
  const receives = root < 0 || root === group.index;
  const whole = code >= OpCode.And;
  const length = reentrant(() => values.length);
  if (receives && length > 0 && Object.isFrozen(values)) {
    fail("INVALID_ARGUMENT", "the array is frozen, and is reduced in place: pass a copy");
  }
  const copy = takeSpare(whole ? TypeCode.I64 : TypeCode.F64, length);
  const array = copy.buffer.array!;
  reentrant(() =>
    whole ? readIntegers(values, array as BigInt64Array, code) : readDoubles(values, array as Float64Array),
  );
  reductions.reduce(group.exchange, code, copy, root);
  if (receives && whole) array.forEach((value, k) => (values[k] = Number(value)));
  else if (receives) writeDoubles(values, array as Float64Array);
  if (copy.bytes <= MOST_RECENT_BYTES) spare = copy;
  return values;
}

// Each of these loops meets one kind of typed array, so that V8 need not box the elements.

function readDoubles(values: unknown[], into: Float64Array): void {
  for (let k = 0; k < into.length; k++) {
    const value = values[k];
    into[k] = typeof value === "number" ? value : checkOperand(value, OpCode.Sum);
  }
}

function writeDoubles(values: unknown[], from: Float64Array): void {
  for (let k = 0; k < from.length; k++) values[k] = from[k];
}

function readIntegers(values: unknown[], into: BigInt64Array, op: OpCode): void {
  for (let k = 0; k < into.length; k++) into[k] = BigInt(checkOperand(values[k], op));
}

function takeSpare(type: TypeCode, length: number): Operand {
  const found = spare;
  spare = null;
  if (found?.type === type && found.buffer.array!.length === length) return found;
  return Operand.whole(new ARRAY[type](length), type);
}

/** The elements of a typed array, or of a section, which must be this image's. Null for anything else. */
function operandOf(value: unknown): Operand | null {
  if (typeof value !== "object") return null;
  const address = value instanceof Section ? ownAddress(value) : -1;
  for (let k = 0; k < recent.length; k++) {
    if (recent[k].value !== value) continue;
    // A typed array may have been resized or transferred since.
    if (address >= 0 || (value as TypedArray).byteLength === recent[k].operand.bytes) return recent[k].operand;
  }
  let operand: Operand;
  if (value instanceof Section) {
    operand = Operand.of(value.buffer ?? LocalBuffer.inMemory(self.memory, address, value.layout), shapeOf(value));
  } else {
    const type = typeOfArray(value);
    if (type === undefined) return null;
    operand = Operand.whole(value as TypedArray, type);
  }
  if (operand.bytes <= MOST_RECENT_BYTES) recent[oldest++ % MOST_RECENT] = { value, operand };
  return operand;
}

function ownAddress(section: Section): number {
  const { target, layout } = section;
  const { address } = target.access(layout.low, layout.high);
  if (target.image === self.image) return address;
  const cause = `${section.describe()} lies on another image: each image brings its own part`;
  return fail("INVALID_ARGUMENT", cause, target.index);
}

/** What the images must agree on, as in "f64 [3, 4]"; undefined where type and length say it all. */
function shapeOf({ item, length, extents, layout }: Section): Signature | undefined {
  if (item.signature.mixed) {
    const all = item.signature.repeat(length);
    return new Signature(`${all.length} elements of mixed types, with signature ${all.hash.toString(36)}`);
  }
  const shape = item instanceof Basic ? squeeze(extents) : [];
  return shape.length > 1 ? new Signature(`${TYPE_NAMES[layout.type]} [${shape.join(", ")}]`) : undefined;
}

function checkOperand(value: unknown, op: OpCode): number {
  if (typeof value !== "number") fail("INVALID_ARGUMENT", `expected a number, not ${show(value)}`);
  if (op >= OpCode.And && !Number.isSafeInteger(value)) {
    fail("INVALID_ARGUMENT", `"${OP_NAMES[op - OpCode.Sum]}" takes integers, not ${show(value)}`);
  }
  return value;
}
