// Reads what a module imports, and refuses what the runtime cannot give.

import { ALL_PARAMETERS, PARAMETERS, PARAMETERS_V2, WASI_MODULE, WITH_RESULT, type ImportName } from "./signatures.js";
import { WASI_FUNCTIONS } from "./wasi/index.js";
import { readerOf, SectionId, type Reader, type MemoryImport, type Section } from "../base/wasm-binary.js";

const enum Kind {
  Function,
  Table,
  Memory,
  Global,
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
export function checkImports(sections: readonly Section[]): MemoryImport {
  const types = functionTypes(readerOf(sections, SectionId.Type));
  const reader = readerOf(sections, SectionId.Import);
  const unknown: string[] = [];
  let memory: MemoryImport | undefined;
  for (let left = reader.number(); left > 0; left--) {
    const [module, name, kind] = [reader.name(), reader.name(), reader.byte()];
    const version = Number(/^coarray_v(\d+)$/.exec(module)?.[1]);
    const known = Object.hasOwn([{}, PARAMETERS, PARAMETERS_V2][version] ?? {}, name);
    if (version > 1 && !known) {
      throw new RangeError(
        `it needs ABI version ${version} with ${module}.${name}, and this runtime has version 1 and, of version 2, ` +
          `${Object.keys(PARAMETERS_V2).join(", ")}: install a newer coarray`,
      );
    }
    if (kind === Kind.Memory && memory === undefined) {
      memory = readMemory(reader, module, name);
    } else if (kind === Kind.Function) {
      const type = types[reader.number()];
      if (known) checkType(module, name as ImportName, type);
      else if (module !== WASI_MODULE || !WASI_FUNCTIONS.includes(name)) unknown.push(`${module}.${name}`);
    } else {
      throw new RangeError(`it has the unknown import ${module}.${name}: a module may import functions and one memory`);
    }
  }
  if (unknown.length > 0) {
    throw new RangeError(
      `it has the unknown import${unknown.length > 1 ? "s" : ""} ${unknown.join(", ")}. ` +
        `This runtime offers the functions of coarray_v1 (ABI version 1), coarray_v2 and ${WASI_MODULE}`,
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
  for (let left = reader.number(); left > 0 && reader.byte() === 0x60; left--) types.push(show(values(), values()));
  return types;
}

function checkType(module: string, name: ImportName, type: string | undefined): void {
  const expected = show(Array(ALL_PARAMETERS[name]).fill("i32"), WITH_RESULT.includes(name) ? ["i32"] : []);
  if (type !== undefined && type !== expected) {
    throw new RangeError(`it imports ${module}.${name} as ${type}, and the ABI says ${expected}`);
  }
}

function show(parameters: string[], results: string[]): string {
  return `(${parameters.join(", ")}) -> (${results.join(", ")})`;
}
