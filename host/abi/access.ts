// One-sided access. The imports that programs call most spell their frame out, so that V8 can inline all of it.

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

const REMOTE = "the remote data";
const LOCAL = "the local data";

export function accessImports(context: Context) {
  const { pointers } = context;
  const remoteSection = new SectionReader(pointers, "the remote section");
  const localSection = new SectionReader(pointers, "the local section");
  const fetchedSection = new SectionReader(pointers, "the fetched section");

  function paired(reader: SectionReader, pointer: number): LocalBuffer {
    const buffer = LocalBuffer.inMemory(self.memory, 0, reader.read(pointer, self.image));
    reader.checkPairsWith(remoteSection);
    return buffer;
  }

  const notifyAt = (image: number, pointer: number): Counter | null =>
    pointer === 0 ? null : context.counter(image, pointer, "the notify variable");

  const getting =
    (name: "get" | "start_get") => (image: number, remote: number, local: number, size: number, stat: number) => {
      try {
        context.begin(name, stat);
        const target = context.target(image);
        const bytes = size >>> 0;
        const from = pointers.remote(image, remote, bytes, REMOTE);
        const request = getBytes(target, from, pointers.own(local, bytes, LOCAL), bytes, name === "start_get");
        if (request !== null) context.startedGets.push(request);
      } catch (error) {
        context.report(error, stat);
      }
    };

  return {
    put(image: number, remote: number, local: number, size: number, notify: number, stat: number): void {
      try {
        context.begin("put", stat);
        const target = context.target(image);
        const bytes = size >>> 0;
        const to = pointers.remote(image, remote, bytes, REMOTE);
        putBytes(target, to, pointers.own(local, bytes, LOCAL), bytes, notifyAt(image, notify));
      } catch (error) {
        context.report(error, stat);
      }
    },
    get: getting("get"),
    start_get: getting("start_get"),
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
      try {
        context.begin("atomic", stat);
        const target = context.target(image);
        checkAtomic(op, checkNumberType(type));
        const size = SIZE[type];
        const at = pointers.variable(image, remote, size, "the atomic variable");
        const operand = op === AtomicOp.Load ? 0 : pointers.own(value, size, "the operand");
        const compared = op === AtomicOp.CompareExchange ? pointers.own(expected, size, "the expected value") : 0;
        atomicAt(target, op, type, at, operand, compared, old === 0 ? 0 : pointers.own(old, size, "the old value"));
      } catch (error) {
        context.report(error, stat);
      }
    },
    flush(image: number, stat: number): void {
      try {
        context.begin("flush", stat);
        if (image !== ALL_IMAGES) world.member(image);
        context.finishGets();
        quiet(image);
      } catch (error) {
        context.report(error, stat);
      }
    },
    ...context.fallible({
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
    }),
  };
}
