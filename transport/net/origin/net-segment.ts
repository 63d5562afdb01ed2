import { copyBytes } from "../../copy/bytes.js";
import { Layout } from "../../copy/layout.js";
import type { LockAnswer, LockVerb } from "../../shm/lock-state.js";
import type { RemoteSegment, Request } from "../../shm/remote-segment.js";
import { LocalBuffer } from "../../copy/local-buffer.js";
import { isBigInt, SIZE, TypeCode, type AtomicOp, type OpCode } from "../../memory/types.js";
import type { WireClient } from "./client.js";
import type { Outbox } from "./outbox.js";
import { Ask, CHUNK, FILL, FILL_CHUNK, Kind, Shape, WINDOW, writeOperand } from "../protocol/records.js";
import { Call } from "./replies.js";
import { ShapeWriter } from "../protocol/shapes.js";

/** A call that takes its replies as they come needs less of the window. */
const BLOCKING_WINDOW = WINDOW / 4;
/** Bytes of small puts after which the target may as well start on them. */
const BURST = 2 ** 14;
/** The target applies a run of scalars in less time than a further write to the socket takes. */
const SCALAR_BURST = 2 ** 16;

const cut = new ShapeWriter();

/** A region of an image in another process. */
export class NetSegment implements RemoteSegment {
  readonly memory = null;
  readonly address = 0;
  private readonly outbox: Outbox;
  private readonly peer: number;

  constructor(
    private readonly client: WireClient,
    readonly image: number,
    private readonly slot: number,
    private readonly generation: number,
  ) {
    this.outbox = client.outbox;
    this.peer = this.outbox.endpoint.process.placement.processOf(image);
  }

  put(layout: Layout, first: number, source: LocalBuffer): void {
    this.store(Kind.Put, 0, layout, first, source);
  }

  putScalar(type: TypeCode, offset: number, value: number | bigint): void {
    const { outbox } = this;
    if (outbox.unpushed >= SCALAR_BURST) outbox.push();
    const size = SIZE[type];
    const at = this.begin(Kind.Put | (type << 8), offset, 1, size);
    writeScalar(outbox.ring.buffer.view, at + Ask.Body, type, value);
    outbox.commit(at, size);
    this.client.touch(this.peer);
    outbox.doorbell.nudge();
  }

  get(layout: Layout, first: number, into: LocalBuffer): void {
    this.outbox.finish(this.fetch(Kind.Get, 0, layout, first, null, into, BLOCKING_WINDOW));
  }

  startGet(layout: Layout, first: number, into: LocalBuffer): Request {
    const { outbox } = this;
    const call = this.fetch(Kind.Get, 0, layout, first, null, into, WINDOW);
    outbox.push();
    return {
      test() {
        outbox.endpoint.mailbox.pump();
        outbox.replies.reap();
        if (call.waiting > 0) return false;
        outbox.finish(call);
        return true;
      },
      wait: () => outbox.finish(call),
    };
  }

  accumulate(op: OpCode, layout: Layout, first: number, source: LocalBuffer, fetched: LocalBuffer | null): void {
    if (fetched === null) this.store(Kind.Accumulate, op, layout, first, source);
    else this.outbox.finish(this.fetch(Kind.Fetch, op, layout, first, source, fetched, BLOCKING_WINDOW));
  }

  atomic(
    op: AtomicOp,
    type: TypeCode,
    offset: number,
    value: number | bigint,
    expected: number | bigint,
  ): number | bigint {
    const at = this.begin(Kind.Atomic | (type << 8) | (op << 16), offset, 0, 16);
    const { view } = this.outbox.ring.buffer;
    writeOperand(view, at + Ask.Body, type, value);
    writeOperand(view, at + Ask.Body + 8, type, expected);
    return this.ask(new Call(Kind.Atomic, this.image, type, null), at, 16) as number | bigint;
  }

  signal(offset: number): void {
    this.outbox.commit(this.begin(Kind.Signal, offset, 0, 0), 0);
    this.client.touch(this.peer);
    this.outbox.push();
  }

  lock(offset: number, verb: LockVerb, actor: number): LockAnswer {
    const at = this.begin(Kind.Lock | (verb << 16), offset, actor, 0);
    return this.ask(new Call(Kind.Lock, this.image, TypeCode.U8, null), at, 0) as LockAnswer;
  }

  private begin(head: number, offset: number, count: number, body: number): number {
    return this.outbox.begin(head, this.image, this.slot, this.generation, offset, count, body);
  }

  private ask(call: Call, at: number, body: number): Call["result"] {
    this.outbox.replies.expect(this.peer, call, 0, 0);
    this.outbox.commit(at, body);
    this.outbox.finish(call);
    return call.result;
  }

  /** A transfer that gets no reply. Its last chunk may wait a moment, for a flush to ride with it. */
  private store(kind: Kind, op: number, layout: Layout, first: number, source: LocalBuffer): void {
    const { outbox } = this;
    const { length } = source.layout;
    const size = SIZE[layout.type];
    const fill = isFill(source.layout);
    for (let done = 0; done < length;) {
      if (outbox.unpushed >= BURST) outbox.push();
      const most = length - done === 1 ? 1 : Math.min(length - done, (fill ? FILL_CHUNK : CHUNK) / size);
      const count = this.write(kind, op, layout, first + done, source, done, most, fill, null);
      done += count;
      this.client.touch(this.peer);
      if (fill) this.client.filled(this.peer, count * size);
    }
    outbox.doorbell.nudge();
  }

  private fetch(
    kind: Kind,
    op: number,
    layout: Layout,
    first: number,
    source: LocalBuffer | null,
    into: LocalBuffer,
    window: number,
  ): Call {
    const { outbox } = this;
    const { length } = into.layout;
    const size = SIZE[layout.type];
    const call = new Call(kind, this.image, layout.type, into);
    const fill = source !== null && isFill(source.layout);
    for (let done = 0; done < length && call.fault === 0;) {
      const most = Math.min(length - done, CHUNK / size);
      outbox.awaitWindow(most * size, window);
      if (outbox.unpushed >= BURST) outbox.push();
      done += this.write(kind, op, layout, first + done, source, done, most, fill, call);
    }
    return call;
  }

  /** Writes one record for up to `most` elements, from element `done` of the local side. Returns how many it took. */
  private write(
    kind: Kind,
    op: number,
    layout: Layout,
    first: number,
    source: LocalBuffer | null,
    done: number,
    most: number,
    fill: boolean,
    call: Call | null,
  ): number {
    const { outbox } = this;
    const { type } = layout;
    cut.cut(layout, first, most);
    const { count, shape } = cut;
    const carried = source === null ? 0 : fill ? 1 : count;
    const body = cut.bytes + carried * SIZE[type];
    const head = kind | (type << 8) | (op << 16) | ((fill ? shape | FILL : shape) << 24);
    const at = this.begin(head, cut.offset, count, body);
    if (shape !== Shape.Contiguous) cut.write(outbox.ring.buffer.view, at + Ask.Body, layout, first);
    if (source !== null) this.pack(type, at + Ask.Body + cut.bytes, source, done, carried);
    if (call !== null) outbox.replies.expect(this.peer, call, done, count);
    outbox.commit(at, body);
    return count;
  }

  private pack(type: TypeCode, at: number, source: LocalBuffer, first: number, count: number): void {
    const { bytes } = this.outbox.ring.buffer;
    const { layout, memory } = source;
    if (memory !== null && layout.contiguous && layout.type === type) {
      copyBytes(bytes, at, memory.bytes, source.base + layout.offset + first * SIZE[type], count * SIZE[type]);
    } else {
      const packed = LocalBuffer.inArray(bytes, Layout.contiguous(type, at, count));
      this.outbox.endpoint.process.mover.copy(packed, 0, source, first, count);
    }
  }
}

function writeScalar(view: DataView, at: number, type: TypeCode, value: number | bigint): void {
  if (type === TypeCode.F64) view.setFloat64(at, value as number, true);
  else if (type === TypeCode.F32) view.setFloat32(at, value as number, true);
  else if (isBigInt(type)) view.setBigInt64(at, value as bigint, true);
  // The record is padded, and a narrower integer is the first bytes of this one.
  else view.setInt32(at, value as number, true);
}

function isFill(layout: Layout): boolean {
  return !layout.contiguous && layout.strides.length === 1 && layout.strides[0] === 0;
}
