// Plain data in the payloads of steps. A payload has slots of one size; each holds the length of a value, and a piece of
// it. Steps follow one another until the longest value is through.

import { roundUp } from "../../transport/shm/process-memory.js";
import { unpack, Unpacker, type Packed } from "../base/packed.js";
import { self } from "../rma/image.js";
import type { Exchange } from "./exchange.js";
import { Flag } from "./flags.js";
import { DATA, type Signature } from "./signature.js";

export const SLOT_HEADER = 8;

/** Gives every image's value. */
export function gatherPacked(exchange: Exchange, signature: Signature, value: Packed): unknown[] {
  const values = new Array<unknown>(exchange.images.length);
  const piece = pieceBytes(exchange, 1);
  for (let done = 0, again = true; again; done += piece) {
    const left = value.byteLength - done;
    writeSlot(exchange.begin(slotBytes(left, piece)), value, done, piece);
    const flags = exchange.exchange(done === 0 ? signature : DATA, left > piece ? Flag.Again : 0);
    for (let from = 0; from < values.length; from++) readSlot(exchange, from, 0, values, done, piece);
    exchange.end();
    again = (flags & Flag.Again) !== 0;
  }
  return values;
}

/**
 * Gives what every image has for this one. Where `most` is given and any image's payload would be longer, it gives null
 * after one step.
 */
export function transposePacked(
  exchange: Exchange,
  signature: Signature,
  parts: readonly Packed[],
  most = Infinity,
): unknown[] | null {
  const { index } = exchange;
  const size = parts.length;
  const values = new Array<unknown>(size);
  const piece = pieceBytes(exchange, Math.max(1, size - 1));
  let longest = 0;
  for (let to = 0; to < size; to++) if (to !== index) longest = Math.max(longest, parts[to].byteLength);
  const declined = most !== Infinity && (longest > piece || (size - 1) * slotBytes(longest, piece) > most);
  for (let done = 0, again = true; again; done += piece) {
    // The slots go by distance, and there is none for the image itself.
    const slot = declined ? 0 : slotBytes(longest - done, piece);
    const at = exchange.begin((size - 1) * slot);
    for (let hop = 1; hop < size && !declined; hop++) {
      writeSlot(at + (hop - 1) * slot, parts[(index + hop) % size], done, piece);
    }
    const flags = exchange.exchange(done === 0 ? signature : DATA, declined || longest - done > piece ? Flag.Again : 0);
    again = (flags & Flag.Again) !== 0;
    if (again && most !== Infinity) return (exchange.end(), null);
    for (let hop = 1; hop < size; hop++) {
      const from = (index + size - hop) % size;
      readSlot(exchange, from, ((hop - 1) * exchange.lengthOf(from)) / (size - 1), values, done, piece);
    }
    exchange.end();
  }
  values[index] = parts[index].copy();
  return values;
}

function pieceBytes(exchange: Exchange, slots: number): number {
  return (exchange.eagerBytes / slots - SLOT_HEADER) & -8;
}

function slotBytes(left: number, piece: number): number {
  return SLOT_HEADER + roundUp(Math.max(0, Math.min(left, piece)), 8);
}

function writeSlot(address: number, value: Packed, done: number, piece: number): void {
  const { byteLength } = value;
  self.memory.words[address >>> 2] = byteLength;
  if (done < byteLength) value.writeTo(self.memory, address + SLOT_HEADER, done, Math.min(piece, byteLength - done));
}

/** Until a value is complete, its `Unpacker` stands in its place. */
function readSlot(exchange: Exchange, from: number, offset: number, values: unknown[], done: number, piece: number) {
  const memory = exchange.memoryOf(from);
  const address = exchange.addressOf(from) + offset;
  const length = memory.words[address >>> 2] >>> 0;
  if (done >= length) return;
  if (length <= piece) return void (values[from] = unpack(memory, address + SLOT_HEADER, length));
  const unpacker = (values[from] ??= new Unpacker(length)) as Unpacker;
  if (unpacker.add(memory.bytes, address + SLOT_HEADER, Math.min(piece, length - done))) values[from] = unpacker.value;
}
