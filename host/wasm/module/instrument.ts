// For the race checker: makes a module report its loads and stores. The hook lies in a table of its own, since an import
// would change the index of every function.

import { join, leb, Reader, readerOf, SectionId, type Section } from "../../base/wasm-binary.js";
import { Touch } from "../../rma/observer.js";
import { append, editCode, type Move } from "./edit.js";

/** The exports: the table; the place of the user's latest call; and the start function, which must wait for the hook. */
export const HOOK_TABLE = "coarray.hook";
export const CALLER = "coarray.caller";
export const START = "coarray.start";

const enum Code {
  Call = 0x10,
  CallIndirect,
  GlobalGet = 0x23,
  GlobalSet,
  Const = 0x41,
  Add = 0x6a,
  End = 0x0b,
  Bulk = 0xfc,
  Vector,
  Atomic,
}

/** The types of values, each with a constant of its own: i32, i64, f32, f64 and v128. */
const ZEROS = [
  [0x7f, 0x41, 0],
  [0x7e, 0x42, 0],
  [0x7d, 0x43, ...Array(4).fill(0)],
  [0x7c, 0x44, ...Array(8).fill(0)],
  [0x7b, 0xfd, 12, ...Array(16).fill(0)],
];
const [I32, V128] = [0, 4];
/** From opcode 0x28 on: the bytes of each load, and then of each store; and the types that the stores take. */
const SIZES = [4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4];
const STORED = [0, 1, 2, 3, 0, 0, 1, 1, 1];
const FIRST_STORE = 0x36;
/** By opcode after the prefix, up to `v128.store`; and from `v128.load8_lane` on. */
const VECTOR_SIZES = [16, 8, 8, 8, 8, 8, 8, 1, 2, 4, 8, 16];
const LANE_SIZES = [1, 2, 4, 8, 1, 2, 4, 8, 4, 8];
const FIRST_LANE = 84;
/** From opcode 0x10 on. */
const ATOMIC_LOAD_SIZES = [4, 8, 1, 2, 1, 2, 4];
export const HOOK_TYPE = [0x60, 4, 0x7f, 0x7f, 0x7f, 0x7f, 0];

/**
 * A place is an offset in the code section. An instruction that `isUsers` is its own place, and one in a library has that
 * of the user's latest call.
 */
export function instrument(sections: Section[], isUsers: (offset: number) => boolean): Move[] {
  const kinds = [...ZEROS, ZEROS[I32], ZEROS[I32], ZEROS[I32]];
  const values = append(
    sections,
    SectionId.Global,
    kinds.map(([type, ...zero]) => [type, 1, ...zero, Code.End]),
  );
  const [address, source, caller] = [5, 6, 7].map((k) => values + k);
  const type = typeCount(sections);
  append(sections, SectionId.Type, [HOOK_TYPE]);
  const table = append(sections, SectionId.Table, [[0x70, 0, 1]]);
  const exportAs = (name: string, kind: number, index: ArrayLike<number>): void =>
    void append(sections, SectionId.Export, [join([[name.length], new TextEncoder().encode(name), [kind], index])]);
  exportAs(HOOK_TABLE, 1, leb(table));
  exportAs(CALLER, 3, leb(caller));
  const start = sections.findIndex(({ id }) => id === SectionId.Start);
  if (start >= 0) exportAs(START, 0, sections.splice(start, 1)[0].body);

  const get = (global: number): number[] => [Code.GlobalGet, ...leb(global)];
  const set = (global: number): number[] => [Code.GlobalSet, ...leb(global)];
  const constant = (value: number): number[] => [Code.Const, ...signed(value)];
  let slots = 0;

  return editCode(sections, (instruction, at) => {
    const [first] = instruction;
    if (first === Code.Call || first === Code.CallIndirect)
      return isUsers(at) ? [constant(at), set(caller), instruction] : undefined;
    if ((first < 0x28 || first > 0x3e) && first < Code.Bulk) return undefined;
    const reader = new Reader(instruction.subarray(1));
    const opcode = first >= Code.Bulk ? reader.number() : -1;
    const report = (touch: Touch, where: number[], bytes: number[]): number[] => [
      ...[...where, ...bytes, ...constant(4 * slots++ + touch), ...(isUsers(at) ? constant(at) : get(caller))],
      ...[...constant(0), Code.CallIndirect, ...leb(type), ...leb(table)],
    ];
    /** `value` is the type of an operand above the address. */
    const access = (touch: Touch, bytes: number, value?: number) => {
      const [alignment, offset] = [reader.number(), reader.number()];
      // It names another memory.
      if (alignment & 64) return undefined;
      const save = [...(value === undefined ? [] : set(values + value)), ...set(address)];
      const restore = [...get(address), ...(value === undefined ? [] : get(values + value))];
      const call = report(touch, [...get(address), ...constant(offset), Code.Add], constant(bytes));
      return [save, restore, instruction, call];
    };

    if (opcode < 0)
      return access(first < FIRST_STORE ? Touch.Read : Touch.Write, SIZES[first - 0x28], STORED[first - FIRST_STORE]);
    if (first === Code.Vector && opcode <= 11)
      return opcode < 11 ? access(Touch.Read, VECTOR_SIZES[opcode]) : access(Touch.Write, 16, V128);
    if (first === Code.Vector) {
      const lane = opcode - FIRST_LANE;
      return (
        (LANE_SIZES[lane] &&
          access(lane >> 2 === 1 ? Touch.Write : Touch.Read, LANE_SIZES[lane], lane < 8 ? V128 : undefined)) ||
        undefined
      );
    }
    if (first === Code.Atomic) {
      if (opcode === 3) return [instruction, report(Touch.Fence, constant(0), constant(0))];
      return ATOMIC_LOAD_SIZES[opcode - 0x10] ? access(Touch.Flag, ATOMIC_LOAD_SIZES[opcode - 0x10]) : undefined;
    }
    // `memory.copy` and `memory.fill`.
    if (opcode !== 10 && opcode !== 11) return undefined;
    const operands = [address, source, values + I32];
    const read = opcode === 10 ? report(Touch.Read, get(source), get(values + I32)) : [];
    return [
      operands.toReversed().flatMap(set),
      operands.flatMap(get),
      instruction,
      read,
      report(Touch.Write, get(address), get(values + I32)),
    ];
  });
}

/** An entry of the section can be a group of several types, where a module uses garbage collection. */
function typeCount(sections: readonly Section[]): number {
  const reader = readerOf(sections, SectionId.Type);
  return reader.list(() => {
    if (reader.byte() !== HOOK_TYPE[0])
      throw new RangeError("--check does not cover modules that use garbage collection");
    for (let list = 0; list < 2; list++) reader.list(() => reader.type());
  }).length;
}

function signed(value: number): number[] {
  const whole = value | 0;
  return whole >= -64 && whole < 64 ? [whole & 127] : [(whole & 127) | 128, ...signed(whole >> 7)];
}
