// The Wasm module around the code of one kernel.

import { join, leb, moduleOf, SectionId } from "../base/wasm-binary.js";
import type { Lanes } from "./lanes.js";
import { bytesIn, control, f64, i32, type Code } from "./opcodes.js";

/** Takes the address of a frame, which streams.ts lays out. */
export type Kernel = (frame: number) => void;

const [FUNCTION_TYPE, FUNCTION, MEMORY, SHARED, FUNCTION_NAMES] = [0x60, 0, 2, 3, 1];

/** `lanes` has the locals and imports that `code` uses. A profile shows the kernel as `name`. */
export function instantiate({ locals, imports }: Lanes, code: Code, name: string, memory: WebAssembly.Memory): Kernel {
  const signatures = imports.map(({ arity }) => [FUNCTION_TYPE, list(Array(arity).fill(f64.type)), 1, f64.type]);
  const functions = imports.map((_, index) => [text("js"), text(String(index)), FUNCTION, leb(index)]);
  // The kernel's function and its type follow those of the imports.
  const own = leb(imports.length);
  const sections: [SectionId, Code][] = [
    [SectionId.Type, list([...signatures, [FUNCTION_TYPE, 1, i32.type, 0]])],
    [SectionId.Import, list([...functions, [text("env"), text("memory"), MEMORY, SHARED, 0, leb(2 ** 16)]])],
    [SectionId.Function, list([own])],
    [SectionId.Export, list([[text("run"), FUNCTION, own]])],
    [SectionId.Code, list([sized([list(locals.map((type) => [1, type])), code, control.end])])],
    [SectionId.Custom, [text("name"), FUNCTION_NAMES, sized(list([[own, text(name)]]))]],
  ];
  const module = new WebAssembly.Module(moduleOf(sections.map(([id, body]) => ({ id, body: join([bytesIn(body)]) }))));
  const js = Object.fromEntries(imports.map(({ call }, index) => [index, call]));
  return new WebAssembly.Instance(module, { env: { memory }, js }).exports.run as Kernel;
}

function list(items: readonly Code[]): Code {
  return [leb(items.length), items];
}

function sized(code: Code): Code {
  return list(bytesIn(code));
}

function text(words: string): Code {
  return list([...new TextEncoder().encode(words)]);
}
