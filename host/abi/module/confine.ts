// An image's memory has its full size from the start, and holds more than the guest's own part. So that any
// allocator stays inside that part, `memory.size` and `memory.grow` are rewritten to work on a counter.

import { Reader, SectionId, join, leb, type MemoryImport, type Section } from "../../base/wasm-binary.js";
import { append, editCode } from "./edit.js";
import { MEMORY_GROW, MEMORY_SIZE } from "./instructions.js";

const enum Code {
  Unreachable,
  If = 0x04,
  Else,
  End = 0x0b,
  GlobalGet = 0x23,
  GlobalSet,
  Void = 0x40,
  Const,
  Less = 0x49,
  LessOrEqual = 0x4d,
  Add = 0x6a,
  Subtract,
  ShiftLeft = 0x74,
  I32 = 0x7f,
  Mutable = 1,
  SharedWithMaximum = 3,
}

const MINUS_ONE = 0x7f;
const ALL_PAGES = 65536;

/** The global that is a stack pointer, and the least value that it may have. */
export type StackLimit = readonly [global: number, low: number];

/**
 * Lets the module import a memory of any size, and believe that it has one that can grow to `limit` pages. With `stack`,
 * it traps as soon as it has set the stack pointer too low.
 */
export function confine(original: readonly Section[], memory: MemoryImport, limit: number, stack?: StackLimit) {
  const sections = original.map(({ id, body }): Section => {
    if (id !== SectionId.Import) return { id, body };
    const limits = [Code.SharedWithMaximum, ...leb(memory.minimum), ...leb(ALL_PAGES)];
    return { id, body: join([body.subarray(0, memory.limitsStart), limits, body.subarray(memory.limitsEnd)]) };
  });
  const global = (value: number): number[] => [Code.I32, Code.Mutable, Code.Const, ...leb(value), Code.End];
  // A guest imports no global, so an entry's place in the section is its index.
  const defined = append(sections, SectionId.Global, [global(memory.minimum), global(0)]);
  const pages = leb(defined);
  const wanted = leb(defined + 1);
  const size = [Code.GlobalGet, ...pages];
  const asked = [Code.GlobalGet, ...wanted];
  const fits = [...asked, Code.Const, ...leb(limit), ...size, Code.Subtract, Code.LessOrEqual];
  const granted = [...size, ...size, ...asked, Code.Add, Code.GlobalSet, ...pages];
  const answer = [Code.If, Code.I32, ...granted, Code.Else, Code.Const, MINUS_ONE, Code.End];
  const grow = [Code.GlobalSet, ...wanted, ...fits, ...answer];

  const moves = editCode(sections, (instruction) => {
    const [opcode] = instruction;
    if (opcode !== Code.GlobalSet && opcode !== MEMORY_SIZE && opcode !== MEMORY_GROW) return undefined;
    const index = new Reader(instruction.subarray(1)).number();
    if (opcode === Code.GlobalSet) return index === stack?.[0] ? [instruction, guardOf(stack)] : undefined;
    return index === 0 ? [opcode === MEMORY_SIZE ? size : grow] : undefined;
  });
  return { confined: sections, moves };
}

function guardOf([pointer, low]: StackLimit): number[] {
  const bound = [Code.Const, ...leb(low >>> 4), Code.Const, 4, Code.ShiftLeft];
  return [Code.GlobalGet, ...leb(pointer), ...bound, Code.Less, Code.If, Code.Void, Code.Unreachable, Code.End];
}
