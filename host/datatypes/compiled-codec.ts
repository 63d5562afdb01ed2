// Codecs that are written for one datatype, since an object literal is many times as quick as a loop over its fields.
// There is none for a large type, or where a page's policy forbids `new Function`. codec.ts then does the work, and it
// also says what is wrong with a value that these refuse.

import { ARRAY, isBigInt, SIZE, type TypeCode } from "../../transport/memory/types.js";
import type { Views } from "../../transport/memory/views.js";
import type { TypeDefinition } from "./definition.js";
import { runsOf, type TypeMap } from "./type-map.js";

/** `write` returns false, having stored nothing, for a value that does not fit. */
export interface PackedCodec {
  read(view: DataView, at: number): unknown;
  write(view: DataView, at: number, value: unknown): boolean;
}

/** For items where they lie, at addresses that are multiples of `alignment`. Each element is loaded and stored whole. */
export interface InPlaceCodec {
  readonly alignment: number;
  read(address: number): unknown;
  /** Also returns false if the value's getters have made `target` unusable. */
  write(target: { readonly usable: boolean }, address: number, value: unknown): boolean;
}

/** Elements, arrays and records in one item. */
const MOST_NODES = 512;

/** The source for one item, whose elements are the variables e0, e1 and so on. */
class ItemSource {
  /** The type of each element. */
  readonly codes: TypeCode[] = [];
  /** Statements that set the variables from `value`, or return false. */
  readonly checks: string[] = [];
  /** An expression that makes the value from the variables. */
  readonly literal: string;

  constructor(type: TypeDefinition) {
    this.literal = this.visit(type, "value");
  }

  private visit({ structure }: TypeDefinition, source: string): string {
    const name = structure.kind === "real" ? `e${this.codes.push(structure.code) - 1}` : `v${this.checks.length}`;
    const refuseIf = (wrong: string) => this.checks.push(`const ${name} = ${source}; if (${wrong}) return false;`);
    if (structure.kind === "real") {
      refuseIf(`typeof ${name} !== "${isBigInt(structure.code) ? "bigint" : "number"}"`);
      return name;
    }
    if (structure.kind === "copies") {
      const { type, count } = structure;
      refuseIf(`!(Array.isArray(${name}) || ArrayBuffer.isView(${name})) || ${name}.length !== ${count}`);
      return `[${Array.from({ length: count }, (_, k) => this.visit(type, `${name}[${k}]`))}]`;
    }
    refuseIf(`typeof ${name} !== "object" || ${name} === null`);
    const keys = structure.fields.map((field) => JSON.stringify(field.name));
    return `{ ${structure.fields.map(({ type }, k) => `${keys[k]}: ${this.visit(type, `${name}[${keys[k]}]`)}`)} }`;
  }

  /** The bodies of the two functions, given how element k is loaded, and how `value` is stored there. */
  bodies(load: (k: number) => string, store: (k: number, value: string) => string, guard = ""): [string, string] {
    const loads = this.codes.map((_, k) => `const e${k} = ${load(k)};`);
    const stores = this.codes.map((_, k) => `${store(k, `e${k}`)};`);
    return [
      [...loads, `return ${this.literal};`].join("\n"),
      [...this.checks, guard, ...stores, "return true;"].join("\n"),
    ];
  }
}

function countNodes({ structure }: TypeDefinition): number {
  if (structure.kind === "real") return 1;
  if (structure.kind === "copies") return 1 + structure.count * countNodes(structure.type);
  return structure.fields.reduce((sum, { type }) => (sum > MOST_NODES ? sum : sum + countNodes(type)), 1);
}

function compile<Codec>(source: string, memory?: Views): Codec | null {
  try {
    return new Function("memory", `"use strict";\n${source}`)(memory) as Codec;
  } catch (error) {
    if (error instanceof EvalError) return null;
    throw error;
  }
}

const packedCodecs = new WeakMap<TypeDefinition, PackedCodec | null>();

export function packedCodec(type: TypeDefinition): PackedCodec | null {
  if (!packedCodecs.has(type)) packedCodecs.set(type, countNodes(type) > MOST_NODES ? null : compilePacked(type));
  return packedCodecs.get(type)!;
}

function compilePacked(type: TypeDefinition): PackedCodec | null {
  const item = new ItemSource(type);
  const offsets = offsetsIn(item.codes, { starts: [0], lengths: [type.size] });
  const kind = (k: number): string => ARRAY[item.codes[k]].name.replace("Array", "");
  const [read, write] = item.bodies(
    (k) => `view.get${kind(k)}(at + ${offsets[k]}, true)`,
    (k, value) => `view.set${kind(k)}(at + ${offsets[k]}, ${value}, true)`,
  );
  return compile(`return { read(view, at) {\n${read}\n}, write(view, at, value) {\n${write}\n} };`);
}

const inPlaceCodecs = new WeakMap<TypeDefinition, Map<Views, InPlaceCodec | null>>();

/** Also null if some element lies at an offset in the item that is not aligned. */
export function inPlaceCodec(type: TypeDefinition, memory: Views): InPlaceCodec | null {
  const known = inPlaceCodecs.get(type) ?? inPlaceCodecs.set(type, new Map()).get(type)!;
  if (!known.has(memory)) known.set(memory, countNodes(type) > MOST_NODES ? null : compileInPlace(type, memory));
  return known.get(memory)!;
}

function compileInPlace(type: TypeDefinition, memory: Views): InPlaceCodec | null {
  const item = new ItemSource(type);
  const { codes } = item;
  const offsets = offsetsIn(codes, runsOf(type.typeMap));
  if (offsets.some((offset, k) => offset % SIZE[codes[k]] !== 0)) return null;
  const views = [...new Set(codes)].map((code) => `const view${code} = memory.of(${code});`);
  const element = (k: number): string => `view${codes[k]}[(at + ${offsets[k]}) >>> ${Math.log2(SIZE[codes[k]])}]`;
  const [read, write] = item.bodies(
    element,
    (k, value) => `${element(k)} = ${value}`,
    "if (!target.usable) return false;",
  );
  const alignment = Math.max(1, ...codes.map((code) => SIZE[code]));
  const members = `alignment: ${alignment}, read(at) {\n${read}\n}, write(target, at, value) {\n${write}\n}`;
  return compile(`${views.join("\n")}\nreturn { ${members} };`, memory);
}

/** Where elements of these types lie, if they fill these runs of bytes in order. */
function offsetsIn(codes: readonly TypeCode[], { starts, lengths }: Pick<TypeMap, "starts" | "lengths">): number[] {
  let [run, used] = [0, 0];
  return codes.map((code) => {
    if (used === lengths[run]) [run, used] = [run + 1, 0];
    used += SIZE[code];
    return starts[run] + used - SIZE[code];
  });
}
