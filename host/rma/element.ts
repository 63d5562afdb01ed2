// One-sided access to single elements: plain, and atomic.

import { copyVariable, loadElement, storeElement } from "../../transport/copy/element.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, AtomicOp, OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import type { RemoteSegment } from "../../transport/shm/remote-segment.js";
import { fail, protect } from "../base/call.js";
import { TYPE_NAMES } from "../base/elements.js";
import { self } from "./image.js";
import { fence } from "./order.js";
import type { Target } from "./target.js";
import { get, put } from "./transfer.js";

export type ElementValue = number | bigint;

/** By atomic operator: the accumulate that does the same, and needs no answer. */
const ACCUMULATES = [undefined, OpCode.Replace, OpCode.Sum, OpCode.And, OpCode.Or, OpCode.Xor];
/** An atomic's operand and its expected value, in the first cache line of a thread's scratch area. */
const OPERAND = 8;
const EXPECTED = 16;

/** By type: one element, to carry a scalar through a transfer. */
const cells = ARRAY.slice(0, TypeCode.C64).map((kind, type) =>
  LocalBuffer.whole(new kind(new ArrayBuffer(SIZE[type]), 0, 1), type),
);

/** A source of `length` elements that all have this value. It is valid until the next one. */
export function scalarSource(type: TypeCode, value: ElementValue, length: number): LocalBuffer {
  const { array } = cells[type];
  storeElement(array!, type, 0, value);
  return LocalBuffer.inArray(array!, Layout.row(type, 0, length, 0));
}

export function load(target: Target, type: TypeCode, offset: number): ElementValue {
  get(target, Layout.contiguous(type, offset, 1), cells[type]);
  return loadElement(cells[type].array!, type, 0);
}

export function store(target: Target, type: TypeCode, offset: number, value: ElementValue): void {
  const segment = target.access(offset, offset + SIZE[type]);
  if (segment.putScalar === undefined) {
    return put(target, Layout.contiguous(type, offset, 1), scalarSource(type, value, 1), null, null);
  }
  protect(() => segment.putScalar!(type, offset, value));
}

export function isAtomic(op: AtomicOp, type: TypeCode): boolean {
  if (op >>> 0 > AtomicOp.CompareExchange || type < TypeCode.I32) return false;
  return type <= TypeCode.U64 || (type <= TypeCode.F64 && (op < AtomicOp.And || op > AtomicOp.Xor));
}

export function checkAtomic(op: AtomicOp, type: TypeCode): void {
  if (isAtomic(op, type)) return;
  if (!isAtomic(AtomicOp.Load, type)) {
    fail("INVALID_ARGUMENT", `atomics need a real type of 32 or 64 bits, not ${TYPE_NAMES[type]}`);
  }
  if (!isAtomic(op, TypeCode.I32)) fail("INVALID_ARGUMENT", `there is no atomic operator ${op}`);
  fail("INVALID_ARGUMENT", `that atomic operator is not defined for ${TYPE_NAMES[type]}`);
}

/** Returns the earlier value. `checkAtomic` has passed, and the element is aligned. */
export function atomic(
  target: Target,
  op: AtomicOp,
  type: TypeCode,
  offset: number,
  value: ElementValue,
  expected: ElementValue,
) {
  const segment = beforeAtomic(target, op, type, offset);
  return protect(atomicOn, segment, op, type, offset, value, expected);
}

function atomicOn(
  segment: RemoteSegment,
  op: AtomicOp,
  type: TypeCode,
  offset: number,
  value: ElementValue,
  expected: ElementValue,
) {
  return segment.atomic(op, type, offset, value, expected);
}

/**
 * An atomic whose operands and result lie at addresses in this image's memory; with an `old` of 0 there is no result.
 * Floats keep their bits. With no result to give, an update does not wait for another process.
 */
export function atomicAt(
  target: Target,
  op: AtomicOp,
  type: TypeCode,
  offset: number,
  value: number,
  expected: number,
  old: number,
): void {
  const { memory, address } = beforeAtomic(target, op, type, offset);
  const home = self.memory;
  const size = SIZE[type];
  if (memory !== null) {
    const { scratch } = memory;
    if (op !== AtomicOp.Load) copyVariable(size, memory, scratch + OPERAND, home, value);
    if (op === AtomicOp.CompareExchange) copyVariable(size, memory, scratch + EXPECTED, home, expected);
    memory.kernels.atomicInPlace(op, type, self.process.stripeLocks(target.image), address + offset, scratch + OPERAND);
    if (old !== 0) copyVariable(size, home, old, memory, scratch + OPERAND);
    return;
  }
  const own = (as: TypeCode, at: number) => LocalBuffer.inMemory(home, 0, Layout.contiguous(as, at, 1));
  if (old === 0 && ACCUMULATES[op] !== undefined) {
    return put(target, Layout.contiguous(type, offset, 1), own(type, value), ACCUMULATES[op], null);
  }
  const as = op === AtomicOp.Add ? type : size === 4 ? TypeCode.I32 : TypeCode.I64;
  const read = (at: number): ElementValue => {
    self.mover.copy(cells[as], 0, own(as, at), 0, 1);
    return loadElement(cells[as].array!, as, 0);
  };
  const found = atomic(target, op, as, offset, read(value), read(expected));
  if (old !== 0) self.mover.copy(own(as, old), 0, scalarSource(as, found, 1), 0, 1);
}

/** An atomic update is an ordering call, and a load is not. */
function beforeAtomic(target: Target, op: AtomicOp, type: TypeCode, offset: number) {
  const segment = target.access(offset, offset + SIZE[type]);
  if (op !== AtomicOp.Load) fence(target.image);
  return segment;
}
