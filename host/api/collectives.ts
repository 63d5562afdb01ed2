// Decodes the arguments of a team's collectives for host/collectives.

import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { OpCode, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { Section } from "../arrays/section.js";
import { checkChoice, checkOptions, isAsync, listOf } from "../base/arguments.js";
import { fail, reentrant } from "../base/call.js";
import { checkOp, OP_NAMES, readComplex, squeeze, TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { broadcastValue } from "../collectives/broadcast.js";
import { operandOf } from "../collectives/exchange.js";
import { allToAllValues } from "../collectives/gather.js";
import * as reductions from "../collectives/reduce.js";
import { Basic } from "../datatypes/basic.js";
import { self } from "../rma/image.js";
import type { Group } from "../teams/group.js";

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
  const buffer = bufferOf(value);
  if (buffer !== null) {
    checkOp(op, value instanceof Section ? value.uniformCode : buffer.layout.type);
    reductions.reduce(exchange, code, operandOf(buffer), describe(value, buffer), root);
    return value;
  }
  const kinds = "a number, a bigint, an array of numbers, a typed array or a section";
  const parts = Float64Array.from(
    reentrant(() => readComplex(value)) ?? fail("INVALID_ARGUMENT", `${show(op)} takes ${kinds}, not ${show(value)}`),
  );
  reduceArray(group, parts, TypeCode.C128, op, -1);
  return { re: parts[0], im: parts[1] };
}

export function scan(group: Group, value: unknown, op: unknown, options?: { exclusive?: boolean }): number {
  const exclusive = checkChoice(checkOptions(options, ["exclusive"]).exclusive, "exclusive", [false, true]);
  const code = checkOp(op);
  return reductions.scan(group.exchange, code, checkOperand(value, code), exclusive);
}

export function broadcast(group: Group, value: unknown, root: number): unknown {
  group.member(root);
  const buffer = bufferOf(value);
  return broadcastValue(
    group.exchange,
    value,
    buffer && operandOf(buffer),
    buffer ? describe(value, buffer) : "",
    root,
  );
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
  const list = listOf(values);
  if (receives && list.length > 0 && Object.isFrozen(values)) {
    fail("INVALID_ARGUMENT", "the array is frozen, and is reduced in place: pass a copy");
  }
  const numbers = Float64Array.from(list, (value) => checkOperand(value, code));
  const whole = code >= OpCode.And;
  const array = whole ? BigInt64Array.from(numbers, BigInt) : numbers;
  reduceArray(group, array, whole ? TypeCode.I64 : TypeCode.F64, op, root);
  if (receives) for (let k = 0; k < array.length; k++) values[k] = Number(array[k]);
  return values;
}

function reduceArray(group: Group, array: TypedArray, type: TypeCode, op: unknown, root: number): void {
  const buffer = LocalBuffer.whole(array, type);
  reductions.reduce(group.exchange, checkOp(op, type), { buffer, exposed: false }, describe(array, buffer), root);
}

/** The elements of a typed array, or of a section, which must be this image's. Null for anything else. */
function bufferOf(value: unknown): LocalBuffer | null {
  if (!(value instanceof Section)) {
    const type = typeOfArray(value);
    return type === undefined ? null : LocalBuffer.whole(value as TypedArray, type);
  }
  const { target, layout } = value;
  const { address } = target.access(layout.low, layout.high);
  if (target.image !== self.image) {
    fail("INVALID_ARGUMENT", `${value.describe()} lies on another image: each image brings its own part`, target.index);
  }
  return value.buffer ?? LocalBuffer.inMemory(self.memory, address, layout);
}

/** What the images must agree on, as in "f64 [3, 4]". */
function describe(value: unknown, { layout }: LocalBuffer): string {
  if (value instanceof Section && value.item.signature.mixed) {
    const { hash, length } = value.item.signature.repeat(value.length);
    return `${length} elements of mixed types, with signature ${hash.toString(36)}`;
  }
  const shape = value instanceof Section && value.item instanceof Basic ? squeeze(value.extents) : [layout.length];
  return `${TYPE_NAMES[layout.type]} [${shape.join(", ") || 1}]`;
}

function checkOperand(value: unknown, op: OpCode): number {
  if (typeof value !== "number") fail("INVALID_ARGUMENT", `expected a number, not ${show(value)}`);
  if (op >= OpCode.And && !Number.isSafeInteger(value)) {
    fail("INVALID_ARGUMENT", `"${OP_NAMES[op - OpCode.Sum]}" takes integers, not ${show(value)}`);
  }
  return value;
}
