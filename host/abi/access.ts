// Puts, gets and accumulates.

import { Layout } from "../../transport/copy/layout.js";
import { moveRowAcross } from "../../transport/copy/across.js";
import type { RemoteSegment } from "../../transport/shm/remote-segment.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import { self } from "../rma/image.js";
import type { Context } from "./context.js";
import { carrierOf, checkNumberType, checkOperator, SectionReader } from "./descriptors.js";

const REMOTE = "the remote data";
const LOCAL = "the local data";

export function accessImports(context: Context) {
  const { pointers } = context;
  const { memory: home } = pointers;
  const me = self.image;
  const remoteSection = new SectionReader(pointers, "the remote section");
  const localSection = new SectionReader(pointers, "the local section");
  const fetchedSection = new SectionReader(pointers, "the fetched section");

  function block(image: number, pointer: number, bytes: number, what: string): Layout {
    const type = bytes >>> 0 <= 8 ? carrierOf(bytes) : TypeCode.U8;
    return Layout.contiguous(type, pointers.remote(image, pointer, bytes >>> 0, what), (bytes >>> 0) / SIZE[type]);
  }
  const localBlock = (pointer: number, bytes: number): LocalBuffer =>
    LocalBuffer.inMemory(home, 0, block(me, pointer, bytes, LOCAL));

  function pairedSpan(reader: SectionReader, pointer: number): LocalBuffer {
    const span = LocalBuffer.inMemory(home, 0, reader.read(pointer, me));
    reader.checkPairsWith(remoteSection);
    return span;
  }

  function write(
    op: OpCode | null,
    segment: RemoteSegment,
    layout: Layout,
    source: LocalBuffer,
    fetched: LocalBuffer | null,
    notify: number,
  ): void {
    const counter = notify === 0 ? 0 : pointers.variable(segment.image, notify, 4, "the notify variable");
    if (layout.length > 0) {
      if (op === null) segment.put(layout, 0, source);
      else segment.accumulate(op, layout, 0, source, fetched);
    }
    if (counter === 0) return;
    self.endpoint.fence(segment.image);
    segment.signal(counter);
  }

  const general = context.fallible({
    put(image, remote, local, bytes, notify) {
      write(null, context.segment(image), block(image, remote, bytes, REMOTE), localBlock(local, bytes), null, notify);
    },
    get(image, remote, local, bytes) {
      const segment = context.segment(image);
      if (bytes !== 0) segment.get(block(image, remote, bytes, REMOTE), 0, localBlock(local, bytes));
    },
    start_get(image, remote, local, bytes) {
      const segment = context.segment(image);
      if (bytes === 0) return;
      const request = segment.startGet(block(image, remote, bytes, REMOTE), 0, localBlock(local, bytes));
      if (segment.memory === null) context.startedGets.push(request);
    },
    put_section(image, remote, local, notify) {
      write(
        null,
        context.segment(image),
        remoteSection.read(remote, image),
        pairedSpan(localSection, local),
        null,
        notify,
      );
    },
    get_section(image, remote, local) {
      const segment = context.segment(image);
      const layout = remoteSection.read(remote, image);
      const into = pairedSpan(localSection, local);
      if (layout.length > 0) segment.get(layout, 0, into);
    },
    accumulate(image, remote, local, op, fetched, notify) {
      const segment = context.segment(image);
      const layout = remoteSection.read(remote, image);
      const type = checkNumberType(remoteSection.type);
      if (op !== OpCode.Replace && op !== OpCode.Keep) checkOperator(op, type);
      const source = pairedSpan(localSection, local);
      write(op, segment, layout, source, fetched === 0 ? null : pairedSpan(fetchedSection, fetched), notify);
    },
  });

  /** The other image's memory, if a block can be copied there or back with no more ado. */
  function direct(image: number, remote: number, local: number, bytes: number): WasmMemory | null {
    const memory = context.near(image);
    const fits =
      bytes > 0 && pointers.allows(image, remote, remote + bytes) && pointers.allows(me, local, local + bytes);
    return fits ? memory : null;
  }

  const getThrough =
    (otherwise: typeof general.get) =>
    (image: number, remote: number, local: number, bytes: number, stat: number): void => {
      const memory = stat === 0 ? direct(image, remote >>> 0, local >>> 0, bytes) : null;
      if (memory === null) otherwise(image, remote, local, bytes, stat);
      else copy(home, local >>> 0, memory, remote >>> 0, bytes);
    };

  return {
    ...general,
    put(image: number, remote: number, local: number, bytes: number, notify: number, stat: number): void {
      const memory = (notify | stat) === 0 ? direct(image, remote >>> 0, local >>> 0, bytes) : null;
      if (memory === null) general.put(image, remote, local, bytes, notify, stat);
      else copy(memory, remote >>> 0, home, local >>> 0, bytes);
    },
    get: getThrough(general.get),
    start_get: getThrough(general.start_get),
  };
}

/** An aligned variable moves in one piece, so that an image that waits on it never sees half. */
function copy(target: WasmMemory, to: number, source: WasmMemory, from: number, bytes: number): void {
  if (bytes === 8 && ((to | from) & 7) === 0) {
    const value = source.of(TypeCode.F64)[from >>> 3];
    // A number need not keep the bits of a NaN, which is what small negative integers look like.
    if (value === value) target.of(TypeCode.F64)[to >>> 3] = value;
    else viewOf(target).setBigInt64(to, viewOf(source).getBigInt64(from, true), true);
  } else if (bytes === 4 && ((to | from) & 3) === 0) {
    target.words[to >>> 2] = source.words[from >>> 2];
  } else if (bytes === 2) {
    viewOf(target).setInt16(to, viewOf(source).getInt16(from, true), true);
  } else if (target === source) {
    target.kernels.move(1, to, 1, from, 1, bytes);
  } else {
    moveRowAcross(1, target, to, 1, source, from, 1, bytes);
  }
}

const views = new Map<WasmMemory, DataView>();

function viewOf(memory: WasmMemory): DataView {
  return views.get(memory) ?? views.set(memory, new DataView(memory.buffer)).get(memory)!;
}
