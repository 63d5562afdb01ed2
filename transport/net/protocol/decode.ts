// Reads frames, and checks all that can be checked without a segment. It does no I/O and changes nothing.

import type { Layout } from "../../copy/layout.js";
import { lockBytes, LockVerb } from "../../shm/lock-state.js";
import { REPLY_TAG } from "../../shm/mailbox.js";
import { Fault } from "../../shm/remote-segment.js";
import type { Placement } from "../../memory/placement.js";
import { AtomicOp, isInteger, OpCode, SIZE, supports, TypeCode } from "../../memory/types.js";
import {
  CHUNK,
  FILL,
  FILL_CHUNK,
  Header,
  isAnswered,
  Kind,
  MAX_FRAME,
  padded,
  ProtocolError,
  Reply,
  Shape,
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
  kind = Kind.Quiet;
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
  /** For a put of one scalar: how many records, this one included, differ only in offset and data. Otherwise 0. */
  scalars = 0;
}

/** The size of a record that puts one element of up to 8 bytes. */
export const SCALAR_RECORD = Header.Body + 8;

/** Fills `requests`, adding objects as needed, and returns how many it filled. Throws a ProtocolError. */
export function decodeRequests(view: DataView, start: number, end: number, ends: Ends, requests: Decoded[]): number {
  checkFrame(end - start);
  let count = 0;
  let asked = 0;
  for (let at = start; at < end; count++) {
    const length = recordLength(view, at, end, Header.Body);
    const request = (requests[count] ??= new Decoded());
    decodeRequest(view, at, at + length, ends, request);
    if (request.kind === Kind.Get || request.kind === Kind.Fetch) asked += request.count * SIZE[request.type];
    if (asked > WINDOW) throw new ProtocolError("a frame that asks for more than the window");
    if (request.kind === Kind.Put && request.count === 1 && padded(length) === SCALAR_RECORD) {
      request.scalars = countAlike(view, at, end);
    }
    at += padded(length) * (request.scalars || 1);
  }
  return count;
}

/** A loop of `set` sends a long run of scalar puts, of which only the first is worth decoding. */
function countAlike(view: DataView, first: number, end: number): number {
  let at = first + SCALAR_RECORD;
  for (; at + SCALAR_RECORD <= end; at += SCALAR_RECORD) {
    let differs = view.getInt32(at + Header.Count, true) ^ 1;
    for (let word = 0; word < Header.Offset; word += 4) {
      differs |= view.getInt32(at + word, true) ^ view.getInt32(first + word, true);
    }
    if (differs !== 0) break;
  }
  return (at - first) / SCALAR_RECORD;
}

/** Returns how many replies the frame has. Only the image that asked can check their bodies. */
export function checkReplies(view: DataView, start: number, end: number, ends: Ends): number {
  checkFrame(end - start);
  let count = 0;
  for (let at = start; at < end; count++) {
    const length = recordLength(view, at, end, Reply.Body);
    const kind = view.getUint8(at + Reply.Kind);
    const fault = view.getUint8(at + Reply.Fault);
    if (!isAnswered(kind)) throw new ProtocolError(`a reply of kind ${kind}`);
    if (fault > Fault.OutOfBounds || view.getUint16(at + Reply.Zero) !== 0) throw new ProtocolError(`fault ${fault}`);
    if (length - Reply.Body > (fault === 0 ? CHUNK : 0)) throw new ProtocolError("a reply that is too long");
    checkImages(view.getUint32(at + Reply.From, true), view.getUint32(at + Reply.To, true), ends);
    at += padded(length);
  }
  return count;
}

/** The tag of a message. */
export function readTag(view: DataView, { data }: Decoded): number {
  return view.getFloat64(data - Header.Body + Header.Tag, true);
}

function checkFrame(bytes: number): void {
  if (bytes > MAX_FRAME || bytes % 8 !== 0) throw new ProtocolError(`a frame of ${bytes} bytes`);
}

function recordLength(view: DataView, at: number, end: number, header: number): number {
  const length = end - at < header ? 0 : view.getUint32(at + Header.Length, true);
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
  request.from = view.getUint32(at + Header.From, true);
  request.to = view.getUint32(at + Header.To, true);
  request.slot = view.getInt32(at + Header.Slot, true);
  request.generation = view.getInt32(at + Header.Generation, true);
  request.offset = view.getUint32(at + Header.Offset, true);
  request.count = view.getUint32(at + Header.Count, true);
  request.layout = null;
  request.data = at + Header.Body;
  request.first = request.scalars = 0;
  request.alignment = 1;
  checkImages(request.from, request.to, ends);
  if (request.kind >= Kind.Put && request.kind <= Kind.Fetch) return decodeTransfer(view, end, shape, request);
  if (shape !== 0 || !isWellFormed(view, end - request.data, ends.placement.images, request)) {
    throw new ProtocolError(`a malformed request of kind ${request.kind}`);
  }
}

function decodeTransfer(view: DataView, end: number, shapeAndFill: number, request: Decoded): void {
  const { kind, type, op, count } = request;
  const shape = shapeAndFill & ~FILL;
  const fill = (request.fill = shape !== shapeAndFill);
  if (type > TypeCode.C128) throw new ProtocolError(`element type ${type}`);
  if (kind <= Kind.Get ? op !== 0 : op > OpCode.Keep || !supports(type, op)) {
    throw new ProtocolError(`operator ${op} on type ${type}`);
  }
  if (shape > Shape.Runs || (fill && kind === Kind.Get)) throw new ProtocolError(`shape ${shapeAndFill}`);
  const bytes = count * SIZE[type];
  if (count < 1 || bytes > (fill && !isAnswered(kind) ? FILL_CHUNK : CHUNK))
    throw new ProtocolError(`${count} elements`);
  if (shape === Shape.Contiguous) {
    request.high = request.offset + bytes;
  } else {
    const { low, high } = (request.layout = readShape(view, end, shape, request));
    request.high = low < 0 ? Infinity : high;
  }
  const carried = kind === Kind.Get ? 0 : fill ? SIZE[type] : bytes;
  if (end - request.data !== carried) throw new ProtocolError(`${end - request.data} bytes of data for ${carried}`);
}

function isWellFormed(view: DataView, body: number, images: number, request: Decoded): boolean {
  const { type, op, offset, count } = request;
  switch (request.kind) {
    case Kind.Atomic: {
      if (type < TypeCode.I32 || type > TypeCode.F64 || op > AtomicOp.CompareExchange) return false;
      request.alignment = SIZE[type];
      request.high = offset + SIZE[type];
      return body === 16 && count === 0 && (isInteger(type) || op < AtomicOp.And || op > AtomicOp.Xor);
    }
    case Kind.Signal:
      request.alignment = 4;
      request.high = offset + 4;
      return (body | type | op | count) === 0;
    case Kind.Lock:
      request.alignment = 4;
      request.high = offset + lockBytes(images);
      return (body | type) === 0 && op <= LockVerb.Withdraw && count < images;
    case Kind.Message: {
      const tag = readTag(view, request);
      const fits =
        body === count && count <= CHUNK && count <= offset && offset < 2 ** 31 && (count > 0 || offset === 0);
      return (type | op) === 0 && fits && Number.isSafeInteger(tag) && tag > REPLY_TAG;
    }
    case Kind.Quiet:
      return (body | type | op | request.slot | request.generation | offset | count) === 0;
    default:
      return false;
  }
}
