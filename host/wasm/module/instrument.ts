// For the race checker: makes a module report its loads and stores. The hook lies in a table of its own, since an import
// would change the index of every function.

import { functionNames, join, leb, Reader, readerOf, SectionId, type Section } from "../../base/wasm-binary.js";
import { variablesOf, type Variables } from "../debug/variables.js";
import { STACK_POINTER } from "../layout.js";
import { append, editCode, exportIndices, type Move } from "./edit.js";
import { Touch, TOUCHES, WATCHED } from "./touches.js";

/** The table that has the hook, and the start function, which must wait for that. */
export const HOOK_TABLE = "coarray.hook";
export const START = "coarray.start";
/** Globals: the place of the user's latest call, and the address of the cells in which the module follows its runs. */
export const CALLER = "coarray.caller";
export const CELLS = "coarray.cells";
export const FREE = "coarray.free";
/** A custom section, with `Instrumentation` as JSON. */
export const CHECK_SECTION = "coarray.check";

export interface Instrumentation {
  /** How many instructions have a pair of cells. Their numbers are the even ones. */
  readonly cells: number;
  /** By place: the routine that it calls, where the runtime's own name for the call would be another. */
  readonly routines: Record<number, string>;
  /** By place: the variables of the frame that it opens. */
  readonly frames: Variables["frames"];
  readonly statics: Variables["statics"];
  readonly blocks: Variables["blocks"];
}

const ROUTINE = /^shmem_\w*[^_]$|(?<=^_gfortran_caf_)(co_\w+|atomic_(define|ref|cas))$/;

const enum Code {
  Block = 0x02,
  If = 0x04,
  Else,
  End = 0x0b,
  Return = 0x0f,
  Call,
  CallIndirect,
  Drop = 0x1a,
  LocalGet = 0x20,
  GlobalGet = 0x23,
  GlobalSet,
  Load = 0x28,
  Store = 0x36,
  Void = 0x40,
  Const,
  Equal = 0x46,
  Add = 0x6a,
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
export const HOOK_TYPE = [0x60, 4, 0x7f, 0x7f, 0x7f, 0x7f, 1, 0x7f];

/**
 * A place is an offset in the code section. An instruction that `isUsers` is its own place, and one in a library has that
 * of the user's latest call.
 */
export function instrument(sections: Section[], isUsers: (offset: number) => boolean): Move[] {
  const variables = variablesOf(sections);
  const kinds = [...ZEROS, ...Array(4).fill(ZEROS[I32])];
  const values = append(
    sections,
    SectionId.Global,
    kinds.map(([type, ...zero]) => [type, 1, ...zero, Code.End]),
  );
  const [address, source, caller, base] = [5, 6, 7, 8].map((k) => values + k);
  const type = typeCount(sections);
  append(sections, SectionId.Type, [HOOK_TYPE]);
  const table = append(sections, SectionId.Table, [[0x70, 0, 1]]);
  const exportAs = (name: string, kind: number, index: ArrayLike<number>): void =>
    void append(sections, SectionId.Export, [join([[name.length], new TextEncoder().encode(name), [kind], index])]);
  exportAs(HOOK_TABLE, 1, leb(table));
  exportAs(CALLER, 3, leb(caller));
  exportAs(CELLS, 3, leb(base));
  const start = sections.findIndex(({ id }) => id === SectionId.Start);
  if (start >= 0) exportAs(START, 0, sections.splice(start, 1)[0].body);
  const names = functionNames(sections);
  for (const [index, name] of names) if (WATCHED.get(name)?.touch === Touch.Free) exportAs(FREE, 0, leb(index));
  const stackPointer = exportIndices(sections).get(STACK_POINTER);

  const get = (global: number): number[] => [Code.GlobalGet, ...leb(global)];
  const set = (global: number): number[] => [Code.GlobalSet, ...leb(global)];
  const constant = (value: number): number[] => [Code.Const, ...signed(value)];
  const made = { ...variables, cells: 0, routines: {} as Record<number, string>, frames: {} as Variables["frames"] };
  let others = 0;

  /** Leaves the hook's answer on the stack. */
  const ask = (at: number, touch: Touch, first: number[], second: number[], number = 2 * others++ + 1): number[] => [
    ...[...first, ...second, ...constant(TOUCHES * number + touch), ...(isUsers(at) ? constant(at) : get(caller))],
    ...[...constant(0), Code.CallIndirect, ...leb(type), ...leb(table)],
  ];

  /** Calls the hook only if the address is not the one that its cell expects. The other cell has the stride. */
  const follow = (at: number, touch: Touch, where: number[], bytes: number[]): number[] => {
    const cell = (code: Code, k: number): number[] => [code, 2, ...leb(8 * made.cells + 4 * k)];
    const expected = [...get(base), ...cell(Code.Load, 0)];
    const step = [...get(base), ...expected, ...get(base), ...cell(Code.Load, 1), Code.Add, ...cell(Code.Store, 0)];
    const turn = [...ask(at, touch, where, bytes, 2 * made.cells++), Code.Drop];
    return [...where, ...expected, Code.Equal, Code.If, Code.Void, ...step, Code.Else, ...turn, Code.End];
  };

  /** Tells the hook of a watched function's arguments as it begins, and of its result as it ends. */
  const watch = ({ name, first, last }: Body, instruction: Uint8Array, at: number, edited: ArrayLike<number>[]) => {
    const { touch, parameters } = WATCHED.get(name)!;
    const [a, b] = [0, 1].map((k) => (k < parameters ? [Code.LocalGet, k] : constant(0)));
    const allocates = touch !== Touch.Free && touch !== Touch.Declare;
    // A branch out of the function must come to the hook too, and so leaves a block.
    const opening = allocates ? [Code.Drop, Code.Block, ZEROS[I32][0]] : [Code.If, Code.Void, Code.Return, Code.End];
    const result = () => ask(at, Touch.Allocated, [], constant(0));
    return [
      at === first ? [...ask(at, touch, a, b), ...opening] : [],
      allocates && at === last ? [Code.End, ...result()] : allocates && instruction[0] === Code.Return ? result() : [],
      ...edited,
    ];
  };

  const bodies = bodiesOf(sections, names);
  let current = 0;
  /** Whether the function has yet to take its frame. */
  let opens = true;
  const moves = editCode(sections, (instruction, at) => {
    if (at > bodies[current].last) [current, opens] = [current + 1, true];
    const edited = edit(instruction, at);
    return WATCHED.has(bodies[current].name)
      ? watch(bodies[current], instruction, at, edited ?? [instruction])
      : edited;
  });
  const text = new TextEncoder().encode(CHECK_SECTION + JSON.stringify(made satisfies Instrumentation));
  sections.push({ id: SectionId.Custom, body: join([[CHECK_SECTION.length], text]) });
  return moves;

  function edit(instruction: Uint8Array, at: number): ArrayLike<number>[] | undefined {
    const [first] = instruction;
    const isCall = first === Code.Call || first === Code.CallIndirect;
    if (!isCall && first !== Code.GlobalSet && (first < 0x28 || first > 0x3e) && first < Code.Bulk) return undefined;
    const reader = new Reader(instruction.subarray(1));
    const report = (touch: Touch, where: number[], bytes: number[]) => [...ask(at, touch, where, bytes), Code.Drop];
    if (isCall) {
      if (!isUsers(at)) return undefined;
      const routine = first === Code.Call ? ROUTINE.exec(names.get(reader.number()) ?? "") : null;
      if (routine !== null) made.routines[at] = routine[0];
      return [constant(at), set(caller), instruction];
    }
    if (first === Code.GlobalSet) {
      const frame = variables.frames[bodies[current].start];
      if (!opens || frame === undefined || reader.number() !== stackPointer) return undefined;
      opens = false;
      made.frames[at] = frame;
      return [instruction, report(Touch.Frame, get(stackPointer), constant(at))];
    }
    const opcode = first >= Code.Bulk ? reader.number() : -1;
    /** `value` is the type of an operand above the address. */
    const access = (touch: Touch, bytes: number, value?: number) => {
      const [alignment, offset] = [reader.number(), reader.number()];
      // It names another memory.
      if (alignment & 64) return undefined;
      const save = [...(value === undefined ? [] : set(values + value)), ...set(address)];
      const restore = [...get(address), ...(value === undefined ? [] : get(values + value))];
      const where = [...get(address), ...constant(offset), Code.Add];
      // A library's instruction changes its place with each call.
      const follows = touch !== Touch.Flag && isUsers(at);
      return [
        save,
        restore,
        instruction,
        follows ? follow(at, touch, where, constant(bytes)) : report(touch, where, constant(bytes)),
      ];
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
  }
}

/** The offsets in the code section of a function's body, and of its first and last instructions. */
interface Body {
  readonly name: string;
  readonly start: number;
  readonly first: number;
  readonly last: number;
}

function bodiesOf(sections: readonly Section[], names: ReadonlyMap<number, string>): Body[] {
  // A module imports functions, and one memory.
  let index = readerOf(sections, SectionId.Import).number() - 1;
  const reader = readerOf(sections, SectionId.Code);
  return reader.list(() => {
    const [bytes, start] = [reader.number(), reader.at];
    reader.list(() => [reader.number(), reader.type()]);
    const body = { name: names.get(index++) ?? "", start, first: reader.at, last: start + bytes - 1 };
    reader.at = start + bytes;
    return body;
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
