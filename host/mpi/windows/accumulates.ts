// MPI's accumulates. Each is atomic, element by element, with all others on the same type.

import { SIZE, AtomicOp, OpCode, TypeCode } from "../../../transport/memory/types.js";
import { atomic, atomicAt } from "../../rma/element.js";
import { self } from "../../rma/image.js";
import { ObservedSegment } from "../../rma/observed-segment.js";
import { Access } from "../../rma/observer.js";
import { Target, UNGUARDED } from "../../rma/target.js";
import { getAccumulate, put } from "../../rma/transfer.js";
import { ErrorClass } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { TypeGroup, type MpiDatatype } from "../datatypes/datatype.js";
import { Temporaries, type TypedBuffer } from "../datatypes/items.js";
import { operators, PredefinedOperator, toTruths } from "../datatypes/operators.js";
import { bufferAs, fillStart, layoutAs, unitOf } from "./sides.js";
import type { TargetItems, Window } from "./window.js";

const SWAPPABLE = TypeGroup.Integer | TypeGroup.Logical | TypeGroup.Byte;

export function accumulatorOf(op: number): PredefinedOperator {
  const operator = operators.get(op);
  if (operator instanceof PredefinedOperator) return operator;
  return failWith(ErrorClass.ERR_OP, "an accumulate takes only the predefined operators");
}

const computes = ({ code }: PredefinedOperator): boolean => code !== OpCode.Replace && code !== OpCode.Keep;

export function checkOperands(operator: PredefinedOperator, origin: TypedBuffer, target: TypedBuffer): void {
  if (!computes(operator) || origin.bytes === 0) return;
  operator.check(target.datatype);
  if (origin.datatype.basic?.definition === target.datatype.basic!.definition) return;
  const types = `${origin.datatype.describe()} and ${target.datatype.describe()}`;
  failWith(ErrorClass.ERR_TYPE, `${operator.name} needs one predefined type on both sides, not ${types}`);
}

export function checkSwappable(type: MpiDatatype): void {
  if (type.group & SWAPPABLE) return;
  failWith(ErrorClass.ERR_TYPE, `the type must be a predefined integer, logical or byte, not ${type.describe()}`);
}

/** Whether the kernels can update its elements. The others are read and written back, under the window's own lock. */
export function isKernelType({ basic }: MpiDatatype): boolean {
  return basic === null || (!basic.quad && basic.group !== TypeGroup.Pair);
}

/**
 * `origin` may be shorter than the target, and is not read for MPI_NO_OP. `result` gets the earlier values. A call that
 * has no request may be deferred.
 */
export function accumulate(
  { block, deferred }: Window,
  remote: TargetItems,
  operator: PredefinedOperator,
  origin: TypedBuffer,
  result: TypedBuffer | null,
  hasRequest: boolean,
): void {
  const locks = !isKernelType(remote.items.datatype);
  if (locks && result === null && !hasRequest && deferred.takes(remote.rank, origin)) {
    return deferred.add(remote.rank, origin, (copy) => applyOperator(remote, operator, copy, null));
  }
  deferred.apply();
  if (locks) block.exclusively(remote.rank, () => applyOperator(remote, operator, origin, result));
  else applyOperator(remote, operator, origin, result);
}

function applyOperator(
  remote: TargetItems,
  operator: PredefinedOperator,
  origin: TypedBuffer,
  result: TypedBuffer | null,
): void {
  const { items } = remote;
  const reads = operator.code === OpCode.Keep || origin.bytes === 0;
  if (result !== null && (reads || origin.bytes < items.bytes)) read(remote, result);
  if (reads) return;
  if (!computes(operator) || operator.kernelFor(items.datatype) !== undefined) {
    return update(remote, operator.code, origin, result);
  }
  const temporaries = new Temporaries();
  try {
    const steps = operator.logical && isKernelType(items.datatype) ? updateTruths : combineCopies;
    asOneAccess(remote, result !== null, (unobserved) => steps(unobserved, operator, origin, result, temporaries));
  } finally {
    temporaries.release();
  }
}

/** An observer hears of `steps` as one atomic update of the target's items. */
function asOneAccess(remote: TargetItems, fetches: boolean, steps: (remote: TargetItems) => void): void {
  const { segment, slot, bytes, index, name } = remote.target;
  if (!(segment instanceof ObservedSegment)) return steps(remote);
  const { layout } = remote.items.elements;
  const target = new Target(segment.segment, slot, bytes, UNGUARDED, index, name);
  segment.atomically(fetches ? Access.Fetch : Access.AtomicWrite, layout, 0, layout.length, () =>
    steps({ ...remote, target }),
  );
}

/** An atomic read of the target's first `bytes`. */
function read({ target, items }: TargetItems, into: TypedBuffer, bytes = items.bytes): void {
  const unit = unitOf(items, into);
  fillStart(into, bytes, unit, (buffer) => getAccumulate(target, layoutAs(unit, items), buffer, OpCode.Keep, buffer));
}

function update(
  { target, items }: TargetItems,
  op: OpCode,
  origin: TypedBuffer,
  result: TypedBuffer | null,
  unit = unitOf(items, origin, result ?? origin),
): void {
  const layout = layoutAs(unit, items);
  const source = bufferAs(unit, origin);
  if (result === null) put(target, layout, source, op, null);
  else fillStart(result, origin.bytes, unit, (buffer) => getAccumulate(target, layout, source, op, buffer));
}

/** For pairs and numbers of 16 bytes. The caller holds the window's own lock. */
function combineCopies(
  remote: TargetItems,
  operator: PredefinedOperator,
  origin: TypedBuffer,
  result: TypedBuffer | null,
  temporaries: Temporaries,
): void {
  const basic = origin.datatype.basic!;
  const [operand, values] = [0, 1].map(() => temporaries.items(origin.bytes / basic.size, basic));
  operand.copyFrom(origin);
  read(remote, values, values.bytes);
  result?.copyFrom(values);
  operator.combine(operand, values);
  update(remote, OpCode.Replace, values, null);
}

/**
 * The unsigned minimum of a value and 1 is its truth, so MPI_LAND is one such minimum. MPI_LOR and MPI_LXOR first take
 * it, which changes no element's truth, and are then their bitwise twins.
 */
function updateTruths(
  remote: TargetItems,
  { code: op }: PredefinedOperator,
  origin: TypedBuffer,
  result: TypedBuffer | null,
  temporaries: Temporaries,
): void {
  const basic = origin.datatype.basic!;
  // Each integer's code is followed by that of its unsigned twin.
  const unsigned: TypeCode = basic.code | 1;
  const temporary = (): TypedBuffer => temporaries.items(origin.bytes / basic.size, basic);
  const valuesOf = ({ address, count }: TypedBuffer) =>
    self.memory.of(unsigned).subarray(address / basic.size, address / basic.size + count);
  const truths = temporary();
  truths.copyFrom(origin);
  toTruths(truths);
  if (op === OpCode.And) return update(remote, OpCode.Min, truths, result, unsigned);

  const ones = temporary();
  valuesOf(ones).fill((basic.size === 8 ? 1n : 1) as never);
  const [first, second] = result === null ? [null, null] : [temporary(), temporary()];
  update(remote, OpCode.Min, ones, first, unsigned);
  update(remote, op, truths, second, unsigned);
  if (first === null) return;
  // Where another rank has changed an element between the two steps, this call comes after that.
  const [before, later] = [valuesOf(first), valuesOf(second)];
  for (let k = 0; k < before.length; k++) if (!before[k] !== !later[k]) before[k] = later[k];
  result!.copyFrom(first);
}

/** The three local operands are one element each. */
export function compareAndSwap(
  window: Window,
  remote: TargetItems,
  value: TypedBuffer,
  expected: TypedBuffer,
  result: TypedBuffer,
): void {
  const { base: address, datatype } = remote.items;
  const { code, size } = datatype;
  window.deferred.apply();
  const isAtomic = address % size === 0 && isKernelType(datatype);
  if (isAtomic && size >= SIZE[TypeCode.I32]) {
    return atomicAt(remote.target, AtomicOp.CompareExchange, code, address, value.base, expected.base, result.base);
  }
  const swap = (): void =>
    asOneAccess(remote, true, (unobserved) =>
      (isAtomic ? swapNarrow : swapUnderLock)(unobserved, value, expected, result),
    );
  if (isAtomic) swap();
  else window.block.exclusively(remote.rank, swap);
}

/** The wire has no atomic of under 32 bits, so this swaps the word around the element. */
function swapNarrow(
  { target, items }: TargetItems,
  value: TypedBuffer,
  expected: TypedBuffer,
  result: TypedBuffer,
): void {
  const { base: address, bytes: size } = items;
  const word = new Int32Array(1);
  const element = new Uint8Array(word.buffer, address % 4, size);
  const [wanted, compared] = [value, expected].map((operand) => bytesOf(operand).slice());
  const onWord = (op: AtomicOp, seen: number) =>
    atomic(target, op, TypeCode.I32, address - (address % 4), word[0], seen) as number;
  for (let seen = onWord(AtomicOp.Load, 0); ;) {
    word[0] = seen;
    bytesOf(result).set(element);
    if (!sameBytes(element, compared)) return;
    element.set(wanted);
    const found = onWord(AtomicOp.CompareExchange, seen);
    if (found === seen) return;
    seen = found;
  }
}

/** The caller holds the window's own lock. */
function swapUnderLock(remote: TargetItems, value: TypedBuffer, expected: TypedBuffer, result: TypedBuffer): void {
  const temporaries = new Temporaries();
  const found = temporaries.items(1, result.datatype);
  read(remote, found);
  if (sameBytes(bytesOf(found), bytesOf(expected))) update(remote, OpCode.Replace, value, null);
  result.copyFrom(found);
  temporaries.release();
}

const bytesOf = ({ base, bytes }: TypedBuffer): Uint8Array => self.memory.bytes.subarray(base, base + bytes);

const sameBytes = (a: Uint8Array, b: Uint8Array): boolean => a.every((byte, k) => byte === b[k]);
