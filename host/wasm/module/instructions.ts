import type { Reader } from "../../base/wasm-binary.js";
import { Opcode } from "./opcodes.js";

/** By opcode, how many numbers follow it, for the instructions that have nothing else. */
const NUMBERS = new Uint8Array(256);
for (const opcode of [0x10, 0x12, 0x14, 0x15, 0x18, 0xd0, 0xd2, 0xd5, 0xd6]) NUMBERS[opcode] = 1;
// Exceptions, branches, variables and tables, and then the memory's size and the integer constants.
NUMBERS.fill(1, 0x07, 0x0a).fill(1, 0x0c, 0x0e).fill(1, 0x20, 0x27).fill(1, Opcode.MemorySize, Opcode.F32Const);
NUMBERS[0x11] = NUMBERS[0x13] = 2;

/** How many numbers follow each opcode after the prefixes of garbage collection, and of bulk memory and tables. */
const GC_NUMBERS = [1, 1, 2, 2, 2, 2, 1, 1, 2, 2, 2, 1, 1, 1, 1, 0, 1, 2, 2, 2, 1, 1, 1, 1, 4, 4, 0, 0, 0, 0, 0];
const BULK_NUMBERS = [0, 0, 0, 0, 0, 0, 0, 0, 2, 1, 2, 1, 2, 1, 2, 1, 1, 1, 0, 0, 0, 0, 0];

/** Steps over one instruction of WebAssembly 3.0 with threads, and returns its first byte. */
export function skipInstruction(reader: Reader): number {
  const opcode = reader.byte();
  if (NUMBERS[opcode] > 0) skipNumbers(reader, NUMBERS[opcode]);
  else if (opcode >= Opcode.Load && opcode <= Opcode.LastStore) skipAccess(reader);
  else if (opcode === Opcode.F32Const || opcode === Opcode.F64Const) reader.at += opcode === Opcode.F32Const ? 4 : 8;
  else if ((opcode >= 0x02 && opcode <= 0x04) || opcode === 0x06) reader.type();
  else if (opcode === 0x0e) skipNumbers(reader, reader.number() + 1);
  else if (opcode === 0x1c) reader.list(() => reader.type());
  else if (opcode === 0x1f) skipTryTable(reader);
  else if (opcode === Opcode.Collected) skipNumbers(reader, GC_NUMBERS[reader.number()]);
  else if (opcode === Opcode.Bulk) skipNumbers(reader, BULK_NUMBERS[reader.number()]);
  else if (opcode === Opcode.Vector) skipVector(reader, reader.number());
  else if (opcode === Opcode.Atomic) skipAtomic(reader, reader.number());
  else if (opcode > 0xd6) throw unknown();
  return opcode;
}

function skipNumbers(reader: Reader, count: number | undefined): void {
  if (count === undefined) throw unknown();
  for (let k = 0; k < count; k++) reader.number();
}

/** An alignment, a memory if bit 6 of that says so, and an offset. */
function skipAccess(reader: Reader): void {
  skipNumbers(reader, reader.number() & 64 ? 2 : 1);
}

function skipTryTable(reader: Reader): void {
  reader.type();
  reader.list(() => skipNumbers(reader, reader.byte() < 2 ? 2 : 1));
}

function skipVector(reader: Reader, opcode: number): void {
  if (opcode > 0x113) throw unknown();
  if (opcode <= 11 || (opcode >= 84 && opcode <= 93)) skipAccess(reader);
  if (opcode === 12 || opcode === 13) reader.at += 16;
  const hasLane = (opcode >= 21 && opcode <= 34) || (opcode >= 84 && opcode <= 91);
  if (hasLane) reader.at++;
}

function skipAtomic(reader: Reader, opcode: number): void {
  if (opcode > 0x4e) throw unknown();
  if (opcode === 3) reader.at++;
  else skipAccess(reader);
}

function unknown(): RangeError {
  return new RangeError("it uses an instruction from beyond WebAssembly 3.0: compile it without newer features");
}
