// The JavaScript half of assembly/mpi-windows.ts: it fills that module's table with what the procedures have allowed.

import {
  FIRST_OPERATOR,
  FIRST_TYPE,
  TypeEntry,
  TYPES,
  WINDOWS,
  WindowTable,
} from "../../../assembly/mpi-window-table.js";
import { sameNumbers } from "../../../transport/copy/conform.js";
import type { Layout } from "../../../transport/copy/layout.js";
import { LocalBuffer } from "../../../transport/copy/local-buffer.js";
import { SIZE } from "../../../transport/memory/types.js";
import { directMemory } from "../../abi/direct-access.js";
import { begin } from "../../base/call.js";
import { rowMajorStrides } from "../../base/elements.js";
import { CoarrayError } from "../../base/errors.js";
import { self } from "../../rma/image.js";
import { putBytes } from "../../rma/transfer.js";
import { Choice, WinAssert } from "../base/constants.js";
import { allocate, guest, pointers } from "../base/memory.js";
import type { MpiDatatype } from "../datatypes/datatype.js";
import type { TypedBuffer } from "../datatypes/items.js";
import type { PredefinedOperator } from "../datatypes/operators.js";
import type { ExposedPart, WindowBlock } from "./block.js";

type WindowExports = (...parameters: number[]) => number;

/** 0 where there is no such module. */
let table = 0;
let locate: WindowExports;
let placeOfPlan: WindowExports;

export function windowImports(): WebAssembly.Imports {
  table = allocate(WindowTable.Bytes, "MPI's table of windows").address;
  const { LOCK_EXCLUSIVE, LOCK_SHARED } = Choice;
  const { MODE_NOCHECK } = WinAssert;
  const { combine } = self.memory.kernels;
  return { "mpi-window-host": { table, combine, putFar, LOCK_EXCLUSIVE, LOCK_SHARED, MODE_NOCHECK } };
}

function putFar(image: number, address: number, origin: number, bytes: number): boolean {
  begin("MPI_Put");
  try {
    putBytes(guest.target(image), address >>> 0, origin >>> 0, bytes, null);
    return true;
  } catch (error) {
    if (error instanceof CoarrayError) return false;
    throw error;
  }
}

export function useWindowExports(exports: WebAssembly.Exports): void {
  ({ locate, placeOfPlan } = exports as Record<string, WindowExports>);
}

/** A window whose place in the table another has taken is left to JavaScript. */
export function admitWindow(handle: number, { address, stateAddress, symmetric }: WindowBlock): void {
  if (table === 0) return;
  self.memory.words.set([handle, stateAddress], wordOfWindow(handle));
  pointers.add({ start: address, end: stateAddress, symmetric });
}

export function forgetWindow(handle: number, { address }: WindowBlock): void {
  if (table === 0) return;
  if (self.memory.words[wordOfWindow(handle)] === handle) self.memory.words[wordOfWindow(handle) + 1] = 0;
  pointers.remove(pointers.block(address));
}

/** The memory map learns only by asking how far an image's local blocks reach. */
export function admitPart({ image, address, size }: ExposedPart): void {
  if (table === 0 || pointers.allows(image, address, address + size)) return;
  pointers.check(image, address, address + size, "the window");
  directMemory!.aliases.blockFreed();
}

/** Gives the address of the type's entry, or 0 if it can have none. */
function admitType({ handle, size, extent, code }: MpiDatatype): number {
  if (table === 0 || (handle - FIRST_TYPE) >>> 0 >= TYPES || size !== extent) return 0;
  const entry = table + WindowTable.Types + (handle - FIRST_TYPE) * TypeEntry.Bytes;
  self.memory.bytes[entry + TypeEntry.Size] = size;
  self.memory.bytes[entry + TypeEntry.Code] = code;
  return entry;
}

/** For a put or a get whose sides have been checked against each other, and have these layouts. */
export function admitTransfer(origin: TypedBuffer, own: Layout, target: TypedBuffer, remote: Layout): void {
  if (table === 0 || own.length !== remote.length) return;
  if (origin.datatype === target.datatype && admitType(origin.datatype) !== 0) return;
  const { counts } = own.contiguous ? remote : own;
  if (counts.length === 0 || counts.length > 2 || !(remote.contiguous || sameNumbers(remote.counts, counts))) return;
  const size = SIZE[own.type];
  const sideOf = ({ base }: TypedBuffer, { low, high, offset, contiguous, strides }: Layout): number[] => {
    const steps = contiguous ? rowMajorStrides(counts, size) : strides;
    return [low - base, high - low, offset - low, steps[0], steps.at(-1)!];
  };
  const key = [origin.count, origin.datatype.handle, target.count, target.datatype.handle];
  const shape = [size, counts.length === 2 ? counts[0] : 1, counts.at(-1)!];
  const words = [...key, ...shape, ...sideOf(origin, own), ...sideOf(target, remote)];
  // This also leaves out a type whose addresses wrap, since its layout holds for one base alone.
  if (words.every((word) => word === (word | 0))) {
    self.memory.words.set(words, (placeOfPlan(key[0], key[1], key[3]) >>> 0) / 4);
  }
}

/** For an operator that the kernels apply to the type's elements as they are. */
export function admitOperator(type: MpiDatatype, { id, code }: PredefinedOperator): void {
  const entry = admitType(type);
  if (entry === 0) return;
  self.memory.bytes[table + WindowTable.Operators + id - FIRST_OPERATOR] = code;
  self.memory.words[(entry + TypeEntry.Operators) / 4] |= 1 << (id - FIRST_OPERATOR);
}

export function admitSwap(type: MpiDatatype): void {
  const entry = admitType(type);
  if (entry !== 0) self.memory.bytes[entry + TypeEntry.Swaps] = 1;
}

/** Another image's elements as this rank can load and store them, which spares a copy; or null. */
export function aliasOf(image: number, layout: Layout): LocalBuffer | null {
  const { low, high } = layout;
  const at = table === 0 || image === self.image ? 0 : locate(image, low, high - low) >>> 0;
  return at === 0 ? null : LocalBuffer.inMemory(self.memory, 0, layout.shifted(at - low));
}

function wordOfWindow(handle: number): number {
  return (table + WindowTable.Windows) / 4 + 2 * (handle & (WINDOWS - 1));
}
