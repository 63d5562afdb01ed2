import { copyBytes } from "../../copy/bytes.js";
import { SIZE, TypeCode } from "../../memory/types.js";
import { Views } from "../../memory/views.js";
import { Status } from "../../shm/control.js";
import { AHEAD } from "../links/node-direct-socket.js";
import type { Outbox } from "../origin/outbox.js";
import { Hint, type WireShare } from "../origin/wire-share.js";
import { checkReplies } from "../protocol/decode.js";
import {
  BULK,
  RecordHeader,
  RecordKind,
  MAX_FRAME,
  ProtocolError,
  recordSize,
  REPLY,
  Reply,
  ShapeCode,
} from "../protocol/records.js";
import { FrameOpcode } from "../protocol/websocket-frame.js";
import type { Deliver } from "../target/server.js";
import type { SocketWriter } from "./node-writer.js";
import { Receiver } from "./receiver.js";

/** How many bytes a read of this descriptor would find. Node has no such call. */
export type Arrived = (descriptor: number) => number;

/** `Arrived` cannot tell an empty socket from a closed one, so every so-manyth look is a read. */
const READ_EVERY = 256;
/** If both ends have replies that their sockets do not take, only a progress thread can go on reading. */
const MOST_STALLS = 200;
const WIDEST = SIZE[TypeCode.C128];
/** Less than this is not worth a read of its own. */
const LEAST_DIVERTED = BULK / 4;

/** Reads direct sockets for an image that has the turn. What it cannot deal with, it leaves to the progress thread. */
export class SocketReader {
  private readonly receiver: Receiver;
  private readonly unshared: boolean;
  private readonly input: Views;
  /** The endpoint wants its messages aligned, and a WebSocket header has any even length. */
  private readonly aligned = new Views(new ArrayBuffer(MAX_FRAME));

  constructor(
    private readonly outbox: Outbox,
    share: WireShare,
    private readonly arrived: Arrived | null,
  ) {
    const { process, image } = outbox.endpoint;
    this.input = new Views(share.sockets);
    this.unshared = process.processMemory.slots.filter(Boolean).length === 1;
    this.receiver = new Receiver(process, share, this.deliver, (peer, buffer, at) => {
      const own = buffer.view.getInt32(at + Reply.To, true) === image && this.caughtUp();
      if (own) outbox.replies.accept(peer, buffer, at);
      return own;
    });
  }

  /**
   * Whether no other thread touches the heap while this one has the turn. Only then is the heap handed to the kernel,
   * which may copy an element in two steps.
   */
  get alone(): boolean {
    return this.unshared && this.outbox.doorbell.hint(Hint.Indirect) === 0;
  }

  /** Returns whether it got any further. */
  read(writer: SocketWriter): boolean {
    const { socket } = writer;
    try {
      const came = !socket.peek() && this.fetch(writer);
      if (socket.broken) return this.giveUp();
      return (socket.hasInput && this.takeFrames(writer)) || came;
    } catch (error) {
      if (error instanceof ProtocolError) return this.giveUp();
      throw error;
    } finally {
      writer.release();
    }
  }

  private fetch(writer: SocketWriter): boolean {
    const { socket } = writer;
    if (this.arrived === null) return socket.read();
    const bytes = this.arrived(socket.descriptor);
    if (bytes <= 0) return ++writer.empty % READ_EVERY === 0 && socket.read();
    // Where much has come, the header alone is read first.
    return this.divert(writer, bytes) || socket.read(bytes > 3 * (BULK / 2) ? AHEAD : undefined);
  }

  private takeFrames(writer: SocketWriter): boolean {
    const { socket, ends } = writer;
    const { frame, buffer } = socket;
    writer.inPlace = this.alone;
    let taken = false;
    while (socket.peek()) {
      const { start, end } = frame;
      if (frame.opcode !== FrameOpcode.Binary || !frame.final) return this.giveUp();
      frame.unmask(buffer.bytes);
      const rest = start === end ? end : this.receiver.take(buffer, start, end, ends, writer);
      socket.consume(rest);
      if (rest > start) writer.stalls = 0;
      taken ||= rest > start;
      if (rest === end) continue;
      return ++writer.stalls % MOST_STALLS === 0 ? this.giveUp() : taken;
    }
    return taken;
  }

  /**
   * If a frame of one long record has begun, reads whole elements of it straight to where they belong, and leaves a
   * record for the rest. That always has some, so it ends as any other does.
   */
  private divert(writer: SocketWriter, arrived: number): boolean {
    const { socket, ends } = writer;
    const { opcode, final, mask, start, end } = socket.frame;
    const { view, bytes } = socket.buffer;
    if (opcode !== FrameOpcode.Binary || !final || mask !== 0 || end - socket.end < LEAST_DIVERTED) return false;
    if (socket.end - start < RecordHeader.Body || recordSize(view, start) !== end - start) return false;
    const reply = bytes[start] >= REPLY;
    const data = start + (reply ? Reply.Body : RecordHeader.Body);
    const place = reply ? this.placeOfReply(writer) : this.placeOfRequest(writer);
    if (place === null || !(this.alone || place.buffer instanceof ArrayBuffer)) return false;
    const buffered = socket.end - data;
    const moved = Math.min(buffered + arrived, place.length - 1) & -WIDEST;
    if (moved <= buffered) return false;
    socket.divert(data, place, moved);
    const add = (field: number, amount: number): void =>
      view.setUint32(start + field, view.getUint32(start + field, true) + amount, true);
    add(RecordHeader.Length, -moved);
    if (reply) {
      this.outbox.replies.placed(ends.peer, moved);
    } else {
      add(RecordHeader.Offset, moved);
      add(RecordHeader.Count, -moved / SIZE[bytes[start + RecordHeader.Type]]);
    }
    return true;
  }

  private placeOfReply({ socket: { buffer, frame }, ends }: SocketWriter): Uint8Array | null {
    checkReplies(buffer.view, frame.start, frame.end, ends);
    return this.caughtUp() ? this.outbox.replies.placeOf(ends.peer, buffer, frame.start) : null;
  }

  private placeOfRequest({ socket: { buffer, frame }, ends }: SocketWriter): Uint8Array | null {
    const { start, end } = frame;
    if (buffer.bytes[start] !== RecordKind.Put || buffer.bytes[start + RecordHeader.Shape] !== ShapeCode.Contiguous)
      return null;
    return this.receiver.server.placeOf(buffer, start, end, ends);
  }

  private readonly deliver: Deliver = (to, envelope, fragment) => {
    const { endpoint } = this.outbox;
    const { image, control, process } = endpoint;
    if (to === image && this.caughtUp()) {
      const { byteOffset, length } = fragment;
      const odd = byteOffset % 8 !== 0;
      if (odd) copyBytes(this.aligned.bytes, 0, fragment, 0, length);
      endpoint.accept(envelope, odd ? this.aligned : this.input, odd ? 0 : byteOffset, length);
    } else if (control.statusOf(to) === Status.Running) {
      if (control.hasBacklog(to) || !process.inbox(to).push(envelope, fragment, 0, fragment.length))
        return this.giveUp();
    }
    return true;
  };

  /** What other threads have read for this image comes first. */
  private caughtUp(): boolean {
    const { endpoint } = this.outbox;
    endpoint.pump();
    return endpoint.settled;
  }

  private giveUp(): false {
    this.outbox.doorbell.reader.claim();
    return false;
  }
}
