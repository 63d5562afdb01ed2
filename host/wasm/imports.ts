// Reads what a module imports, and refuses what the runtime cannot give.

import {
  ImportKind,
  readerOf,
  SectionId,
  type Reader,
  type MemoryImport,
  type ModuleSection,
} from "../base/wasm-binary.js";
import { WASI_FUNCTIONS } from "./wasi/index.js";

export const WASI_MODULE = "wasi_snapshot_preview1";
export const MPI_MODULE = "coarray_mpi_v1";

/** The functions that a module may import, beside WASI's. */
export interface OfferedImports {
  /** Names them in a message, as in "coarray_v1, coarray_v2". */
  readonly modules: string;
  /** `type` is as `functionType` writes it, where it is known. It may throw a RangeError with a better reason. */
  has(module: string, name: string, type: string | undefined): boolean;
}

const enum Limits {
  HasMaximum = 1,
  Shared = 2,
  Wide = 4,
}

const MEMORY_FLAGS =
  "With clang, give " +
  "-Wl,--import-memory,--shared-memory,--max-memory=1073741824,--no-check-features. " +
  "With asc, give --importMemory --sharedMemory --maximumMemory 16384 --enable threads. " +
  "`coarray cc` and `coarray build` do so";

const TYPE_NAMES: Readonly<Record<number, string>> = { 0x7f: "i32", 0x7e: "i64", 0x7d: "f32", 0x7c: "f64" };

/** Returns the one import that is no function. Throws a RangeError that says what is wrong. */
export function checkOffered(sections: readonly ModuleSection[], offer: OfferedImports): MemoryImport {
  const types = functionTypes(readerOf(sections, SectionId.Type));
  const reader = readerOf(sections, SectionId.Import);
  const unknown: string[] = [];
  let memory: MemoryImport | undefined;
  for (let left = reader.number(); left > 0; left--) {
    const [module, name, kind] = [reader.name(), reader.name(), reader.byte()];
    if (kind === ImportKind.Memory && memory === undefined) {
      memory = readMemory(reader, module, name);
    } else if (kind === ImportKind.Function) {
      const known = offer.has(module, name, types[reader.number()]);
      if (!known && (module !== WASI_MODULE || !WASI_FUNCTIONS.includes(name))) unknown.push(`${module}.${name}`);
    } else {
      throw new RangeError(`it has the unknown import ${module}.${name}: a module may import functions and one memory`);
    }
  }
  if (unknown.length > 0) {
    throw new RangeError(
      `it has the unknown import${unknown.length > 1 ? "s" : ""} ${unknown.join(", ")}. ` +
        `This runtime offers the functions of ${offer.modules} and ${WASI_MODULE}`,
    );
  }
  if (memory === undefined) throw new RangeError(`it does not import a shared memory. ${MEMORY_FLAGS}`);
  return memory;
}

function readMemory(reader: Reader, module: string, name: string): MemoryImport {
  const limitsStart = reader.at;
  const flags = reader.byte();
  if (flags & Limits.Wide) throw new RangeError("its memory has 64-bit addresses: compile it for wasm32");
  if (!(flags & Limits.Shared)) throw new RangeError(`its memory is not shared. ${MEMORY_FLAGS}`);
  return { module, name, minimum: reader.number(), maximum: reader.number(), limitsStart, limitsEnd: reader.at };
}

/** As far as they are plain function types. */
function functionTypes(reader: Reader): (string | undefined)[] {
  const types: string[] = [];
  const values = (): string[] => reader.list(() => TYPE_NAMES[reader.type()] ?? "other");
  for (let left = reader.number(); left > 0 && reader.byte() === 0x60; left--)
    types.push(functionType(values(), values()));
  return types;
}

export function functionType(parameters: string[], results: string[]): string {
  return `(${parameters.join(", ")}) -> (${results.join(", ")})`;
}
