// One-sided access, for every case. direct-access.ts has quicker imports for the common ones.

import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { AtomicOp, OpCode, SIZE } from "../../transport/memory/types.js";
import { atomicAt, checkAtomic } from "../rma/element.js";
import { self } from "../rma/image.js";
import { ALL_IMAGES, quiet } from "../rma/order.js";
import type { Counter } from "../rma/signal.js";
import { get, getAccumulate, getBytes, put, putBytes } from "../rma/transfer.js";
import { world } from "../teams/world.js";
import type { Context } from "./context.js";
import { checkNumberType, checkOperator, SectionReader } from "./descriptors.js";
import type { MemoryMap } from "./memory-map.js";

const REMOTE = "the remote data";
const LOCAL = "the local data";

export function accessImports(context: Context) {
  const { pointers } = context;
  // An operand that an atomic does not use may be read all the same, and address 0 may be protected.
  const { gap: unused } = pointers;
  const { memory, image: me } = self;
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

  const transfers = context.fallible({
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

  return {
    ...transfers,
    // direct-access.ts replaces these two where other images' pages can be mapped.
    ...context.plain({
      shares_memory: () => Number(self.images === 1),
      pointer_to: (image, pointer, size) =>
        world.member(image) === me ? ownPointer(pointers, pointer >>> 0, Math.max(1, size >>> 0)) : 0,
    }),
  };
}

/** What `pointer_to` gives for this image's own bytes. */
export function ownPointer(pointers: MemoryMap, address: number, bytes: number): number {
  return pointers.allows(self.image, address, address + bytes) ? address : 0;
}
