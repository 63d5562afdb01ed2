// Reads frames, and checks all that can be checked without a segment. It does no I/O and changes nothing.

import type { Layout } from "../../copy/layout.js";
import { lockBytes, LockVerb } from "../../shm/lock-state.js";
import { NOTICES, type Envelope } from "../../shm/message.js";
import { Fault } from "../../shm/remote-segment.js";
import type { Placement } from "../../memory/placement.js";
import { AtomicOp, isInteger, OpCode, SIZE, supports, TypeCode } from "../../memory/types.js";
import {
  CHUNK,
  FILL,
  FILL_CHUNK,
  RecordHeader,
  isAnswered,
  RecordKind,
  MAX_FRAME,
  MessageBody,
  padded,
  Piece,
  ProtocolError,
  REPLY,
  Reply,
  ShapeCode,
  WINDOW,
} from "./records.js";
import { readShape } from "./shapes.js";

/** Who is at the two ends of a link. */
export interface Ends {
  readonly placement: Placement;
  readonly here: number;
  readonly peer: number;
}

/** One request. Its fields are those of the header, unless they say otherwise. */
export class Decoded {
  kind = RecordKind.Quiet;
  type = TypeCode.I8;
  op = 0;
  fill = false;
  from = 0;
  to = 0;
  slot = 0;
  generation = 0;
  offset = 0;
  count = 0;
  /** Null where the elements are contiguous from `offset`. */
  layout: Layout | null = null;
  first = 0;
  /** Where its data starts in the frame. */
  data = 0;
  /** The bytes that its segment must have. */
  high = 0;
  /** What the address of `offset` must be a multiple of. */
  alignment = 1;
  /** Where its record starts and ends in the frame, without padding. */
  start = 0;
  end = 0;
}

/** Fills `requests`, adding objects as needed, and returns how many it filled. Throws a ProtocolError. */
export function decodeRequests(view: DataView, start: number, end: number, ends: Ends, requests: Decoded[]): number {
  checkFrame(end - start);
  let count = 0;
  let asked = 0;
  for (let at = start; at < end; count++) {
    const length = recordLength(view, at, end, RecordHeader.Body);
    const request = (requests[count] ??= new Decoded());
    decodeRequest(view, at, at + length, ends, request);
    if (request.kind === RecordKind.Get || request.kind === RecordKind.Fetch)
      asked += request.count * SIZE[request.type];
    if (asked > WINDOW) throw new ProtocolError("a frame that asks for more than the window");
    at += padded(length);
  }
  return count;
}

/** Returns how many replies the frame has. Only the image that asked can check their bodies. */
export function checkReplies(view: DataView, start: number, end: number, ends: Ends): number {
  checkFrame(end - start);
  let count = 0;
  for (let at = start; at < end; count++) {
    const length = recordLength(view, at, end, Reply.Body);
    const kind = view.getUint8(at + Reply.Kind) ^ REPLY;
    const fault = view.getUint8(at + Reply.Fault);
    if (!isAnswered(kind)) throw new ProtocolError(`a reply of kind ${kind ^ REPLY}`);
    if (fault > Fault.OutOfBounds || view.getUint16(at + Reply.Zero) !== 0) throw new ProtocolError(`fault ${fault}`);
    if (length - Reply.Body > (fault === 0 ? CHUNK : 0)) throw new ProtocolError("a reply that is too long");
    checkImages(view.getUint32(at + Reply.From, true), view.getUint32(at + Reply.To, true), ends);
    at += padded(length);
  }
  return count;
}

export function readEnvelope(view: DataView, { start, from, offset }: Decoded): Envelope {
  return {
    context: view.getFloat64(start + RecordHeader.Context, true),
    from,
    tag: view.getInt32(start + RecordHeader.Body + MessageBody.Tag, true),
    epoch: view.getInt32(start + RecordHeader.Body + MessageBody.Epoch, true),
    total: offset,
  };
}

function checkFrame(bytes: number): void {
  if (bytes > MAX_FRAME || bytes % 8 !== 0) throw new ProtocolError(`a frame of ${bytes} bytes`);
}

function recordLength(view: DataView, at: number, end: number, header: number): number {
  const length = end - at < header ? 0 : view.getUint32(at + RecordHeader.Length, true);
  if (length < header || length > end - at) throw new ProtocolError("a record that does not fit its frame");
  return length;
}

function checkImages(from: number, to: number, { placement: { starts }, here, peer }: Ends): void {
  if (from < starts[peer] || from >= starts[peer + 1]) throw new ProtocolError(`image ${from} is not the sender's`);
  if (to < starts[here] || to >= starts[here + 1]) throw new ProtocolError(`image ${to} is not in this process`);
}

function decodeRequest(view: DataView, at: number, end: number, ends: Ends, request: Decoded): void {
  const head = view.getInt32(at, true);
  const shape = head >>> 24;
  request.kind = head & 0xff;
  request.type = (head >> 8) & 0xff;
  request.op = (head >> 16) & 0xff;
  request.from = view.getUint32(at + RecordHeader.From, true);
  request.to = view.getUint32(at + RecordHeader.To, true);
  request.slot = view.getInt32(at + RecordHeader.Slot, true);
  request.generation = view.getInt32(at + RecordHeader.Generation, true);
  request.offset = view.getUint32(at + RecordHeader.Offset, true);
  request.count = view.getUint32(at + RecordHeader.Count, true);
  request.layout = null;
  request.data = at + RecordHeader.Body;
  request.start = at;
  request.end = end;
  request.first = 0;
  request.alignment = 1;
  checkImages(request.from, request.to, ends);
  if (request.kind >= RecordKind.Put && request.kind <= RecordKind.Fetch)
    return decodeTransfer(view, end, shape, request);
  if (shape !== 0 || !isWellFormed(view, end - request.data, ends.placement.images, request)) {
    throw new ProtocolError(`a malformed request of kind ${request.kind}`);
  }
}

function decodeTransfer(view: DataView, end: number, shapeAndFill: number, request: Decoded): void {
  const { kind, type, op, count } = request;
  const shape = shapeAndFill & ~FILL;
  const fill = (request.fill = shape !== shapeAndFill);
  if (type > TypeCode.C128) throw new ProtocolError(`element type ${type}`);
  if (kind <= RecordKind.Get ? op !== 0 : op > OpCode.Keep || !supports(type, op)) {
    throw new ProtocolError(`operator ${op} on type ${type}`);
  }
  const series = shapeAndFill === ShapeCode.Series && !isAnswered(kind);
  if ((shape > ShapeCode.Runs && !series) || (fill && kind === RecordKind.Get))
    throw new ProtocolError(`shape ${shapeAndFill}`);
  const bytes = count * SIZE[type];
  if (count < 1 || bytes > (fill && !isAnswered(kind) ? FILL_CHUNK : CHUNK))
    throw new ProtocolError(`${count} elements`);
  if (series) return checkSeries(view, request);
  if (shape === ShapeCode.Contiguous) {
    request.high = request.offset + bytes;
  } else {
    const { low, high } = (request.layout = readShape(view, end, shape, request));
    request.high = low < 0 ? Infinity : high;
  }
  const carried = kind === RecordKind.Get ? 0 : fill ? SIZE[type] : bytes;
  if (end - request.data !== carried) throw new ProtocolError(`${end - request.data} bytes of data for ${carried}`);
}

function checkSeries(view: DataView, { type, count, data, end }: Decoded): void {
  let at = data + padded(count * SIZE[type]);
  while (at + Piece.Data <= end) {
    const bytes = view.getUint32(at + Piece.Count, true) * SIZE[type];
    if (bytes === 0 || bytes > CHUNK) break;
    at += Piece.Data + padded(bytes);
  }
  if (at !== end) throw new ProtocolError("pieces that do not fill their series");
}

function isWellFormed(view: DataView, body: number, images: number, request: Decoded): boolean {
  const { type, op, offset, count } = request;
  switch (request.kind) {
    case RecordKind.Atomic: {
      if (type < TypeCode.I32 || type > TypeCode.F64 || op > AtomicOp.CompareExchange) return false;
      request.alignment = SIZE[type];
      request.high = offset + SIZE[type];
      return body === 16 && count === 0 && (isInteger(type) || op < AtomicOp.And || op > AtomicOp.Xor);
    }
    case RecordKind.Signal:
      request.alignment = 4;
      request.high = offset + 4;
      return (body | type | op | count) === 0;
    case RecordKind.Lock:
      request.alignment = 4;
      request.high = offset + lockBytes(images);
      return (body | type) === 0 && op <= LockVerb.Withdraw && count < images;
    case RecordKind.Message: {
      const fits =
        body === MessageBody.Data + count && count <= CHUNK && count <= offset && (count > 0 || offset === 0);
      if (!fits || (type | op) !== 0) return false;
      const { context, tag } = readEnvelope(view, request);
      return Number.isSafeInteger(context) && context >= NOTICES && tag >= 0;
    }
    case RecordKind.Quiet:
      return (body | type | op | request.slot | request.generation | offset | count) === 0;
    default:
      return false;
  }
}
