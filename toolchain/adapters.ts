// Calls whose types differ from those of the definition. Old code has many that are harmless on a processor: with
// arguments too many, with one too few that is never looked at, or with a result that is ignored. For each such
// function and wrong type, the linker makes a stub that traps. Here the harmless calls are led to adapters instead.

import { exportIndices } from "../host/wasm/module/edit.js";
import { skipInstruction } from "../host/wasm/module/instructions.js";
import { Opcode, ValueType } from "../host/wasm/module/opcodes.js";
import { functionNames, join, leb, Reader, readerOf, SectionId, type ModuleSection } from "../host/base/wasm-binary.js";
import { signaturesOf, type FunctionType } from "./signatures.js";

const STUB = "signature_mismatch:";
/** The linker pads the index of each call to this many bytes, so that it can be changed in place. */
const INDEX_BYTES = 5;

const ZERO: Record<number, number[]> = {
  [ValueType.I32]: [Opcode.Const, 0],
  [ValueType.I64]: [Opcode.I64Const, 0],
  [ValueType.F32]: [Opcode.F32Const, ...Array(4).fill(0)],
  [ValueType.F64]: [Opcode.F64Const, ...Array(8).fill(0)],
};

/** The symbols that a function's name may stand for. Clang has its own for `main`, by its parameters. */
export const symbolsOf = (name: string): string[] => (name === "main" ? ["main", "__main_argc_argv"] : [name]);

/** By index, the names of the functions that the linker's stubs stand for. */
export function mismatchesOf(sections: readonly ModuleSection[]): Map<number, string> {
  const stubs = [...functionNames(sections)].filter(([, name]) => name.startsWith(STUB));
  return new Map(stubs.map(([index, name]) => [index, name.slice(STUB.length)]));
}

/**
 * The module must export the functions that `mismatchesOf` names. The adapters follow all other code, which stays where
 * it is in its section, but for the bytes by which the count of functions has grown. Returns those.
 */
export function addAdapters(sections: ModuleSection[]): number {
  const stubs = mismatchesOf(sections);
  if (stubs.size === 0) return 0;
  const [exports, names] = [exportIndices(sections), functionNames(sections)];
  const { imports, typeIndices, functions } = signaturesOf(sections);
  const code = readerOf(sections, SectionId.Code);
  const [bodies, imported] = [code.list(() => code.sized()), imports.length];
  const added: { type: number; body: number[] }[] = [];
  const adapters = new Map<string, number | undefined>();

  /** The linker may export a function in a wrapper, which calls it between the constructors and the destructors. */
  function definitionOf(name: string): number | undefined {
    const index = exports.get(symbolsOf(name).find((symbol) => exports.has(symbol)) ?? name);
    if (index === undefined || !names.get(index)?.endsWith(".command_export")) return index;
    const calls = [...instructionsOf(bodies[index - imported])].filter(([opcode]) => opcode === Opcode.Call);
    return calls.map((call) => operandsOf(call)[0]).find((callee) => !names.get(callee)?.startsWith("__wasm_call_"));
  }

  function makeAdapter(stub: number, ignoresResult: boolean): number | undefined {
    const target = definitionOf(stubs.get(stub)!);
    if (target === undefined || target < imported) return undefined;
    const body = adapt(functions[stub], functions[target], target, bodies[target - imported], ignoresResult);
    return body && imported + bodies.length + added.push({ type: typeIndices[stub], body }) - 1;
  }

  for (const body of bodies) {
    const all = [...instructionsOf(body)];
    all.forEach((instruction, k) => {
      if (instruction[0] !== Opcode.Call || instruction.length !== 1 + INDEX_BYTES) return;
      const [stub] = operandsOf(instruction);
      if (!stubs.has(stub)) return;
      // A `void main` ends with code 0.
      const ignoresResult = all[k + 1][0] === Opcode.Drop || stubs.get(stub) === "main";
      const key = `${stub} ${ignoresResult}`;
      if (!adapters.has(key)) adapters.set(key, makeAdapter(stub, ignoresResult));
      instruction.set(padded(adapters.get(key) ?? stub, INDEX_BYTES), 1);
    });
  }
  const [typeEntries, bodyEntries] = [
    added.map(({ type }) => leb(type)),
    added.map(({ body }) => join([leb(body.length), body])),
  ];
  extend(sections, SectionId.Function, typeEntries);
  return extend(sections, SectionId.Code, bodyEntries);
}

/** The body of an adapter; or nothing if the callee or the caller would use a value that the other does not give. */
function adapt(
  called: FunctionType,
  defined: FunctionType,
  target: number,
  callee: Uint8Array,
  ignoresResult: boolean,
) {
  const passed = defined.parameters.map((type, k) => {
    const conversion = convert(called.parameters[k], type);
    return conversion ? [Opcode.LocalGet, ...leb(k), ...conversion] : usesParameter(callee, k) ? undefined : ZERO[type];
  });
  const [[wanted], [given]] = [called.results, defined.results];
  const dropped = given === undefined ? [] : [Opcode.Drop];
  const returned =
    wanted === undefined
      ? dropped
      : (convert(given, wanted) ?? (ignoresResult && wanted in ZERO ? [...dropped, ...ZERO[wanted]] : undefined));
  if (returned === undefined || passed.includes(undefined)) return undefined;
  return [0, ...passed.flatMap((code) => code!), Opcode.Call, ...leb(target), ...returned, Opcode.End];
}

/** Integers of both sizes travel in the same registers. */
function convert(from: number | undefined, to: number): number[] | undefined {
  if (from === to) return [];
  if (from === ValueType.I64 && to === ValueType.I32) return [Opcode.WrapI64];
  return from === ValueType.I32 && to === ValueType.I64 ? [Opcode.ExtendSignedToI64] : undefined;
}

/** Code that is not optimised stores every parameter in its frame. That is no use, unless the place is read. */
function usesParameter(body: Uint8Array, index: number): boolean {
  const all = [...instructionsOf(body)];
  const isAbout = (local: number) => (instruction: Uint8Array) =>
    instruction[0] >= Opcode.LocalGet && instruction[0] <= Opcode.LocalTee && operandsOf(instruction)[0] === local;
  const isGiven = (local: number): boolean => all.find(isAbout(local))?.[0] === Opcode.LocalGet;
  if (!isGiven(index)) return false;
  const at = all.findIndex(isAbout(index));
  const [before, after] = [all[at - 1], all[at + 1]];
  const isStored = before?.[0] === Opcode.LocalGet && after[0] >= Opcode.Store && after[0] <= Opcode.LastStore;
  if (!isStored || all.findLastIndex(isAbout(index)) !== at) return true;
  const [[frame], [, offset]] = [before, after].map(operandsOf);
  const readsPlace = (instruction: Uint8Array, k: number): boolean => {
    const isLoad = instruction[0] >= Opcode.Load && instruction[0] < Opcode.Store;
    const mentions = (isLoad || instruction[0] === Opcode.Const) && operandsOf(instruction).at(-1) === offset;
    return mentions && k > at && isAbout(frame)(all[k - 1]);
  };
  // A store through another parameter is no store in the frame.
  return isGiven(frame) || all.some(readsPlace);
}

function* instructionsOf(body: Uint8Array): Generator<Uint8Array> {
  const reader = new Reader(body);
  reader.list(() => [reader.number(), reader.type()]);
  for (let start = reader.at; !reader.done; start = reader.at) {
    skipInstruction(reader);
    yield body.subarray(start, reader.at);
  }
}

function operandsOf(instruction: Uint8Array): number[] {
  const [reader, operands] = [new Reader(instruction.subarray(1)), [] as number[]];
  while (!reader.done) operands.push(reader.number());
  return operands;
}

const padded = (value: number, bytes: number): number[] =>
  Array.from({ length: bytes }, (_, k) => ((value >>> (7 * k)) & 127) | (k < bytes - 1 ? 128 : 0));

/** Adds entries to a section's list, and returns by how many bytes its count has grown. */
function extend(sections: ModuleSection[], id: SectionId, entries: readonly ArrayLike<number>[]): number {
  const at = sections.findIndex((section) => section.id === id);
  const reader = new Reader(sections[at].body);
  const count = reader.number() + entries.length;
  const grown = count < 2 ** (7 * reader.at) ? 0 : 1;
  sections[at] = { id, body: join([padded(count, reader.at + grown), reader.bytes.subarray(reader.at), ...entries]) };
  return grown;
}
