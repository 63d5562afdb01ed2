// An image's memory has its full size from the start, and holds more than the guest's own part. So that any
// allocator stays inside that part, `memory.size` and `memory.grow` are rewritten to work on a counter.

import { Reader, SectionId, join, leb, type MemoryImport, type Section } from "../../base/wasm-binary.js";
import { MEMORY_GROW, MEMORY_SIZE, skipInstruction } from "./instructions.js";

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
/** The sections that come after the globals. */
const LATER: readonly number[] = [SectionId.Export, SectionId.Start, 9, 12, SectionId.Code, 11];

/** From offset `to` on, the new code section has what the old one had from offset `from` on. */
export type Move = [to: number, from: number];

/** The global that is a stack pointer, and the least value that it may have. */
export type StackLimit = readonly [global: number, low: number];

/**
 * Lets the module import a memory of any size, and believe that it has one that can grow to `limit` pages. With `stack`,
 * it traps as soon as it has set the stack pointer too low.
 */
export function confine(original: readonly Section[], memory: MemoryImport, limit: number, stack?: StackLimit) {
  const sections = [...original];
  if (!sections.some(({ id }) => id === SectionId.Global)) {
    const next = sections.findIndex(({ id }) => LATER.includes(id));
    sections.splice(next < 0 ? sections.length : next, 0, { id: SectionId.Global, body: join([[0]]) });
  }
  const globals = new Reader(sections.find(({ id }) => id === SectionId.Global)!.body);
  const defined = globals.number();
  // A guest imports no global, so these come right after its own.
  const pages = leb(defined);
  const wanted = leb(defined + 1);
  const size = [Code.GlobalGet, ...pages];
  const asked = [Code.GlobalGet, ...wanted];
  const fits = [...asked, Code.Const, ...leb(limit), ...size, Code.Subtract, Code.LessOrEqual];
  const granted = [...size, ...size, ...asked, Code.Add, Code.GlobalSet, ...pages];
  const answer = [Code.If, Code.I32, ...granted, Code.Else, Code.Const, MINUS_ONE, Code.End];
  const grow = [Code.GlobalSet, ...wanted, ...fits, ...answer];
  const global = (value: number): number[] => [Code.I32, Code.Mutable, Code.Const, ...leb(value), Code.End];

  const moves: Move[] = [];
  const confined = sections.map(({ id, body }): Section => {
    if (id === SectionId.Import) {
      const limits = [Code.SharedWithMaximum, ...leb(memory.minimum), ...leb(ALL_PAGES)];
      body = join([body.subarray(0, memory.limitsStart), limits, body.subarray(memory.limitsEnd)]);
    } else if (id === SectionId.Global) {
      body = join([leb(defined + 2), body.subarray(globals.at), global(memory.minimum), global(0)]);
    } else if (id === SectionId.Code) {
      body = splice(body, editsOf(body, size, grow, stack), moves);
    }
    return { id, body };
  });
  return { confined, moves };
}

type Edit = [start: number, end: number, replacement: number[]];

function editsOf(code: Uint8Array, size: number[], grow: number[], stack?: StackLimit): Edit[] {
  const reader = new Reader(code);
  const editFunction = (): Edit[] => {
    const [head, bytes, first] = [reader.at, reader.number(), reader.at];
    reader.list(() => [reader.number(), reader.type()]);
    const edits: Edit[] = [];
    while (reader.at < first + bytes) {
      const start = reader.at;
      const opcode = skipInstruction(reader);
      if (opcode === Code.GlobalSet && new Reader(code.subarray(start + 1)).number() === stack?.[0]) {
        const low = [
          Code.GlobalGet,
          ...leb(stack[0]),
          Code.Const,
          ...leb(stack[1] >>> 4),
          Code.Const,
          4,
          Code.ShiftLeft,
        ];
        edits.push([reader.at, reader.at, [...low, Code.Less, Code.If, Code.Void, Code.Unreachable, Code.End]]);
      }
      if (opcode !== MEMORY_SIZE && opcode !== MEMORY_GROW) continue;
      const memory = new Reader(code.subarray(start + 1)).number();
      if (memory === 0) edits.push([start, reader.at, opcode === MEMORY_SIZE ? size : grow]);
    }
    const length = edits.reduce((sum, [start, end, replacement]) => sum + replacement.length - (end - start), bytes);
    return edits.length === 0 ? [] : [[head, first, leb(length)], ...edits];
  };
  return reader.list(editFunction).flat();
}

function splice(code: Uint8Array, edits: Edit[], moves: Move[]): Uint8Array {
  const parts: ArrayLike<number>[] = [];
  let [to, from] = [0, 0];
  for (const [start, end, replacement] of edits) {
    parts.push(code.subarray(from, start), replacement);
    moves.push([(to += start - from + replacement.length), (from = end)]);
  }
  return join([...parts, code.subarray(from)]);
}
