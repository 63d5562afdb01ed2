// The program's memory, as MPI's procedures read and write it. A pointer is as it came from Wasm, so it may be negative.

import { SIZE, TypeCode } from "../../../transport/memory/types.js";
import type { Context } from "../../abi/context.js";
import { hex, type MemoryMap } from "../../abi/memory-map.js";
import { describeCall, reentrant } from "../../base/call.js";
import type { Segment } from "../../rma/heap.js";
import { self } from "../../rma/image.js";
import { ErrorClass, Sentinel } from "./constants.js";
import { failWith } from "./error-classes.js";

/** These two are undefined until `useMemoryOf`. */
export let guest: Context;
export let pointers: MemoryMap;

/** A function of the program. */
export type Callback = (...parameters: number[]) => number;

/** Blocks that are kept for later temporaries, since a new block must be zeroed. */
const spare: Segment[] = [];
const MOST_SPARE = 8;
const MOST_SPARE_BYTES = 2 ** 23;

export function useMemoryOf(context: Context): void {
  guest = context;
  pointers = context.pointers;
}

export function readInt(pointer: number, what: string): number {
  return pointers.data.getInt32(pointers.own(pointer, 4, what), true);
}

export function writeInt(pointer: number, value: number | boolean, what: string): void {
  pointers.data.setInt32(pointers.own(pointer, 4, what), Number(value), true);
}

/** A count that an int cannot hold is MPI_UNDEFINED. */
export function asInt(count: number): number {
  return count === (count | 0) ? count : Sentinel.UNDEFINED;
}

/** For an MPI_Count. */
export function writeLong(pointer: number, value: number | bigint, what: string): void {
  pointers.data.setBigInt64(pointers.own(pointer, SIZE[TypeCode.I64], what), BigInt(value), true);
}

export function readInts(pointer: number, count: number, what: string): number[] {
  return pointers.readIntegers(pointer, count, what);
}

export function writeInts(pointer: number, values: readonly number[], what: string): void {
  pointers.writeIntegers(pointer, values, what);
}

/** Checks where a result will go, for a call that must change nothing if that is wrong. */
export function checkResult(pointer: number, what: string): void {
  pointers.own(pointer, 4, what);
}

/** A C string, with a character for each byte, so that it is written back as it came. */
export function readString(pointer: number, what: string): string {
  let text = "";
  for (let at = pointer, byte; (byte = pointers.data.getUint8(pointers.own(at, 1, what))) !== 0; at++) {
    text += String.fromCharCode(byte);
  }
  return text;
}

/** Writes at most `most` bytes of what `readString` gave, and a null. Returns how many that was. */
export function writeString(pointer: number, text: string, most: number, what: string): number {
  const bytes = Array.from(text.slice(0, most), (character) => character.charCodeAt(0));
  pointers.view(pointer, bytes.length + 1, what).set([...bytes, 0]);
  return bytes.length;
}

/** The runtime's own text, as `readString` would give it. */
export function encoded(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

/** What `readString` gave, for a message. */
export function decoded(text: string): string {
  return new TextDecoder().decode(Uint8Array.from(text, (character) => character.charCodeAt(0)));
}

/** The function at a table index. */
export function callbackAt(index: number, what: string): Callback {
  const { table } = guest;
  const found = index !== 0 && table !== undefined && index >>> 0 < table.length ? table.get(index) : null;
  return found ?? failWith(ErrorClass.ERR_ARG, `${what}, ${hex(index >>> 0)}, is not a function`);
}

/** Zeroed memory that the program can use. `self.heap.release` frees it. */
export function allocate(bytes: number, what: string): Segment {
  const block = self.heap.allocateLocal(bytes, true);
  if (block === null)
    failWith(ErrorClass.ERR_NO_MEM, `there is no room for ${what}: ${self.heap.describeShortage(bytes)}`);
  pointers.addLocal(block.address);
  return block;
}

/** Memory that the program can use, and that may hold anything, until `releaseTemporary`. */
export function allocateTemporary(bytes: number): Segment {
  const index = spare.findLastIndex((block) => block.bytes >= bytes && block.bytes <= 2 * bytes + 256);
  return index >= 0 ? spare.splice(index, 1)[0] : allocate(bytes, `the buffers of ${describeCall()}`);
}

export function releaseTemporary(block: Segment): void {
  if (block.bytes > MOST_SPARE_BYTES) self.heap.release(block);
  else if (spare.push(block) > MOST_SPARE) self.heap.release(spare.shift()!);
}

/**
 * For a callback that takes some arguments by reference. `call` gets the address of each of `values`, and may make MPI
 * calls. Gives the values as they are afterwards.
 */
export function byReference(values: readonly number[], call: (...addresses: number[]) => unknown): number[] {
  const block = allocateTemporary(4 * values.length);
  try {
    writeInts(block.address, values, "an argument");
    reentrant(() => call(...values.map((_, k) => block.address + 4 * k)));
    return readInts(block.address, values.length, "an argument");
  } finally {
    releaseTemporary(block);
  }
}
