// Puts, gets and accumulates.

import { Layout } from "../../transport/layout.js";
import { moveRowAcross } from "../../transport/mover/across.js";
import type { Place } from "../../transport/place.js";
import type { Space } from "../../transport/space.js";
import { Span } from "../../transport/span.js";
import { OpCode, SIZE, TypeCode } from "../../transport/types.js";
import { self } from "../image/image.js";
import type { Context } from "./context.js";
import { carrierOf, checkNumberType, checkOperator, SectionReader } from "./descriptors.js";

const REMOTE = "the remote data";
const LOCAL = "the local data";

export function accessImports(context: Context) {
  const { memory } = context;
  const { space: home } = memory;
  const me = self.image;
  const remoteSection = new SectionReader(memory, "the remote section");
  const localSection = new SectionReader(memory, "the local section");
  const fetchedSection = new SectionReader(memory, "the fetched section");

  function block(image: number, pointer: number, bytes: number, what: string): Layout {
    const type = bytes >>> 0 <= 8 ? carrierOf(bytes) : TypeCode.U8;
    return Layout.contiguous(type, memory.remote(image, pointer, bytes >>> 0, what), (bytes >>> 0) / SIZE[type]);
  }
  const localBlock = (pointer: number, bytes: number): Span => Span.inSpace(home, 0, block(me, pointer, bytes, LOCAL));

  function pairedSpan(reader: SectionReader, pointer: number): Span {
    const span = Span.inSpace(home, 0, reader.read(pointer, me));
    reader.checkPairsWith(remoteSection);
    return span;
  }

  function write(
    op: OpCode | null,
    place: Place,
    layout: Layout,
    source: Span,
    fetched: Span | null,
    notify: number,
  ): void {
    const counter = notify === 0 ? 0 : memory.variable(place.image, notify, 4, "the notify variable");
    if (layout.length > 0) {
      if (op === null) place.put(layout, 0, source);
      else place.accumulate(op, layout, 0, source, fetched);
    }
    if (counter === 0) return;
    self.endpoint.order(place.image);
    place.signal(counter);
  }

  const general = context.fallible({
    put(image, remote, local, bytes, notify) {
      write(null, context.place(image), block(image, remote, bytes, REMOTE), localBlock(local, bytes), null, notify);
    },
    get(image, remote, local, bytes) {
      const place = context.place(image);
      if (bytes !== 0) place.get(block(image, remote, bytes, REMOTE), 0, localBlock(local, bytes));
    },
    start_get(image, remote, local, bytes) {
      const place = context.place(image);
      if (bytes === 0) return;
      const request = place.startGet(block(image, remote, bytes, REMOTE), 0, localBlock(local, bytes));
      if (place.space === null) context.startedGets.push(request);
    },
    put_section(image, remote, local, notify) {
      write(
        null,
        context.place(image),
        remoteSection.read(remote, image),
        pairedSpan(localSection, local),
        null,
        notify,
      );
    },
    get_section(image, remote, local) {
      const place = context.place(image);
      const layout = remoteSection.read(remote, image);
      const into = pairedSpan(localSection, local);
      if (layout.length > 0) place.get(layout, 0, into);
    },
    accumulate(image, remote, local, op, fetched, notify) {
      const place = context.place(image);
      const layout = remoteSection.read(remote, image);
      const type = checkNumberType(remoteSection.type);
      if (op !== OpCode.Replace && op !== OpCode.Keep) checkOperator(op, type);
      const source = pairedSpan(localSection, local);
      write(op, place, layout, source, fetched === 0 ? null : pairedSpan(fetchedSection, fetched), notify);
    },
  });

  /** The other image's memory, if a block can be copied there or back with no more ado. */
  function direct(image: number, remote: number, local: number, bytes: number): Space | null {
    const space = context.near(image);
    const fits = bytes > 0 && memory.allows(image, remote, remote + bytes) && memory.allows(me, local, local + bytes);
    return fits ? space : null;
  }

  const getThrough =
    (otherwise: typeof general.get) =>
    (image: number, remote: number, local: number, bytes: number, stat: number): void => {
      const space = stat === 0 ? direct(image, remote >>> 0, local >>> 0, bytes) : null;
      if (space === null) otherwise(image, remote, local, bytes, stat);
      else copy(home, local >>> 0, space, remote >>> 0, bytes);
    };

  return {
    ...general,
    put(image: number, remote: number, local: number, bytes: number, notify: number, stat: number): void {
      const space = (notify | stat) === 0 ? direct(image, remote >>> 0, local >>> 0, bytes) : null;
      if (space === null) general.put(image, remote, local, bytes, notify, stat);
      else copy(space, remote >>> 0, home, local >>> 0, bytes);
    },
    get: getThrough(general.get),
    start_get: getThrough(general.start_get),
  };
}

/** An aligned variable moves in one piece, so that an image that waits on it never sees half. */
function copy(target: Space, to: number, source: Space, from: number, bytes: number): void {
  if (bytes === 8 && ((to | from) & 7) === 0) {
    const value = source.doubles[from >>> 3];
    // A number need not keep the bits of a NaN, which is what small negative integers look like.
    if (value === value) target.doubles[to >>> 3] = value;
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

const views = new Map<Space, DataView>();

function viewOf(space: Space): DataView {
  return views.get(space) ?? views.set(space, new DataView(space.buffer)).get(space)!;
}
