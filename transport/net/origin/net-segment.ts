import { copyElements, storeElement } from "../../copy/element.js";
import type { Layout } from "../../copy/layout.js";
import { LocalBuffer } from "../../copy/local-buffer.js";
import { SIZE, TypeCode, type AtomicOp, type OpCode } from "../../memory/types.js";
import type { LockAnswer, LockVerb } from "../../shm/lock-state.js";
import { Fault, type RemoteSegment, type Request } from "../../shm/remote-segment.js";
import { CHUNK, FILL, FILL_CHUNK, Header, Kind, Shape, WINDOW, writeOperand } from "../protocol/records.js";
import { ADDRESSES, ShapeWriter } from "../protocol/shapes.js";
import type { Outbox } from "./outbox.js";
import { Call, REPLY_OVERHEAD } from "./replies.js";

/** A call that takes its replies as they come needs less of the window. */
const BLOCKING_WINDOW = WINDOW / 4;
/** Bytes of small requests after which the target may as well start on them. */
const BURST = 2 ** 14;
/** More for scalar puts, which the target applies in less time than a further write to the socket takes. */
const SCALAR_BURST = 2 ** 16;
/** A fill is short on the wire and long at its target, so an image waits for it after this many bytes. */
const FILL_CREDIT = 2 ** 25;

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
    this.transfer(Kind.Put, layout, first, source, null);
  }

  putScalar(type: TypeCode, offset: number, value: number | bigint): void {
    const { outbox } = this;
    if (outbox.unpushed >= SCALAR_BURST) outbox.push();
    const at = this.begin(Kind.Put | (type << 8), offset, 1, SIZE[type]);
    const { buffer } = outbox.ring;
    // A record is nobody's element, so the commonest type may take the quickest way.
    if (type === TypeCode.F64) buffer.view.setFloat64(at + Header.Body, value as number, true);
    else storeElement(buffer.views.of(type), type, (at + Header.Body) / SIZE[type], value);
    this.store(at);
  }

  get(layout: Layout, first: number, into: LocalBuffer): void {
    this.outbox.finish(this.transfer(Kind.Get, layout, first, null, into)!);
  }

  startGet(layout: Layout, first: number, into: LocalBuffer): Request {
    const { outbox } = this;
    const call = this.transfer(Kind.Get, layout, first, null, into, WINDOW)!;
    outbox.push();
    return {
      test() {
        outbox.endpoint.mailbox.pump();
        outbox.replies.abandonFailed();
        if (call.waiting === 0) outbox.finish(call);
        return call.waiting === 0;
      },
      wait: () => void outbox.finish(call),
    };
  }

  accumulate(op: OpCode, layout: Layout, first: number, source: LocalBuffer, fetched: LocalBuffer | null): void {
    const call = this.transfer((fetched ? Kind.Fetch : Kind.Accumulate) | (op << 16), layout, first, source, fetched);
    if (call !== null) this.outbox.finish(call);
  }

  atomic(op: AtomicOp, type: TypeCode, offset: number, value: number | bigint, expected: number | bigint) {
    const { outbox } = this;
    const at = this.begin(Kind.Atomic | (type << 8) | (op << 16), offset, 0, 16);
    writeOperand(outbox.ring.buffer.view, at + Header.Body, type, value);
    writeOperand(outbox.ring.buffer.view, at + Header.Body + 8, type, expected);
    return outbox.finish(outbox.ask(at, new Call(Kind.Atomic, this.image, type))) as number | bigint;
  }

  signal(offset: number): void {
    this.outbox.commit(this.begin(Kind.Signal, offset, 0, 0));
    this.outbox.touch(this.peer);
    this.outbox.push();
  }

  lock(offset: number, verb: LockVerb, actor: number): LockAnswer {
    const at = this.begin(Kind.Lock | (verb << 16), offset, actor, 0);
    return this.outbox.finish(this.outbox.ask(at, new Call(Kind.Lock, this.image))) as LockAnswer;
  }

  private begin(head: number, offset: number, count: number, body: number): number {
    // An offset that the header cannot hold would wrap round to a valid one.
    if (offset >>> 0 !== offset) this.outbox.endpoint.onFault(Fault.OutOfBounds, this.image);
    return this.outbox.begin(head, this.image, this.slot, this.generation, offset, count, body);
  }

  /** Ends a request that gets no reply. It may wait a moment in the ring, for a quiet to share its frame. */
  private store(at: number): void {
    this.outbox.commit(at);
    this.outbox.touch(this.peer);
    this.outbox.doorbell.nudge();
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
    for (let done = 0; done < length && !call?.fault;) {
      const most = Math.min(length - done, chunk);
      if (call !== null && replies.cost + most * SIZE[type] + REPLY_OVERHEAD > window) this.awaitWindow(window);
      if (outbox.unpushed >= BURST) outbox.push();
      shapes.cut(layout, first + done, most);
      const { count, shape, offset, bytes } = shapes;
      const carried = source === null ? 0 : fill ? 1 : count;
      const flags = (type << 8) | ((fill ? shape | FILL : shape) << 24);
      const at = this.begin(head | flags, offset, count, bytes + carried * SIZE[type]);
      if (shape !== Shape.Contiguous) shapes.write(ring.buffer.view, at + Header.Body, layout, first + done);
      if (source !== null) this.pack(type, at + Header.Body + bytes, source, done, carried);
      if (call !== null) outbox.ask(at, call, done, count);
      else this.store(at);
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
    this.outbox.finish(this.transfer(Kind.Get, ONE_BYTE.layout, 0, null, ONE_BYTE)!, false);
  }
}
