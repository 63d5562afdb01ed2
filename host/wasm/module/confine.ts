// An image's memory has its full size from the start, and holds more than the guest's own part. So that any
// allocator stays inside that part, `memory.size` and `memory.grow` are rewritten to work on a counter.

import { Reader, SectionId, join, leb, type MemoryImport, type ModuleSection } from "../../base/wasm-binary.js";
import { append, editCode } from "./edit.js";
import { MEMORY_GROW, MEMORY_SIZE } from "./instructions.js";

const enum ConfineOpcode {
  Unreachable,
  If = 0x04,
  Else,
  End = 0x0b,
  Drop = 0x1a,
  GlobalGet = 0x23,
  GlobalSet,
  Load = 0x28,
  Void = 0x40,
  Const,
  Less = 0x49,
  Greater = 0x4b,
  LessOrEqual = 0x4d,
  Add = 0x6a,
  Subtract,
  Or = 0x72,
  ShiftLeft = 0x74,
  I32 = 0x7f,
  Mutable = 1,
  SharedWithMaximum = 3,
}

const MINUS_ONE = 0x7f;
const ALL_PAGES = 65536;

const BULK = 0xfc;
const [MEMORY_COPY, MEMORY_FILL] = [10, 11];

/** The index of the global that is the stack pointer, and the least and greatest values that it may have. */
export interface StackLimit {
  readonly pointer: number;
  readonly low: number;
  readonly high: number;
}

export interface Guards {
  /** The module traps as soon as it has moved the stack pointer out of this. */
  readonly stack?: StackLimit;
  /**
   * It traps before it copies or fills below this address. An engine does those with the C library, where a protected
   * page would end the process.
   */
  readonly nullBytes?: number;
}

/** Lets the module import a memory of any size, and believe that it has one that can grow to `limit` pages. */
export function confine(original: readonly ModuleSection[], memory: MemoryImport, limit: number, guards: Guards = {}) {
  const { stack, nullBytes } = guards;
  const sections = original.map(({ id, body }): ModuleSection => {
    if (id !== SectionId.Import) return { id, body };
    const limits = [ConfineOpcode.SharedWithMaximum, ...leb(memory.minimum), ...leb(ALL_PAGES)];
    return { id, body: join([body.subarray(0, memory.limitsStart), limits, body.subarray(memory.limitsEnd)]) };
  });
  const global = (value: number): number[] => [
    ConfineOpcode.I32,
    ConfineOpcode.Mutable,
    ConfineOpcode.Const,
    ...leb(value),
    ConfineOpcode.End,
  ];
  // A guest imports no global, so an entry's place in the section is its index.
  const defined = append(sections, SectionId.Global, [memory.minimum, 0, 0, 0].map(global));
  const pages = leb(defined);
  const wanted = leb(defined + 1);
  const size = [ConfineOpcode.GlobalGet, ...pages];
  const asked = [ConfineOpcode.GlobalGet, ...wanted];
  const fits = [
    ...asked,
    ConfineOpcode.Const,
    ...leb(limit),
    ...size,
    ConfineOpcode.Subtract,
    ConfineOpcode.LessOrEqual,
  ];
  const granted = [...size, ...size, ...asked, ConfineOpcode.Add, ConfineOpcode.GlobalSet, ...pages];
  const answer = [
    ConfineOpcode.If,
    ConfineOpcode.I32,
    ...granted,
    ConfineOpcode.Else,
    ConfineOpcode.Const,
    MINUS_ONE,
    ConfineOpcode.End,
  ];
  const grow = [ConfineOpcode.GlobalSet, ...wanted, ...fits, ...answer];

  const operands = [defined + 1, defined + 2, defined + 3].map(leb);

  const moves = editCode(sections, (instruction) => {
    const [opcode, second] = instruction;
    if (opcode === BULK && nullBytes !== undefined && (second === MEMORY_COPY || second === MEMORY_FILL)) {
      return [nullCheck(operands, second === MEMORY_COPY, nullBytes), instruction];
    }
    if (opcode !== ConfineOpcode.GlobalSet && opcode !== MEMORY_SIZE && opcode !== MEMORY_GROW) return undefined;
    const index = new Reader(instruction.subarray(1)).number();
    if (opcode === ConfineOpcode.GlobalSet)
      return index === stack?.pointer ? [instruction, stackCheck(stack)] : undefined;
    return index === 0 ? [opcode === MEMORY_SIZE ? size : grow] : undefined;
  });
  return { confined: sections, moves };
}

/** For a multiple of 16, of any size. */
const constant = (value: number): number[] => [
  ConfineOpcode.Const,
  ...leb(value >>> 4),
  ConfineOpcode.Const,
  4,
  ConfineOpcode.ShiftLeft,
];
const get = (global: number[]): number[] => [ConfineOpcode.GlobalGet, ...global];
const onlyIf = (condition: number[], then: number[]): number[] => [
  ...condition,
  ConfineOpcode.If,
  ConfineOpcode.Void,
  ...then,
  ConfineOpcode.End,
];

/** A large frame can take the pointer past address 0, and so above the stack. */
function stackCheck({ pointer, low, high }: StackLimit): number[] {
  const outside = [
    ...get(leb(pointer)),
    ...constant(low),
    ConfineOpcode.Subtract,
    ...constant(high - low),
    ConfineOpcode.Greater,
  ];
  return onlyIf(outside, [ConfineOpcode.Unreachable]);
}

/** Leaves the three operands of a copy or a fill as it finds them. They pass through the globals `operands`. */
function nullCheck(operands: number[][], copies: boolean, nullBytes: number): number[] {
  const [to, from, length] = operands.map(get);
  const isNull = (address: number[]): number[] => [...address, ...constant(nullBytes), ConfineOpcode.Less];
  const suspect = copies ? [...isNull(to), ...isNull(from), ConfineOpcode.Or] : isNull(to);
  const loadOutside = [ConfineOpcode.Const, MINUS_ONE, ConfineOpcode.Load, 0, 0, ConfineOpcode.Drop];
  const taken = [2, 1, 0].flatMap((k) => [ConfineOpcode.GlobalSet, ...operands[k]]);
  return [...taken, ...onlyIf(suspect, onlyIf(length, loadOutside)), ...to, ...from, ...length];
}
