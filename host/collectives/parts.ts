// The one movement under every all-gather and all-to-all: each image has a part, of any length, for each other image.
//
// A payload has a slot for each receiver, or one for all. Short parts ride in the first step. In shared memory a part that
// lies in a Wasm memory is lent, and a long one follows in further steps. Between domains, what is left goes in messages.

import { Flag, Slot } from "../../assembly/port.js";
import type { Views } from "../../transport/memory/views.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import type { Payload } from "../../transport/shm/message.js";
import { Form, Packed, unpack } from "../p2p/packed.js";
import { self } from "../rma/image.js";
import type { Exchange } from "./exchange.js";
import { DATA, DONE, type Signature } from "./signature.js";

export interface Part extends Payload {
  /** Below 256. It travels with the bytes. */
  readonly tag: number;
  /** Where the part lies, if it is one block of this image's memory. */
  readonly address?: number;
}

/** Takes the parts that are for this image. */
export interface Collector<Own extends Part = Part> {
  /** Takes `length` bytes, from `start` on, of the part of index `from`. They lie at `at` only during the call. */
  write(from: number, tag: number, total: number, source: Views, at: number, start: number, length: number): void;
  /** Takes what this image has for itself. */
  keep(own: Own): void;
}

/** What ordering rule 4 asks of a collective on buffers. */
export interface OperandExposure<Own extends Part> {
  /** Whether other images can reach the parts, and the collector's buffer. */
  readonly source: boolean;
  readonly result: boolean;
  /** Present if the parts are exposed, and the collector may overwrite them: gives copies. */
  readonly snapshot?: () => readonly Own[];
}

const PRIVATE = { source: false, result: false };

/** Between domains every image gets all the payloads of a step, so parts ride on one only if little is for others. */
const WASTED_BYTES = 2 ** 17;

/** `parts` go by index, or are one part for all. The caller must `protect` this. */
export function exchangeParts<Own extends Part>(
  exchange: Exchange,
  signature: Signature,
  parts: readonly Own[],
  collector: Collector<Own>,
  exposure: OperandExposure<Own> = PRIVATE,
): void {
  const { index, shared } = exchange;
  const size = exchange.images.length;
  const slots = Math.min(parts.length, size - 1);
  // Whole elements of any type fit a piece.
  const piece = (exchange.eagerBytes / slots - Slot.Data) & -16;
  let longest = 0;
  let lends = shared && exposure.snapshot === undefined;
  for (let hop = 1; hop <= slots; hop++) {
    const { byteLength, address = -1 } = partAt(parts, index + hop);
    longest = Math.max(longest, byteLength);
    lends &&= address >= 0;
  }
  const tooLong = !shared && (longest > piece || (slots - 1) ** 2 * slots * (Slot.Data + longest) > WASTED_BYTES);
  // Exposed parts may not be read until all have entered.
  let holding = !lends && (exposure.source || tooLong);
  const own = lends || exposure.source || exposure.result ? Flag.Exposed : 0;
  let flags = Flag.Again;
  for (let first = true, done = 0, given = false; (flags & Flag.Again) !== 0; first = holding = false) {
    const giving: boolean = !holding && !given;
    const pitch = giving ? Slot.Data + (lends ? 0 : (Math.min(piece, longest - done) + 7) & -8) : 0;
    const at = exchange.begin(slots * pitch);
    for (let hop = 1; giving && hop <= slots; hop++) {
      writeSlot(exchange.payloadMemory, at + (hop - 1) * pitch, partAt(parts, index + hop), lends, done, piece);
    }
    given ||= giving && (lends || (done += piece) >= longest);
    flags = exchange.exchange(first ? signature : DATA, own | (given ? 0 : Flag.Again) | (lends ? Flag.Lent : 0));
    if (first) {
      parts = exposure.snapshot?.() ?? parts;
      collector.keep(partAt(parts, index));
    }
    const senders = shared || (flags & Flag.Again) === 0 ? null : new Set<number>();
    for (let hop = 1; hop < size; hop++) {
      const from = index >= hop ? index - hop : index + size - hop;
      const length = exchange.lengthOf(from);
      if (length > 0) readSlot(exchange, from, slots === 1 ? 0 : ((hop - 1) * length) / slots, collector);
      else senders?.add(from);
    }
    exchange.end();
    if (senders === null) continue;
    exchange.sendParts!(holding ? parts : null, senders, collector);
    break;
  }
  if ((flags & Flag.Exposed) !== 0) exchange.barrier(DONE);
}

/** The part for index `to`, which counts on past the last image from the first. */
export function partAt<Own>(parts: readonly Own[], to: number): Own {
  return parts[parts.length === 1 ? 0 : to < parts.length ? to : to - parts.length];
}

/** The payload of an all-gather of a number. */
export const NUMBER_SLOT_BYTES = Slot.Data + 8;

export function writeNumberSlot(memory: WasmMemory, at: number, value: number): void {
  writeSlot(memory, at, new Packed(Form.Number, value, 8), false, 0, 8);
}

/** The values of `count` payloads of that size, which lie end to end. Other short values have such payloads too. */
export function numbersIn(memory: WasmMemory, at: number, count: number): unknown[] {
  const values = new Array<unknown>(count);
  for (let k = 0; k < count; k++, at += NUMBER_SLOT_BYTES) {
    const length = memory.words[(at + Slot.Length) >>> 2];
    values[k] = unpack(length & 0xff, memory, at + Slot.Data, length >>> 8);
  }
  return values;
}

function writeSlot(memory: WasmMemory, at: number, part: Part, lent: boolean, start: number, piece: number): void {
  const { words } = memory;
  const length = lent ? 0 : Math.max(0, Math.min(piece, part.byteLength - start));
  words[(at + Slot.Total) >>> 2] = part.byteLength;
  words[(at + Slot.Start) >>> 2] = start;
  words[(at + Slot.Length) >>> 2] = (length << 8) | part.tag;
  words[(at + Slot.Address) >>> 2] = lent ? part.address! : 0;
  if (length > 0) part.writeTo(memory, at + Slot.Data, start, length);
}

function readSlot(exchange: Exchange, from: number, offset: number, collector: Collector<never>): void {
  const memory = exchange.memoryOf(from);
  const { words } = memory;
  const at = exchange.addressOf(from) + offset;
  const total = words[(at + Slot.Total) >>> 2] >>> 0;
  const start = words[(at + Slot.Start) >>> 2] >>> 0;
  const length = words[(at + Slot.Length) >>> 2] >>> 8;
  const tag = words[(at + Slot.Length) >>> 2] & 0xff;
  const lent = words[(at + Slot.Address) >>> 2] >>> 0;
  if (lent !== 0) collector.write(from, tag, total, self.process.memory(exchange.images[from]), lent, 0, total);
  else if (length > 0 || start === 0) collector.write(from, tag, total, memory, at + Slot.Data, start, length);
}
