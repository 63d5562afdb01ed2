// An image's memory has its full size from the start, and holds more than the guest's own part. So that any
// allocator stays inside that part, `memory.size` and `memory.grow` are rewritten to work on a counter.

import { Reader, SectionId, join, leb, type MemoryImport, type ModuleSection } from "../../base/wasm-binary.js";
import { append, editCode } from "./edit.js";
import { BulkOpcode, Opcode, ValueType } from "./opcodes.js";

const [MUTABLE, SHARED_WITH_MAXIMUM] = [1, 3];
const MINUS_ONE = 0x7f;
const ALL_PAGES = 65536;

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
    const limits = [SHARED_WITH_MAXIMUM, ...leb(memory.minimum), ...leb(ALL_PAGES)];
    return { id, body: join([body.subarray(0, memory.limitsStart), limits, body.subarray(memory.limitsEnd)]) };
  });
  const global = (value: number): number[] => [ValueType.I32, MUTABLE, Opcode.Const, ...leb(value), Opcode.End];
  // A guest imports no global, so an entry's place in the section is its index.
  const defined = append(sections, SectionId.Global, [memory.minimum, 0, 0, 0].map(global));
  const pages = leb(defined);
  const wanted = leb(defined + 1);
  const size = [Opcode.GlobalGet, ...pages];
  const asked = [Opcode.GlobalGet, ...wanted];
  const fits = [...asked, Opcode.Const, ...leb(limit), ...size, Opcode.Subtract, Opcode.LessOrEqual];
  const granted = [...size, ...size, ...asked, Opcode.Add, Opcode.GlobalSet, ...pages];
  const answer = [Opcode.If, ValueType.I32, ...granted, Opcode.Else, Opcode.Const, MINUS_ONE, Opcode.End];
  const grow = [Opcode.GlobalSet, ...wanted, ...fits, ...answer];

  const operands = [defined + 1, defined + 2, defined + 3].map(leb);

  const moves = editCode(sections, (instruction) => {
    const [opcode, second] = instruction;
    if (
      opcode === Opcode.Bulk &&
      nullBytes !== undefined &&
      (second === BulkOpcode.Copy || second === BulkOpcode.Fill)
    ) {
      return [nullCheck(operands, second === BulkOpcode.Copy, nullBytes), instruction];
    }
    if (opcode !== Opcode.GlobalSet && opcode !== Opcode.MemorySize && opcode !== Opcode.MemoryGrow) return undefined;
    const index = new Reader(instruction.subarray(1)).number();
    if (opcode === Opcode.GlobalSet) return index === stack?.pointer ? [instruction, stackCheck(stack)] : undefined;
    return index === 0 ? [opcode === Opcode.MemorySize ? size : grow] : undefined;
  });
  return { confined: sections, moves };
}

/** For a multiple of 16, of any size. */
const constant = (value: number): number[] => [Opcode.Const, ...leb(value >>> 4), Opcode.Const, 4, Opcode.ShiftLeft];
const get = (global: number[]): number[] => [Opcode.GlobalGet, ...global];
const onlyIf = (condition: number[], then: number[]): number[] => [
  ...condition,
  Opcode.If,
  ValueType.Void,
  ...then,
  Opcode.End,
];

/** A large frame can take the pointer past address 0, and so above the stack. */
function stackCheck({ pointer, low, high }: StackLimit): number[] {
  const outside = [...get(leb(pointer)), ...constant(low), Opcode.Subtract, ...constant(high - low), Opcode.Greater];
  return onlyIf(outside, [Opcode.Unreachable]);
}

/** Leaves the three operands of a copy or a fill as it finds them. They pass through the globals `operands`. */
function nullCheck(operands: number[][], copies: boolean, nullBytes: number): number[] {
  const [to, from, length] = operands.map(get);
  const isNull = (address: number[]): number[] => [...address, ...constant(nullBytes), Opcode.Less];
  const suspect = copies ? [...isNull(to), ...isNull(from), Opcode.Or] : isNull(to);
  const loadOutside = [Opcode.Const, MINUS_ONE, Opcode.Load, 0, 0, Opcode.Drop];
  const taken = [2, 1, 0].flatMap((k) => [Opcode.GlobalSet, ...operands[k]]);
  return [...taken, ...onlyIf(suspect, onlyIf(length, loadOutside)), ...to, ...from, ...length];
}
