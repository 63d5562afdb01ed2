import { copyElements, storeElement } from "../../copy/element.js";
import type { Layout } from "../../copy/layout.js";
import { LocalBuffer } from "../../copy/local-buffer.js";
import { SIZE, TypeCode, type AtomicOp, type OpCode } from "../../memory/types.js";
import type { LockAnswer, LockVerb } from "../../shm/lock-state.js";
import { Fault, type RemoteSegment, type PendingGet } from "../../shm/remote-segment.js";
import {
  BULK,
  CHUNK,
  FILL,
  FILL_CHUNK,
  RecordHeader,
  RecordKind,
  packedBytes,
  ShapeCode,
  WINDOW,
  writeOperand,
} from "../protocol/records.js";
import { ADDRESSES, ShapeWriter } from "../protocol/shapes.js";
import type { Outbox } from "./outbox.js";
import { Call, REPLY_OVERHEAD } from "./replies.js";

/** A call that takes its replies as they come needs less of the window. */
const BLOCKING_WINDOW = WINDOW / 4;
/** Puts and accumulates of up to this many bytes join a series. */
const SMALL = 256;
/** A fill is short on the wire and long at its target, so an image waits for it after this many bytes. */
const FILL_CREDIT = 2 ** 25;

type Small = LocalBuffer | number | bigint;

const ONE_BYTE = LocalBuffer.whole(new Uint8Array(1), TypeCode.U8);
const shapes = new ShapeWriter();

/** A segment of an image in another process. It turns each operation into records. */
export class NetSegment implements RemoteSegment {
  readonly memory = null;
  readonly address = 0;
  private readonly peer: number;

  constructor(
    private readonly outbox: Outbox,
    readonly image: number,
    private readonly slot: number,
    private readonly generation: number,
  ) {
    this.peer = outbox.endpoint.process.placement.processOf(image);
  }

  put(layout: Layout, first: number, source: LocalBuffer): void {
    this.transfer(RecordKind.Put, layout, first, source, null);
  }

  putScalar(type: TypeCode, offset: number, value: number | bigint): void {
    this.storeSmall(RecordKind.Put | (type << 8), type, offset, 1, value);
  }

  get(layout: Layout, first: number, into: LocalBuffer): void {
    this.outbox.finish(this.transfer(RecordKind.Get, layout, first, null, into)!);
  }

  startGet(layout: Layout, first: number, into: LocalBuffer): PendingGet {
    const { outbox } = this;
    const call = this.transfer(RecordKind.Get, layout, first, null, into, WINDOW)!;
    outbox.push();
    return {
      test() {
        outbox.endpoint.waiter.poll();
        outbox.replies.abandonFailed();
        if (call.waiting === 0) outbox.finish(call);
        return call.waiting === 0;
      },
      wait: () => void outbox.finish(call),
    };
  }

  accumulate(op: OpCode, layout: Layout, first: number, source: LocalBuffer, fetched: LocalBuffer | null): void {
    const call = this.transfer(
      (fetched ? RecordKind.Fetch : RecordKind.Accumulate) | (op << 16),
      layout,
      first,
      source,
      fetched,
    );
    if (call !== null) this.outbox.finish(call);
  }

  atomic(op: AtomicOp, type: TypeCode, offset: number, value: number | bigint, expected: number | bigint) {
    const { outbox } = this;
    const at = this.begin(RecordKind.Atomic | (type << 8) | (op << 16), offset, 0, 16);
    writeOperand(outbox.ring.buffer.view, at + RecordHeader.Body, type, value);
    writeOperand(outbox.ring.buffer.view, at + RecordHeader.Body + 8, type, expected);
    return outbox.finish(outbox.ask(at, new Call(RecordKind.Atomic, this.image, type))) as number | bigint;
  }

  signal(offset: number): void {
    this.outbox.commit(this.begin(RecordKind.Signal, offset, 0, 0));
    this.outbox.touch(this.peer);
    this.outbox.push();
  }

  lock(offset: number, verb: LockVerb, actor: number): LockAnswer {
    const at = this.begin(RecordKind.Lock | (verb << 16), offset, actor, 0);
    return this.outbox.finish(this.outbox.ask(at, new Call(RecordKind.Lock, this.image))) as LockAnswer;
  }

  private begin(head: number, offset: number, count: number, body: number): number {
    // An offset that the header cannot hold would wrap round to a valid one.
    if (offset >>> 0 !== offset) this.outbox.endpoint.onFault(Fault.OutOfBounds, this.image);
    return this.outbox.begin(head, this.image, this.slot, this.generation, offset, count, body);
  }

  /** Ends a request that gets no reply. It may wait a moment in the ring, for a quiet to share its frame. */
  private store(at: number, startsSeries = false): void {
    this.outbox.commit(at, startsSeries);
    this.outbox.touch(this.peer);
    if (!this.outbox.held) this.outbox.doorbell.nudge();
  }

  /** A few contiguous elements become a piece of the last request if they can, which spares them a header. */
  private storeSmall(head: number, type: TypeCode, offset: number, count: number, source: Small): void {
    const { outbox } = this;
    const bytes = count * SIZE[type];
    outbox.pushIfFull();
    const data = outbox.beginPiece(head, this.image, this.slot, this.generation, offset, count, bytes);
    if (data >= 0 && offset >>> 0 === offset) {
      this.packSmall(type, data, source, count);
      if (outbox.commitPiece(bytes)) return outbox.doorbell.nudge();
    }
    const at = this.begin(head, offset, count, bytes);
    this.packSmall(type, at + RecordHeader.Body, source, count);
    this.store(at, true);
  }

  private packSmall(type: TypeCode, at: number, source: Small, count: number): void {
    const { buffer } = this.outbox.ring;
    if (typeof source === "object") this.pack(type, at, source, 0, count);
    // A record is nobody's element, so the commonest type may take the quickest way.
    else if (type === TypeCode.F64) buffer.view.setFloat64(at, source as number, true);
    else storeElement(buffer.views.of(type), type, at / SIZE[type], source);
  }

  /** Writes a record for each chunk. `head` has the kind and the operator. With `into`, returns the call to wait for. */
  private transfer(
    head: number,
    layout: Layout,
    first: number,
    source: LocalBuffer | null,
    into: LocalBuffer | null,
    window = BLOCKING_WINDOW,
  ): Call | null {
    const { outbox } = this;
    const { replies, endpoint, ring } = outbox;
    const { type } = layout;
    const { length } = (into ?? source)!.layout;
    const call = into && new Call(head & 0xff, this.image, type, into);
    const fill = source !== null && source.layout.strides.length === 1 && source.layout.strides[0] === 0;
    const chunk = (fill && call === null ? FILL_CHUNK : CHUNK) / SIZE[type];
    const fits = layout.low >= 0 && layout.high <= ADDRESSES && layout.length < ADDRESSES;
    if (!fits && length > 0) endpoint.onFault(Fault.OutOfBounds, this.image);
    if (call === null && layout.contiguous && length > 0 && length * SIZE[type] <= SMALL) {
      this.storeSmall(head | (type << 8), type, layout.offset + first * SIZE[type], length, source!);
      return null;
    }
    // A single chunk is better copied, so that a quiet or a signal can share its frame.
    const long = call === null && !fill && length > chunk;
    for (let done = 0; done < length && !call?.fault;) {
      const most = Math.min(length - done, chunk);
      if (call !== null && replies.cost + most * SIZE[type] + REPLY_OVERHEAD > window) this.awaitWindow(window);
      outbox.pushIfFull();
      if (long) outbox.push();
      shapes.cut(layout, first + done, most);
      const { count, shape, offset, bytes } = shapes;
      const carried = source === null ? 0 : fill ? 1 : count;
      const flags = (type << 8) | ((fill ? shape | FILL : shape) << 24);
      const at = this.begin(head | flags, offset, count, bytes + carried * SIZE[type]);
      if (shape !== ShapeCode.Contiguous) shapes.write(ring.buffer.view, at + RecordHeader.Body, layout, first + done);
      const bulk = long && shape === ShapeCode.Contiguous && count * SIZE[type] >= BULK;
      const data = bulk ? packedBytes(source!, type, done, count) : null;
      if (data !== null && outbox.sendWith(at, this.peer, data, !(data.buffer instanceof ArrayBuffer))) {
        outbox.touch(this.peer);
      } else {
        if (source !== null) this.pack(type, at + RecordHeader.Body + bytes, source, done, carried);
        if (call !== null) outbox.ask(at, call, done, count);
        else this.store(at);
      }
      if (fill && (outbox.filled += count * SIZE[type]) >= FILL_CREDIT) this.awaitFills();
      done += count;
    }
    return call;
  }

  private pack(type: TypeCode, at: number, source: LocalBuffer, first: number, count: number): void {
    const { ring, endpoint } = this.outbox;
    const { layout, memory, base } = source;
    const size = SIZE[type];
    if (memory !== null && layout.contiguous && layout.type === type) {
      copyElements(size, ring.buffer.views, at, memory, base + layout.offset + first * size, count * size);
    } else {
      endpoint.process.mover.copy(ring.buffer.elements(type, at, count), 0, source, first, count);
    }
  }

  private awaitWindow(window: number): void {
    const reason = (): string => "for replies to earlier requests";
    this.outbox.wait(() => this.outbox.replies.cost <= window / 2, reason);
  }

  /** A get is answered after them, and leaves their faults for the next quiet. */
  private awaitFills(): void {
    this.outbox.filled = 0;
    this.outbox.finish(this.transfer(RecordKind.Get, ONE_BYTE.layout, 0, null, ONE_BYTE)!, false);
  }
}
