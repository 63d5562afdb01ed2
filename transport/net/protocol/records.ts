// The layout of frames, as docs/internals/protocol.md specifies it. A frame is one message of a link: a run of records.

import { Layout } from "../../copy/layout.js";
import { LocalBuffer } from "../../copy/local-buffer.js";
import { isBigInt, SIZE, TypeCode } from "../../memory/types.js";
import { Views } from "../../memory/views.js";

/** The most data in one record. Longer transfers and messages are cut into chunks. */
export const CHUNK = 2 ** 17;
/** The most bytes that one fill record may set. */
export const FILL_CHUNK = 2 ** 22;
/** A chunk, as much index again, and room for headers and a quiet. */
export const MAX_FRAME = 2 * CHUNK + 4096;
/** The reply bytes that one image may have asked for and not yet got. */
export const WINDOW = 2 ** 25;
/** Free bytes before a frame, into which its WebSocket header can go. */
export const HEADROOM = 16;
/** From this many bytes, data is worth passing between its own place and a socket, without a copy. */
export const BULK = 2 ** 15;

export const enum RecordKind {
  Put = 1,
  Get,
  Accumulate,
  Fetch,
  Atomic,
  Signal,
  Lock,
  Message,
  Quiet,
}

export const enum ShapeCode {
  Contiguous,
  Strided,
  Indexed,
  Runs,
  /** Contiguous, and followed by further pieces. */
  Series,
}

/** Byte offsets in a further piece of a series. */
export const enum Piece {
  Offset,
  Count = 4,
  Data = 8,
}

/** Added to the kind of a request, to give that of its reply. */
export const REPLY = 0x80;

/** Added to a shape: the data is one element, which stands for all. */
export const FILL = 0x80;

/** Byte offsets in a request. A message has its context in place of slot and generation. */
export const enum RecordHeader {
  Kind,
  Type,
  Op,
  Shape,
  Length,
  From = 8,
  To = 12,
  Slot = 16,
  Context = Slot,
  Generation = 20,
  Offset = 24,
  Count = 28,
  Body = 32,
}

/** Byte offsets in the body of a message. */
export const enum MessageBody {
  Tag,
  Epoch = 4,
  Data = 8,
}

/** Byte offsets in a reply. */
export const enum Reply {
  Kind,
  Fault,
  Zero,
  Length = 4,
  From = 8,
  To = 12,
  Body = 16,
}

/** A frame breaks the protocol. */
export class ProtocolError extends Error {}

/** Records, and the parts of their bodies, start on multiples of 8. */
export function padded(bytes: number): number {
  return (bytes + 7) & ~7;
}

/** The size of the request or reply at `at`, with its padding. */
export function recordSize(view: DataView, at: number): number {
  return padded(view.getInt32(at + RecordHeader.Length, true));
}

export function isAnswered(kind: RecordKind): boolean {
  return (
    kind === RecordKind.Get ||
    kind === RecordKind.Fetch ||
    kind === RecordKind.Atomic ||
    kind === RecordKind.Lock ||
    kind === RecordKind.Quiet
  );
}

/** An atomic's operand or result takes 8 bytes: a 64-bit integer as such, and any other type as an f64. */
export function writeOperand(view: DataView, at: number, type: TypeCode, value: number | bigint): void {
  if (isBigInt(type)) view.setBigInt64(at, BigInt(value), true);
  else view.setFloat64(at, Number(value), true);
}

export function readOperand(view: DataView, at: number, type: TypeCode): number | bigint {
  if (type === TypeCode.I64) return view.getBigInt64(at, true);
  return type === TypeCode.U64 ? view.getBigUint64(at, true) : view.getFloat64(at, true);
}

/** The bytes of `count` elements from `first` on, if they lie as a record would carry them. */
export function packedBytes(buffer: LocalBuffer, type: TypeCode, first: number, count: number): Uint8Array | null {
  const { layout, memory, array, base } = buffer;
  if (!layout.contiguous || layout.type !== type) return null;
  const start = (array?.byteOffset ?? base) + layout.offset + first * SIZE[type];
  return new Uint8Array((array ?? memory)!.buffer, start, count * SIZE[type]);
}

/** Bytes that hold frames, with the views that records are read and written through. */
export class FrameBuffer {
  readonly view: DataView;
  private whole: Views | null = null;

  constructor(readonly bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Of the whole underlying buffer, in which `bytes` starts at its `byteOffset`. */
  get views(): Views {
    return (this.whole ??= new Views(this.bytes.buffer));
  }

  /** The data of a record. That of a fill is one element, `count` times. */
  elements(type: TypeCode, at: number, count: number, fill = false): LocalBuffer {
    return LocalBuffer.inArray(this.bytes, Layout.row(type, at, count, fill ? 0 : SIZE[type]));
  }
}
