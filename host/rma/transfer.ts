// Put, get and accumulate. The front ends describe the two sides, and all the rules are here.

import { moveBlock } from "../../transport/copy/across.js";
import { carrierOf, widestUnit } from "../../transport/copy/element.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import { COMPLETED, type RemoteSegment, type PendingGet } from "../../transport/shm/remote-segment.js";
import { protect } from "../base/call.js";
import { self } from "./image.js";
import { fence } from "./order.js";
import type { Counter } from "./signal.js";
import type { Target } from "./target.js";

/** Elements on any image. */
export interface Remote {
  readonly target: Target;
  readonly layout: Layout;
  /** What `target.buffer` gives for the layout. */
  readonly buffer: LocalBuffer | null;
}

/** Elements on any image, and as many that this thread can address. */
export interface Transfer {
  readonly target: Target;
  readonly layout: Layout;
  readonly buffer: LocalBuffer;
}

/** Elements pass through this image in pieces of this size, when neither side is in its reach. */
const RELAY_BYTES = 2 ** 22;

/**
 * With `op`, an accumulate. The source has as many elements as the layout; if the two overlap, it is read first.
 * `notify` is posted once the data is there, even if there are no elements.
 */
export function put(target: Target, layout: Layout, source: LocalBuffer, op: OpCode | null, notify: Counter | null) {
  const segment = target.access(layout.low, layout.high);
  if (notify !== null && segment.memory === null) self.endpoint.hold();
  if (layout.length > 0) write(segment, layout, 0, source, op);
  notify?.post();
}

/** A put or an accumulate whose source lies on any image. */
export function putFrom(target: Target, layout: Layout, source: Remote, op: OpCode | null, notify: Counter | null) {
  const { buffer } = source;
  if (buffer === null) return relay(target, layout, source, op, notify);
  source.target.check();
  put(target, layout, buffer, op, notify);
  source.target.confirmRead();
}

/** Fills `into`, from element `first` of the layout on. */
export function get(target: Target, layout: Layout, into: LocalBuffer, first = 0): void {
  const segment = target.access(layout.low, layout.high);
  if (layout.length > 0) protect(() => segment.get(layout, first, into));
  target.confirmRead();
}

/** The request alone reports a fault that the get meets. */
export function startGet(target: Target, layout: Layout, into: LocalBuffer): PendingGet {
  const segment = target.access(layout.low, layout.high);
  const request = layout.length > 0 ? protect(() => segment.startGet(layout, 0, into)) : COMPLETED;
  target.confirmRead();
  return request;
}

/** Has all the gets under way at once. None is left so, even if one fails. */
export function getAll(transfers: readonly Transfer[]): void {
  for (const { target } of transfers) target.check();
  if (transfers.length === 1) return get(transfers[0].target, transfers[0].layout, transfers[0].buffer);
  try {
    for (const request of transfers.map(({ target, layout, buffer }) => startGet(target, layout, buffer)))
      awaitGet(request);
  } catch (error) {
    protect(() => self.endpoint.awaitGets());
    throw error;
  }
}

export function testGet(request: PendingGet): boolean {
  return protect(() => request.test());
}

export function awaitGet(request: PendingGet): void {
  protect(() => request.wait());
}

/** An accumulate that gives the elements as it found them. Like an atomic update, it is an ordering call. */
export function getAccumulate(
  target: Target,
  layout: Layout,
  source: LocalBuffer,
  op: OpCode,
  into: LocalBuffer,
  notify: Counter | null = null,
): void {
  const segment = target.access(layout.low, layout.high);
  // Across the network, replies could overwrite a source that has not all been sent.
  const operand = segment.memory === null && op !== OpCode.Keep ? copyOf(source) : source;
  fence(target.image);
  if (layout.length > 0) protect(() => segment.accumulate(op, layout, 0, operand, into));
  target.confirmRead();
  notify?.post();
}

/** Puts bytes from address `from` of this image's memory. Every aligned variable among the bytes arrives whole. */
export function putBytes(target: Target, offset: number, from: number, bytes: number, notify: Counter | null): void {
  const segment = target.access(offset, offset + bytes);
  const home = self.memory;
  if (segment.memory !== null) moveBlock(segment.memory, segment.address + offset, home, from, bytes);
  else if (segment.putScalar !== undefined && bytes >= 4 && widestUnit(offset | from | bytes) === bytes) {
    protect(() => {
      if (bytes === 4) segment.putScalar!(TypeCode.I32, offset, home.words[from >>> 2]);
      else segment.putScalar!(TypeCode.I64, offset, home.longs[from >>> 3]);
    });
  } else put(target, block(offset, offset, bytes), ownBlock(offset, from, bytes), null, null);
  notify?.post();
}

/** Gets bytes to address `to` of this image's memory, or with `start` begins to. Null once the data is there. */
export function getBytes(target: Target, offset: number, to: number, bytes: number, start: boolean): PendingGet | null {
  const { memory, address } = target.access(offset, offset + bytes);
  if (memory !== null) moveBlock(self.memory, to, memory, address + offset, bytes);
  else return (start ? startGet : get)(target, block(offset, offset, bytes), ownBlock(offset, to, bytes)) ?? null;
  target.confirmRead();
  return null;
}

/** Bytes at `at`, as the widest elements that they can be at `offset` in their target. */
function block(offset: number, at: number, bytes: number): Layout {
  const type = carrierOf(offset | bytes);
  return Layout.contiguous(type, at, bytes / SIZE[type]);
}

function ownBlock(offset: number, at: number, bytes: number): LocalBuffer {
  return LocalBuffer.inMemory(self.memory, 0, block(offset, at, bytes));
}

function write(segment: RemoteSegment, layout: Layout, first: number, source: LocalBuffer, op: OpCode | null): void {
  protect(() => {
    if (op === null) segment.put(layout, first, source);
    else segment.accumulate(op, layout, first, source, null);
  });
}

/** A put whose source this image must get first. */
function relay(target: Target, layout: Layout, source: Remote, op: OpCode | null, notify: Counter | null): void {
  const { type, length } = source.layout;
  const segment = target.access(layout.low, layout.high);
  const direct = op === null ? target.buffer(layout) : null;
  if (direct !== null || length === 0) {
    get(source.target, source.layout, direct ?? newBuffer(type, 0));
  } else {
    const most = mayOverlap(target, layout, source) ? length : Math.min(length, RELAY_BYTES / SIZE[type]);
    const bytes = new Uint8Array(most * SIZE[type]);
    for (let first = 0; first < length; first += most) {
      const piece = LocalBuffer.inArray(bytes, Layout.contiguous(type, 0, Math.min(most, length - first)));
      get(source.target, source.layout, piece, first);
      write(segment, layout, first, piece, op);
    }
  }
  notify?.post();
}

function mayOverlap({ image, slot }: Target, { low, high }: Layout, { target, layout }: Remote): boolean {
  if (image !== target.image) return false;
  return slot < 0 || target.slot < 0 || (slot === target.slot && low < layout.high && layout.low < high);
}

/** The elements of `source`, packed in a new array. */
export function copyOf(source: LocalBuffer): LocalBuffer {
  const { type, length } = source.layout;
  const copy = newBuffer(type, length);
  self.mover.copy(copy, 0, source, 0, length);
  return copy;
}

export function newBuffer(type: TypeCode, length: number): LocalBuffer {
  return LocalBuffer.whole(new Uint8Array(length * SIZE[type]), type);
}
