// One-sided access.

import { moveBlock } from "../../transport/copy/across.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { AtomicOp, OpCode, SIZE } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { atomicAt, atomicNear, checkAtomic, isAtomic } from "../rma/element.js";
import { self } from "../rma/image.js";
import { ALL_IMAGES, quiet } from "../rma/order.js";
import type { Counter } from "../rma/signal.js";
import { get, getAccumulate, getBytes, put, putBytes } from "../rma/transfer.js";
import { world } from "../teams/world.js";
import type { Context } from "./context.js";
import { checkNumberType, checkOperator, SectionReader } from "./descriptors.js";

const REMOTE = "the remote data";
const LOCAL = "the local data";

export function accessImports(context: Context) {
  const { pointers } = context;
  // An operand that an atomic does not use may be read all the same, and address 0 may be protected.
  const { first, gap: unused } = pointers;
  const { endpoint, memory, image: me } = self;
  const remoteSection = new SectionReader(pointers, "the remote section");
  const localSection = new SectionReader(pointers, "the local section");
  const fetchedSection = new SectionReader(pointers, "the fetched section");

  function paired(reader: SectionReader, pointer: number): LocalBuffer {
    const buffer = LocalBuffer.inMemory(memory, 0, reader.read(pointer, me));
    reader.checkPairsWith(remoteSection);
    return buffer;
  }

  const notifyAt = (image: number, pointer: number): Counter | null =>
    pointer === 0 ? null : context.counter(image, pointer, "the notify variable");

  const getting = (start: boolean) => (image: number, remote: number, local: number, size: number) => {
    const target = context.target(image);
    const bytes = size >>> 0;
    const from = pointers.remote(image, remote, bytes, REMOTE);
    const request = getBytes(target, from, pointers.own(local, bytes, LOCAL), bytes, start);
    if (request !== null) context.startedGets.push(request);
  };

  const framed = context.fallible({
    put(image, remote, local, size, notify) {
      const target = context.target(image);
      const bytes = size >>> 0;
      const to = pointers.remote(image, remote, bytes, REMOTE);
      putBytes(target, to, pointers.own(local, bytes, LOCAL), bytes, notifyAt(image, notify));
    },
    get: getting(false),
    start_get: getting(true),
    atomic(image, remote, type, op, value, expected, old) {
      const target = context.target(image);
      checkAtomic(op, checkNumberType(type));
      const size = SIZE[type];
      const at = pointers.variable(image, remote, size, "the atomic variable");
      const operand = op === AtomicOp.Load ? unused : pointers.own(value, size, "the operand");
      const compared = op === AtomicOp.CompareExchange ? pointers.own(expected, size, "the expected value") : unused;
      atomicAt(target, op, type, at, operand, compared, old === 0 ? 0 : pointers.own(old, size, "the old value"));
    },
    flush(image) {
      if (image !== ALL_IMAGES) world.member(image);
      context.finishGets();
      quiet(image);
    },
    put_section(image, remote, local, notify) {
      const target = context.target(image);
      put(target, remoteSection.read(remote, image), paired(localSection, local), null, notifyAt(image, notify));
    },
    get_section(image, remote, local) {
      get(context.target(image), remoteSection.read(remote, image), paired(localSection, local));
    },
    accumulate(image, remote, local, op, fetched, notify) {
      const target = context.target(image);
      const layout = remoteSection.read(remote, image);
      const type = checkNumberType(remoteSection.type);
      if (op !== OpCode.Replace && op !== OpCode.Keep) checkOperator(op, type);
      const source = paired(localSection, local);
      const counter = notifyAt(image, notify);
      if (fetched === 0) put(target, layout, source, op, counter);
      else getAccumulate(target, layout, source, op, paired(fetchedSection, fetched), counter);
    },
  });

  /** Stores success, which a frame may still overwrite. False for a bad pointer, which the frame reports. */
  function clears(stat: number): boolean {
    if (!pointers.allows(me, stat, stat + 4)) return false;
    pointers.data.setInt32(stat, 0, true);
    return true;
  }

  /** Null unless `image` is in this thread's reach and has these bytes. */
  function near(image: number, remote: number, bytes: number): WasmMemory | null {
    return bytes > 0 && pointers.allows(image, remote, remote + bytes) ? context.near(image) : null;
  }

  const gettingNear =
    (otherwise: typeof framed.get) => (image: number, remote: number, local: number, bytes: number, stat: number) => {
      const from = stat === 0 || clears(stat) ? near(image, remote >>> 0, bytes) : null;
      const to = local >>> 0;
      if (from !== null && pointers.allows(me, to, to + bytes)) moveBlock(memory, to, from, remote >>> 0, bytes);
      else otherwise(image, remote, local, bytes, stat);
    };

  // A frame costs as much as a small transfer, so these go without one where nothing can fail or wait.
  return {
    ...framed,
    put(image: number, remote: number, local: number, bytes: number, notify: number, stat: number): void {
      const to = notify === 0 && (stat === 0 || clears(stat)) ? near(image, remote >>> 0, bytes) : null;
      const from = local >>> 0;
      if (to !== null && pointers.allows(me, from, from + bytes)) moveBlock(to, remote >>> 0, memory, from, bytes);
      else framed.put(image, remote, local, bytes, notify, stat);
    },
    get: gettingNear(framed.get),
    start_get: gettingNear(framed.start_get),
    atomic(
      image: number,
      at: number,
      type: number,
      op: number,
      value: number,
      expected: number,
      old: number,
      stat: number,
    ) {
      const size = SIZE[type];
      const simple = (stat === 0 || clears(stat)) && !endpoint.busy && isAtomic(op, type) && (at & (size - 1)) === 0;
      const there = simple ? near(image, at >>> 0, size) : null;
      const given =
        (value >= first || op === AtomicOp.Load) &&
        (expected >= first || op !== AtomicOp.CompareExchange) &&
        (old >= first || old === 0);
      // The operands are nearly always on the stack. None lies higher than their bitwise or.
      if (there === null || !given || ((value | expected | old) >>> 0) + size > pointers.gap) {
        framed.atomic(image, at, type, op, value, expected, old, stat);
      } else {
        const compared = op === AtomicOp.CompareExchange ? expected : 0;
        atomicNear(image, there, op, type, at >>> 0, op === AtomicOp.Load ? unused : value, compared, old);
      }
    },
    flush(image: number, stat: number): void {
      if (image === ALL_IMAGES && stat === 0 && !endpoint.busy && context.startedGets.length === 0) quiet(image);
      else framed.flush(image, stat);
    },
  };
}
