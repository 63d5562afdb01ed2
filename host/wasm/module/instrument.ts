// For the race checker: makes a module report its loads and stores. The hook lies in a table of its own, since an import
// would change the index of every function.

import { functionNames, join, leb, Reader, readerOf, SectionId, type ModuleSection } from "../../base/wasm-binary.js";
import { append, editCode, exportIndices, type CodeMove } from "./edit.js";
import { constant, followRows, followStride } from "./follow.js";
import { BulkOpcode, Opcode, ValueType } from "./opcodes.js";
import { Touch, TOUCHES, WATCHED } from "./touches.js";
import { variablesOf, type Variables } from "./variables.js";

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
  /** How many instructions have the words of `RunCell`. Their numbers are the even ones. */
  readonly cells: number;
  /** By place: the routine that it calls, where the runtime's own name for the call would be another. */
  readonly routines: Record<number, string>;
  /** By place: the variables of the frame that it opens. */
  readonly frames: Variables["frames"];
  readonly statics: Variables["statics"];
  readonly blocks: Variables["blocks"];
}

/** Only a Fortran program that names the buffers of MPI has these. A name must end with the frame of its variable. */
const NAMES_BUFFERS = /^_coarray_name_(array|scalar)$/;
const ROUTINE = /^shmem_\w*[^_]$|(?<=^_gfortran_caf_)(co_\w+|atomic_(define|ref|cas))$/;

/** The locals that an edited function gains. The first five hold an operand of each type: i32, i64, f32, f64 and v128. */
const LOCALS = [
  ...[ValueType.I32, ValueType.I64, ValueType.F32, ValueType.F64, ValueType.V128],
  ...[ValueType.I32, ValueType.I64, ValueType.I32, ValueType.I32],
];
const [I32, V128, SECOND, ADDRESS, BASE] = [0, 4, 5, 7, 8];
/** From `Opcode.Load` on: the bytes of each load, and then of each store; and the types that the stores take. */
const SIZES = [4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4];
const STORED = [0, 1, 2, 3, 0, 0, 1, 1, 1];
/** By opcode after the prefix, up to `v128.store`; and from `v128.load8_lane` on. */
const VECTOR_SIZES = [16, 8, 8, 8, 8, 8, 8, 1, 2, 4, 8, 16];
const LANE_SIZES = [1, 2, 4, 8, 1, 2, 4, 8, 4, 8];
const FIRST_LANE = 84;
/** Atomics come in groups of seven: loads, stores, and then each kind of update. These are their bytes and types. */
const ATOMIC_SIZES = [4, 8, 1, 2, 1, 2, 4];
const ATOMIC_TYPES = [0, 1, 0, 0, 1, 1, 1];
const [FIRST_ATOMIC, STORES, SWAPS] = [0x10, 1, 8];
/** How far below the user's latest call the stack is taken to hold a library's frames, in bytes. */
const LIBRARY_FRAMES = 2 ** 12;
export const HOOK_TYPE = [0x60, 4, 0x7f, 0x7f, 0x7f, 0x7f, 1, 0x7f];

/**
 * A place is an offset in the code section. An instruction that `isUsers` is its own place, and one in a library has that
 * of the user's latest call.
 */
export function instrument(sections: ModuleSection[], isUsers: (offset: number) => boolean): CodeMove[] {
  const variables = variablesOf(sections);
  const global = [LOCALS[I32], 1, Opcode.Const, 0, Opcode.End];
  const caller = append(sections, SectionId.Global, [global, global, global]);
  const [base, callerStack] = [caller + 1, caller + 2];
  const names = functionNames(sections);
  const bodies = bodiesOf(sections, names);
  const followsFrames = bodies.some(({ name }) => NAMES_BUFFERS.test(name));
  const type = append(sections, SectionId.Type, [HOOK_TYPE]);
  const table = append(sections, SectionId.Table, [[0x70, 0, 1]]);
  const exportAs = (name: string, kind: number, index: ArrayLike<number>): void =>
    void append(sections, SectionId.Export, [join([[name.length], new TextEncoder().encode(name), [kind], index])]);
  exportAs(HOOK_TABLE, 1, leb(table));
  exportAs(CALLER, 3, leb(caller));
  exportAs(CELLS, 3, leb(base));
  const start = sections.findIndex(({ id }) => id === SectionId.Start);
  if (start >= 0) exportAs(START, 0, sections.splice(start, 1)[0].body);
  for (const [index, name] of names) if (WATCHED.get(name)?.touch === Touch.Free) exportAs(FREE, 0, leb(index));
  const stackPointer = exportIndices(sections).get("__stack_pointer");

  const get = (global: number): number[] => [Opcode.GlobalGet, ...leb(global)];
  const set = (global: number): number[] => [Opcode.GlobalSet, ...leb(global)];
  const made = { ...variables, cells: 0, routines: {} as Record<number, string>, frames: {} as Variables["frames"] };
  let others = 0;
  /** The function that is being edited. */
  let current = 0;
  const local = (code: Opcode) => (k: number) => [code, ...leb(bodies[current].locals + k)];
  const [fetch, keep, tee] = [Opcode.LocalGet, Opcode.LocalSet, Opcode.LocalTee].map(local);

  const callHook = [...constant(0), Opcode.CallIndirect, ...leb(type), ...leb(table)];
  const turn = firstFunction(sections) + bodies.length;
  const question = (at: number, touch: Touch, first: number[], second: number[], number: number): number[] => [
    ...[...first, ...second, ...constant(TOUCHES * number + touch), ...(isUsers(at) ? constant(at) : get(caller))],
  ];
  /** Leaves the hook's answer on the stack. */
  const ask = (at: number, touch: Touch, first: number[], second: number[]): number[] => [
    ...question(at, touch, first, second, 2 * others++ + 1),
    ...callHook,
  ];
  const follow = (at: number, touch: Touch, where: number[], bytes: number[]): number[] => {
    const number = made.cells++;
    const otherwise = [...question(at, touch, where, bytes, 2 * number), Opcode.Call, ...leb(turn), Opcode.Drop];
    return followStride(number, [...get(base), ...tee(BASE)], fetch(BASE), where, otherwise);
  };
  /** Runs `code` unless the address lies in the frames of the library that the user has called, which are its alone. */
  const outsideLibrary = (where: number[], code: number[]): number[] => [
    ...[...where, ...get(callerStack), Opcode.Subtract, ...constant(-LIBRARY_FRAMES), Opcode.Less],
    ...[Opcode.If, ValueType.Void, ...code, Opcode.End],
  ];

  /** Tells the hook of a watched function's arguments as it begins, and of its result as it ends. */
  const watch = ({ name, first, last }: Body, instruction: Uint8Array, at: number, edited: ArrayLike<number>[]) => {
    const { touch, parameters } = WATCHED.get(name)!;
    const [a, b] = [0, 1].map((k) => (k < parameters ? [Opcode.LocalGet, k] : constant(0)));
    const allocates = touch < Touch.Free;
    // A branch out of the function must come to the hook too, and so leaves a block.
    const opening = allocates
      ? [Opcode.Drop, Opcode.Block, LOCALS[I32]]
      : [Opcode.If, ValueType.Void, Opcode.Return, Opcode.End];
    const result = () => ask(at, Touch.Allocated, [], constant(0));
    return [
      at === first ? [...ask(at, touch, a, b), ...opening] : [],
      allocates && at === last
        ? [Opcode.End, ...result()]
        : allocates && instruction[0] === Opcode.Return
          ? result()
          : [],
      ...edited,
    ];
  };

  /** Whether the function has yet to take its frame. */
  let opens = true;
  let previous: Uint8Array | undefined;
  const moves = editCode(
    sections,
    (instruction, at) => {
      if (at > bodies[current].last) [current, opens] = [current + 1, true];
      const edited = edit(instruction, at);
      previous = instruction;
      return WATCHED.has(bodies[current].name)
        ? watch(bodies[current], instruction, at, edited ?? [instruction])
        : edited;
    },
    LOCALS,
  );
  const moved = appendFunction(sections, type, followRows(get(base), callHook), moves);
  const text = new TextEncoder().encode(CHECK_SECTION + JSON.stringify(made satisfies Instrumentation));
  sections.push({ id: SectionId.Custom, body: join([[CHECK_SECTION.length], text]) });
  return moved;

  function edit(instruction: Uint8Array, at: number): ArrayLike<number>[] | undefined {
    const [first] = instruction;
    const isCall = first === Opcode.Call || first === Opcode.CallIndirect;
    if (
      !isCall &&
      first !== Opcode.GlobalSet &&
      (first < Opcode.Load || first > Opcode.LastStore) &&
      first < Opcode.Bulk
    )
      return undefined;
    const reader = new Reader(instruction.subarray(1));
    const report = (touch: Touch, where: number[], bytes: number[]) => [...ask(at, touch, where, bytes), Opcode.Drop];
    if (isCall) {
      if (!isUsers(at)) return undefined;
      const routine = first === Opcode.Call ? ROUTINE.exec(names.get(reader.number()) ?? "") : null;
      if (routine !== null) made.routines[at] = routine[0];
      const stack = stackPointer === undefined ? [] : [...get(stackPointer), ...set(callerStack)];
      return [constant(at), set(caller), stack, instruction];
    }
    if (first === Opcode.GlobalSet) {
      const frame = variables.frames[bodies[current].start] ?? (followsFrames && isUsers(at) ? [] : undefined);
      if (frame === undefined || reader.number() !== stackPointer) return undefined;
      if (opens) made.frames[at] = frame;
      opens = false;
      return [instruction, report(Touch.Frame, get(stackPointer), constant(at))];
    }
    const opcode = first >= Opcode.Bulk ? reader.number() : -1;
    /** `above` are the locals for the operands above the address. With `raises`, other images may wait for its store. */
    const access = (touch: Touch | undefined, bytes: number, above: number[] = [], raises = false) => {
      const [alignment, offset] = [reader.number(), reader.number()];
      // It names another memory.
      if (alignment & 64) return undefined;
      const where = [...fetch(ADDRESS), ...(offset === 0 ? [] : [...constant(offset), Opcode.Add])];
      const isPlain = touch === Touch.Read || touch === Touch.Write;
      // A library knows the address only of its own variables.
      if (touch === Touch.Read && above.length === 0 && previous?.[0] === Opcode.Const && !isUsers(at))
        return undefined;
      const tell = (touch: Touch): number[] => {
        if (!isPlain) return report(touch, where, constant(bytes));
        // A library's instruction changes its place with each call, and so follows no run by itself.
        if (isUsers(at)) return follow(at, touch, where, constant(bytes));
        return outsideLibrary(where, report(touch, where, constant(bytes)));
      };
      return [
        [...above.toReversed().flatMap(keep), ...tee(ADDRESS), ...above.flatMap(fetch)],
        raises ? report(Touch.Raise, where, constant(bytes)) : [],
        instruction,
        touch === undefined ? [] : tell(touch),
      ];
    };

    if (opcode < 0 && first < Opcode.Store) return access(Touch.Read, SIZES[first - Opcode.Load]);
    if (opcode < 0) return access(Touch.Write, SIZES[first - Opcode.Load], [STORED[first - Opcode.Store]]);
    if (first === Opcode.Vector && opcode <= 11)
      return opcode < 11 ? access(Touch.Read, VECTOR_SIZES[opcode]) : access(Touch.Write, 16, [V128]);
    if (first === Opcode.Vector) {
      const lane = opcode - FIRST_LANE;
      return (
        (LANE_SIZES[lane] &&
          access(lane >> 2 === 1 ? Touch.Write : Touch.Read, LANE_SIZES[lane], lane < 8 ? [V128] : [])) ||
        undefined
      );
    }
    if (first === Opcode.Atomic) {
      if (opcode === 3) return [instruction, report(Touch.Fence, constant(0), constant(0))];
      const [group, k] = [Math.floor((opcode - FIRST_ATOMIC) / 7), (opcode - FIRST_ATOMIC) % 7];
      if (group === 0) return access(Touch.Flag, ATOMIC_SIZES[k]);
      if (group < 0 || !isUsers(at)) return undefined;
      const above = [ATOMIC_TYPES[k], ...(group === SWAPS ? [SECOND + ATOMIC_TYPES[k]] : [])];
      return access(group === STORES ? undefined : Touch.Updated, ATOMIC_SIZES[k], above, true);
    }
    if (opcode !== BulkOpcode.Copy && opcode !== BulkOpcode.Fill) return undefined;
    const operands = [ADDRESS, SECOND, I32];
    const read = opcode === BulkOpcode.Copy ? report(Touch.Read, fetch(SECOND), fetch(I32)) : [];
    return [
      operands.toReversed().flatMap(keep),
      operands.flatMap(fetch),
      instruction,
      read,
      report(Touch.Write, fetch(ADDRESS), fetch(I32)),
    ];
  }
}

/** The offsets in the code section of a function's body, and of its first and last instructions. */
interface Body {
  readonly name: string;
  readonly start: number;
  readonly first: number;
  readonly last: number;
  /** Its parameters count too. */
  readonly locals: number;
}

/** The index of the first function that has a body. A module imports functions, and one memory. */
function firstFunction(sections: readonly ModuleSection[]): number {
  return readerOf(sections, SectionId.Import).number() - 1;
}

/** Gives `moves` as they are afterwards: the count at the start of the code section may have grown longer. */
function appendFunction(sections: ModuleSection[], type: number, body: number[], moves: CodeMove[]): CodeMove[] {
  const header = readerOf(sections, SectionId.Code);
  const shift = leb(header.number() + 1).length - header.at;
  append(sections, SectionId.Function, [leb(type)]);
  append(sections, SectionId.Code, [join([leb(body.length), body])]);
  return [[header.at + shift, header.at], ...moves.map(([to, from]): CodeMove => [to + shift, from])];
}

function bodiesOf(sections: readonly ModuleSection[], names: ReadonlyMap<number, string>): Body[] {
  let index = firstFunction(sections);
  const reader = readerOf(sections, SectionId.Code);
  const [parameters, types] = [parameterCounts(sections), readerOf(sections, SectionId.Function)];
  types.number();
  return reader.list(() => {
    const [bytes, start] = [reader.number(), reader.at];
    let locals = parameters[types.number()];
    reader.list(() => ((locals += reader.number()), reader.type()));
    const body = { name: names.get(index++) ?? "", start, first: reader.at, last: start + bytes - 1, locals };
    reader.at = start + bytes;
    return body;
  });
}

/** By type. An entry of the section can be a group of several, where a module uses garbage collection. */
function parameterCounts(sections: readonly ModuleSection[]): number[] {
  const reader = readerOf(sections, SectionId.Type);
  return reader.list(() => {
    if (reader.byte() !== HOOK_TYPE[0])
      throw new RangeError("--check does not cover modules that use garbage collection");
    const [parameters] = [0, 1].map(() => reader.list(() => reader.type()));
    return parameters.length;
  });
}
