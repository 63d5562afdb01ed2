import { Layout } from "../../transport/copy/layout.js";
import type { RemoteSegment } from "../../transport/shm/remote-segment.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { AtomicOp, isInteger, OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import { TYPE_NAMES } from "../base/elements.js";
import { begin, fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Context } from "./context.js";
import { checkNumberType } from "./descriptors.js";

/** By atomic operator: the accumulate that does the same, and needs no answer. */
const ACCUMULATES = [undefined, OpCode.Replace, OpCode.Sum, OpCode.And, OpCode.Or, OpCode.Xor];

/** In the first cache line of a thread's scratch area, after the word of the fence. */
const FOUND = 8;

export function atomicImports(context: Context) {
  const { pointers } = context;
  const { memory: home, data } = pointers;
  const { endpoint, image: me } = self;

  /** An operand that the operator does not use is at address 0, and a result that nobody wants too. */
  function apply(
    segment: RemoteSegment,
    at: number,
    type: TypeCode,
    op: AtomicOp,
    value: number,
    expected: number,
    old: number,
  ): void {
    if (op !== AtomicOp.Load) endpoint.fence(segment.image);
    if (old === 0 && segment.memory === null && ACCUMULATES[op] !== undefined) {
      const source = LocalBuffer.inMemory(home, 0, Layout.contiguous(type, value, 1));
      segment.accumulate(ACCUMULATES[op], Layout.contiguous(type, at, 1), 0, source, null);
    } else if (op === AtomicOp.Add && type >= TypeCode.F32) {
      addFloat(segment, at, type, value, old);
    } else if (SIZE[type] === 4) {
      // As integers, so that floats keep their bits.
      const found = segment.atomic(op, TypeCode.I32, at, data.getInt32(value, true), data.getInt32(expected, true));
      if (old !== 0) data.setInt32(old, found as number, true);
    } else {
      const compared = expected === 0 ? 0n : data.getBigInt64(expected, true);
      const found = segment.atomic(op, TypeCode.I64, at, data.getBigInt64(value, true), compared);
      if (old !== 0) data.setBigInt64(old, found as bigint, true);
    }
  }

  function addFloat(segment: RemoteSegment, at: number, type: TypeCode, value: number, old: number): void {
    const single = type === TypeCode.F32;
    const found = segment.atomic(
      AtomicOp.Add,
      type,
      at,
      single ? data.getFloat32(value, true) : data.getFloat64(value, true),
      0,
    );
    if (old !== 0) data[single ? "setFloat32" : "setFloat64"](old, found as number, true);
  }

  const general = context.fallible({
    atomic(image, remote, type, op, value, expected, old) {
      const segment = context.segment(image);
      if (checkNumberType(type) < TypeCode.I32 || type > TypeCode.F64) {
        fail("INVALID_ARGUMENT", `atomics need a real type of 32 or 64 bits, not ${TYPE_NAMES[type]}`);
      }
      if (!isDefined(op, type)) fail("INVALID_ARGUMENT", `there is no atomic operator ${op} for ${TYPE_NAMES[type]}`);
      const size = SIZE[type];
      apply(
        segment,
        pointers.variable(image, remote, size, "the atomic variable"),
        type,
        op,
        op === AtomicOp.Load ? 0 : pointers.own(value, size, "the operand"),
        op === AtomicOp.CompareExchange ? pointers.own(expected, size, "the expected value") : 0,
        old === 0 ? 0 : pointers.own(old, size, "the old value"),
      );
    },
  });

  /** Whether a variable is aligned and in reach. An address from 2 GiB up is negative here, and fails. */
  const fits = (image: number, at: number, size: number): boolean =>
    (at & (size - 1)) === 0 && pointers.allows(image, at, at + size);

  return {
    atomic(
      image: number,
      remote: number,
      type: number,
      op: number,
      value: number,
      expected: number,
      old: number,
      stat: number,
    ): void {
      const size = type < TypeCode.I64 ? 4 : 8;
      const memory = context.near(image);
      const simple =
        memory !== null &&
        stat === 0 &&
        type >= TypeCode.I32 &&
        type <= TypeCode.U64 &&
        op >>> 0 < AtomicOp.CompareExchange &&
        fits(image, remote, size) &&
        (op === AtomicOp.Load || fits(me, value, size)) &&
        (old === 0 || fits(me, old, size));
      if (!simple) return void general.atomic(image, remote, type, op, value, expected, old, stat);

      // In words, since a BigInt would cost as much as all the rest.
      const { words } = home;
      const operand = op === AtomicOp.Load ? 0 : value >>> 2;
      const locks = endpoint.process.stripeLocks(image);
      begin("atomic");
      if (op !== AtomicOp.Load) endpoint.fence(image);
      if (size === 4) {
        const found = memory.kernels.atomicInt(op, type, locks, remote, words[operand], 0);
        if (old !== 0) words[old >>> 2] = found;
        return;
      }
      const found = memory.scratch + FOUND;
      memory.kernels.atomicHalves(op, locks, remote, words[operand], words[operand + 1], found);
      if (old === 0) return;
      words[old >>> 2] = memory.words[found >>> 2];
      words[(old >>> 2) + 1] = memory.words[(found >>> 2) + 1];
    },
  };
}

function isDefined(op: number, type: TypeCode): boolean {
  return op >>> 0 <= AtomicOp.CompareExchange && (isInteger(type) || op < AtomicOp.And || op > AtomicOp.Xor);
}
