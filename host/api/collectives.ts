// Decodes the arguments of a team's collectives for host/collectives.

import { ARRAY, isBigInt, OpCode, TypeCode } from "../../transport/memory/types.js";
import type { Section } from "../arrays/section.js";
import { checkChoice, checkOptions, isAsync, listOf } from "../base/arguments.js";
import { fail, reentrant } from "../base/call.js";
import { checkOp, OP_NAMES, readComplex, TYPE_NAMES } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { broadcast as broadcastValue } from "../collectives/broadcast.js";
import type { Exchange } from "../collectives/exchange.js";
import { allGather as allGatherBuffer, allToAllV } from "../collectives/gather.js";
import { CollectiveOperand, shapeOf } from "../collectives/operand.js";
import * as reductions from "../collectives/reduce.js";
import { Signature, SignatureTemplate } from "../collectives/signature.js";
import { exchangeValues } from "../collectives/values.js";
import { pack, packAll } from "../p2p/packed.js";
import type { Group } from "../teams/group.js";
import { checkNumbers, isGiven, MOST_RECENT_BYTES, operandOf, recentOperand } from "./operands.js";

const ALL_GATHER = new Signature("allGather");
const ALL_TO_ALL = new Signature("allToAll");
const GATHER_INTO = new SignatureTemplate((_, __, block) => `allGather of ${block} into an array`);
const ALL_TO_ALL_INTO = new SignatureTemplate((_, __, block) => `allToAll of blocks of ${block}`);

/** What the latest list of numbers was copied to. It is taken out while in use, since getters may reduce too. */
let spare: CollectiveOperand | null = null;

// These three come before a call's checks. They give undefined for all but the common case: see host/rma/quick.ts.

export function tryReduce({ exchange: { quick } }: Group, value: unknown, op: OpCode): unknown {
  if (quick === null) return undefined;
  if (typeof value === "number") return reductions.reduceNumberQuickly(quick, op, value);
  const operand = ArrayBuffer.isView(value) ? recentOperand(value) : null;
  return operand !== null && reductions.reduceQuickly(quick, op, operand) ? value : undefined;
}

export function tryBroadcast({ exchange: { quick }, size }: Group, value: unknown, root: number): unknown {
  if (quick === null || !ArrayBuffer.isView(value) || !Number.isInteger(root) || root < 0 || root >= size)
    return undefined;
  const operand = recentOperand(value);
  return operand !== null && quick.broadcast(operand, root) ? value : undefined;
}

export function tryAllGather({ exchange: { quick } }: Group, value: unknown): unknown {
  return quick !== null && typeof value === "number" ? quick.gatherNumber(ALL_GATHER, value) : undefined;
}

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
    checkOp(op, ArrayBuffer.isView(value) ? operand.type : (value as Section).uniformCode);
    reductions.reduce(exchange, code, operand, root);
    return value;
  }
  return reduceComplex(exchange, value, op);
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

export function allGather(group: Group, value: unknown, into?: unknown): unknown {
  const { exchange, size } = group;
  if (!isGiven(into)) return exchangeValues(exchange, ALL_GATHER, [pack(value)]);
  const result = checkNumbers(into, "the result");
  const source = sourceFor(result, value);
  const { length } = source.buffer.layout;
  if (result.buffer.layout.length !== size * length) {
    fail("SHAPE_MISMATCH", `the result has ${result.buffer.layout.length} elements, for ${size} times ${length}`);
  }
  allGatherBuffer(exchange, GATHER_INTO.of(0, 0, shapeOf(source.type, length)), source, result);
  return into;
}

export function allToAll(group: Group, values: unknown, into?: unknown): unknown {
  if (isGiven(into)) return allToAllInto(group, values, into);
  if (!Array.isArray(values))
    fail("INVALID_ARGUMENT", `expected an array with a value for each image, not ${show(values)}`);
  const list = listOf(values);
  if (list.length !== group.size) fail("SHAPE_MISMATCH", `got ${list.length} values for ${group.size} images`);
  return exchangeValues(group.exchange, ALL_TO_ALL, packAll(list));
}

function reduceComplex(exchange: Exchange, value: unknown, op: unknown): unknown {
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

function allToAllInto({ exchange, size }: Group, values: unknown, into: unknown): unknown {
  const result = checkNumbers(into, "the result");
  const source = sourceFor(result, values);
  const { length } = source.buffer.layout;
  if (length % size !== 0) fail("SHAPE_MISMATCH", `${length} elements do not make ${size} equal blocks`);
  if (result.buffer.layout.length !== length) {
    fail("SHAPE_MISMATCH", `the result has ${result.buffer.layout.length} elements, and the source ${length}`);
  }
  allToAllV(exchange, ALL_TO_ALL_INTO.of(0, 0, shapeOf(source.type, length / size)), source, null, result, null);
  return into;
}

/** The elements travel in the result's type. */
function sourceFor({ type }: CollectiveOperand, value: unknown): CollectiveOperand {
  const source = checkNumbers(value, "the source");
  if (source.type === type) return source;
  if (isBigInt(source.type) !== isBigInt(type)) {
    const types = `${TYPE_NAMES[source.type]} and ${TYPE_NAMES[type]}`;
    fail("INVALID_ARGUMENT", `${types} do not mix: one holds bigints, the other numbers`);
  }
  return new CollectiveOperand(source.buffer, source.exposed, undefined, type);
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

function takeSpare(type: TypeCode, length: number): CollectiveOperand {
  const found = spare;
  spare = null;
  if (found?.type === type && found.buffer.array!.length === length) return found;
  return CollectiveOperand.whole(new ARRAY[type](length), type);
}

function checkOperand(value: unknown, op: OpCode): number {
  if (typeof value !== "number") fail("INVALID_ARGUMENT", `expected a number, not ${show(value)}`);
  if (op >= OpCode.And && !Number.isSafeInteger(value)) {
    fail("INVALID_ARGUMENT", `"${OP_NAMES[op - OpCode.Sum]}" takes integers, not ${show(value)}`);
  }
  return value;
}
