// All of a guest's memory is in the others' reach. Version 1 orders its collectives for that; the imports of version 2
// leave it to the program, and save the steps.

import { PlanKind } from "../../assembly/alias-table.js";
import { moveBlock } from "../../transport/copy/across.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { imageName } from "../../transport/memory/image-names.js";
import { SIZE, TypeCode } from "../../transport/memory/types.js";
import { checkInteger } from "../base/arguments.js";
import { fail } from "../base/call.js";
import { broadcast } from "../collectives/broadcast.js";
import { allGather, allGatherV, allToAllV } from "../collectives/gather.js";
import { CollectiveOperand } from "../collectives/operand.js";
import { arraySignature, reduce, reduceWith } from "../collectives/reduce.js";
import { Signature, SignatureTemplate } from "../collectives/signature.js";
import { self } from "../rma/image.js";
import { Access } from "../rma/observer.js";
import { ALL_IMAGES } from "../rma/order.js";
import type { Group } from "../teams/group.js";
import type { Context } from "./context.js";
import { checkNumberType, checkOperator, opaqueLayout } from "./descriptors.js";
import { OPERAND_BYTES } from "./memory-map.js";
import { planned } from "./plans.js";

const DATA = "the data";
const RESULT = "the result";
const COLLECT = new Signature("collect");
const BROADCAST = new SignatureTemplate((root, bytes) => `broadcast of ${bytes} bytes from ${imageName(root)}`);
const ALL_GATHER = new SignatureTemplate((bytes) => `all_gather of ${bytes} bytes`);
const INTO = arraySignature(" into a result");
const ALL_TO_ALL = new SignatureTemplate((count, size) => `all_to_all of ${count} elements of ${size} bytes`);

export function collectiveImports(context: Context) {
  const { pointers } = context;
  const { memory } = self;

  const own = (layout: Layout): LocalBuffer => LocalBuffer.inMemory(memory, 0, layout);
  let latest: CollectiveOperand | undefined;
  /** The latest operand is kept, since a loop makes the same call again and again. */
  const elements = (
    pointer: number,
    count: number,
    type: TypeCode,
    what: string,
    exposed: boolean,
  ): CollectiveOperand => {
    const bytes = count * SIZE[type];
    const address = pointers.own(pointer, bytes, what);
    const same = latest?.address === address && latest.bytes === bytes && latest.type === type;
    if (!same || latest!.exposed !== exposed)
      latest = new CollectiveOperand(own(Layout.contiguous(type, address, count)), exposed);
    return latest!;
  };
  const block = (pointer: number, bytes: number, what: string, exposed: boolean): CollectiveOperand =>
    elements(pointer, bytes, TypeCode.U8, what, exposed);
  /** `count` elements of `size` bytes, `stride` elements apart. */
  const shares = (pointer: number, count: number, size: number, stride: number, what: string): CollectiveOperand => {
    checkInteger(stride, what === DATA ? "the stride of the data" : "the stride of the result", 1);
    const address = pointers.own(pointer, count === 0 ? 0 : ((count - 1) * stride + 1) * size, what);
    return new CollectiveOperand(own(opaqueLayout(size, address, [count], [stride * size])), true);
  };
  const observe = (access: Access, address: number, bytes: number, inStep = false): void =>
    self.observer?.local?.(own(Layout.contiguous(TypeCode.U8, address, bytes)), access, inStep);
  const checkRoot = (group: Group, root: number): void => void (root === ALL_IMAGES || group.member(root));

  return context.fallible({
    reduce(team, data, length, type, op, root) {
      const group = context.collective("reduce over", team);
      checkOperator(op, checkNumberType(type));
      checkRoot(group, root);
      reduce(group.exchange, op, elements(data, length >>> 0, type, DATA, true), root);
    },
    reduce_into(team, into, data, length, type, op) {
      const { exchange } = context.collective("reduce_into over", team);
      checkOperator(op, checkNumberType(type));
      const bytes = (length >>> 0) * SIZE[type];
      const to = pointers.own(into, bytes, RESULT);
      const from = pointers.own(data, bytes, DATA);
      observe(Access.Read, from, bytes);
      if (to !== from) moveBlock(memory, to, memory, from, bytes);
      const call = (): void => reduce(exchange, op, elements(to, length >>> 0, type, RESULT, false), ALL_IMAGES, INTO);
      planned([PlanKind.Reduce, team, length, type, op], exchange, call, bytes, op, type);
    },
    reduce_with(team, data, length, width, index, userContext, root) {
      const group = context.collective("reduce_with over", team);
      const [count, size] = [length >>> 0, width >>> 0];
      checkRoot(group, root);
      if (size > OPERAND_BYTES) fail("INVALID_ARGUMENT", `an element may have ${OPERAND_BYTES} bytes, not ${size}`);
      const operation = context.callback(index, 4, "the operation");
      const result = pointers.view(data, count * size, DATA);
      const batch = Math.floor(OPERAND_BYTES / size) * size;
      // The operation sees only the guest's memory, so its operands go there.
      const combine = (left: Uint8Array, right: Uint8Array): Uint8Array => {
        result.set(right);
        for (let at = 0; at < result.length; at += batch) {
          const piece = left.subarray(at, at + batch);
          memory.bytes.set(piece, pointers.gap);
          operation(pointers.gap, result.byteOffset + at, piece.length / size, userContext);
        }
        return result.slice();
      };
      observe(root < 0 || root === group.index ? Access.Write : Access.Read, result.byteOffset, result.length, true);
      reduceWith(group.exchange, combine, result, `${count} elements of ${size} bytes`, root);
    },
    broadcast(team, data, bytes, root) {
      const group = context.collective("broadcast in", team);
      group.member(root);
      broadcast(group.exchange, null, block(data, bytes >>> 0, DATA, true), root, BROADCAST.of(root, bytes >>> 0));
    },
    broadcast_into(team, into, data, bytes, root) {
      const group = context.collective("broadcast_into in", team);
      const isRoot = group.member(root) === self.image;
      const length = bytes >>> 0;
      const to = isRoot && into === 0 ? -1 : pointers.own(into, length, RESULT);
      const operand = isRoot ? block(data, length, DATA, false) : block(into, length, RESULT, false);
      const call = (): unknown => broadcast(group.exchange, null, operand, root, BROADCAST.of(root, length));
      planned([PlanKind.Broadcast, team, bytes, root], group.exchange, call, length);
      if (!isRoot || to < 0) return;
      operand.read(memory, to);
      observe(Access.Write, to, length);
    },
    all_gather(team, into, data, length) {
      const { exchange, size } = context.collective("all_gather in", team);
      const bytes = length >>> 0;
      const result = block(into, bytes * size, RESULT, true);
      allGather(exchange, ALL_GATHER.of(bytes), block(data, bytes, DATA, true), result);
    },
    collect(team, into, data, length) {
      const { exchange } = context.collective("collect in", team);
      const source = block(data, length >>> 0, DATA, true);
      const counts = exchange.gatherValues(COLLECT, source.bytes);
      const total = counts.reduce((sum, count) => sum + count, 0);
      let result: CollectiveOperand | undefined;
      try {
        result = block(into, total, RESULT, true);
      } finally {
        // The others need this image's data, also if it has no room for theirs.
        allGatherV(
          exchange,
          COLLECT,
          source,
          result ?? CollectiveOperand.whole(new Uint8Array(total), TypeCode.U8),
          counts,
        );
      }
    },
    all_to_all(team, into, data, length, width, intoStride, dataStride) {
      const { exchange, images } = context.collective("all_to_all in", team);
      const size = width >>> 0;
      const count = images.length * (length >>> 0);
      const result = shares(into, count, size, intoStride, RESULT);
      const source = shares(data, count, size, dataStride, DATA);
      allToAllV(exchange, ALL_TO_ALL.of(length >>> 0, size), source, null, result, null);
    },
  });
}
