// A user's compiled functions, which work on this image's memory in place.

import type { TypedArray } from "../../transport/memory/types.js";
import { PAGE, roundUp } from "../../transport/shm/process-memory.js";
import { Items } from "../arrays/items.js";
import { begin, captureStack, fail } from "../base/call.js";
import { bytesOf } from "../base/elements.js";
import { CoarrayError } from "../base/errors.js";
import { show } from "../base/phrases.js";
import { readerOf, SectionId, sectionsOf, type ModuleSection } from "../base/wasm-binary.js";
import { beginGlobal, self } from "../rma/image.js";
import { addressInPlace } from "../rma/in-place.js";
import { connectChecker } from "./checking.js";
import { inSourceTerms, type Loaded } from "./debug/stacks.js";
import { checkOffered, WASI_MODULE, type OfferedImports } from "./imports.js";
import { STACK_POINTER } from "./layout.js";
import { rewritten } from "./rewrite.js";
import { confine, type StackLimit } from "./module/confine.js";
import { exportIndices } from "./module/edit.js";
import { START } from "./module/instrument.js";
import { LINK_BASES, relocator } from "./module/relocate.js";
import { createWasi } from "./wasi/index.js";
import { CheckedMemory } from "./wasi/memory.js";

/** `importsOf` refuses the runtime's calls, with advice. */
const OFFER: OfferedImports = { modules: "coarray_v1", has: (module) => module.startsWith("coarray_") };

type Exported = (...args: unknown[]) => unknown;

interface Instance extends Loaded {
  /** A trap leaves the pointer inside the frame that trapped, so the caller must set it back. */
  readonly stackPointer: WebAssembly.Global | undefined;
  readonly stackLow: number;
}

/** A function that calls none may use this much below the stack pointer. */
const RED_ZONE = 128;
/** A kernel that allocates gets this share of the image's heap. */
const ARENA = 1 / 16;

/**
 * Gives the functions of a module from `coarray cc -shared` or `coarray build --kernel`, with a stack and static data
 * for this image. A contiguous section on this image, or a view of `local`, is passed to them as its address.
 */
export async function loadKernel<Exports = Record<string, (...args: unknown[]) => number>>(
  module: string | URL | ArrayBuffer | Uint8Array,
): Promise<Exports> {
  beginGlobal("loadKernel", arguments[1]);
  const located = typeof module === "string" || module instanceof URL;
  if (!located && !(module instanceof ArrayBuffer) && !ArrayBuffer.isView(module)) {
    fail("INVALID_ARGUMENT", `expected a path, a URL or the bytes of a module, not ${show(module)}`);
  }
  const stack = captureStack();
  try {
    const bytes = located ? await self.host.fetch(module) : ArrayBuffer.isView(module) ? bytesOf(module) : module;
    begin("loadKernel");
    // Relocation changes the copy.
    return instantiate(new Uint8Array(new Uint8Array(bytes))) as Exports;
  } catch (error) {
    begin("loadKernel");
    const code = error instanceof CoarrayError ? error.code : "INVALID_ARGUMENT";
    return failAt(stack, code, `cannot load ${located ? module : "the module"}: ${(error as Error).message}`);
  }
}

function instantiate(bytes: Uint8Array<ArrayBuffer>): Record<string, Exported> {
  // Only compiling says why a module is not valid.
  if (!WebAssembly.validate(bytes)) new WebAssembly.Module(bytes);
  const sections = sectionsOf(bytes);
  const relocate = relocator(sections);
  const memory = checkOffered(sections, OFFER);
  const own = memory.minimum * PAGE - LINK_BASES[0];
  const grows = confine(sections, memory, 0).moves.length > 0;
  const size = own + (grows ? roundUp(ARENA * self.heap.bytes, PAGE) : 0);
  const segment = self.heap.allocateLocal(size + PAGE, true);
  if (segment === null) throw new CoarrayError("OUT_OF_MEMORY", self.heap.describeShortage(size + PAGE));
  try {
    const base = roundUp(segment.address, PAGE);
    relocate(base);
    const pages = { ...memory, minimum: (base + own) / PAGE };
    const limit = stackLimitOf(sections);
    if (limit !== undefined && limit.low < base)
      throw new Error("the images would share its stack: omit --stack-first");
    const check = self.observer?.hookFor !== undefined;
    const { loaded, code } = rewritten(bytes, sections, check, (edited) =>
      confine(edited, pages, (base + size) / PAGE, { stack: limit }),
    );
    const module = new WebAssembly.Module(loaded);
    const imports = { ...importsOf(module), [memory.module]: { [memory.name]: self.memory.wasm } };
    const { _initialize, __stack_pointer, ...exports } = new WebAssembly.Instance(module, imports).exports;
    connectChecker(exports, { module, code });
    (_initialize as Exported | undefined)?.();
    const functions = Object.entries(exports).filter(
      (entry): entry is [string, Exported] => typeof entry[1] === "function" && entry[0] !== START,
    );
    const instance = { module, code, stackPointer: __stack_pointer as WebAssembly.Global, stackLow: limit?.low ?? 0 };
    return Object.fromEntries(functions.map(([name, f]) => [name, checked(name, f, instance)]));
  } catch (error) {
    self.heap.release(segment);
    throw error;
  }
}

/** A kernel can print and read the clock. It is not an image's program, so it has no calls that communicate. */
function importsOf(module: WebAssembly.Module): WebAssembly.Imports {
  const call = WebAssembly.Module.imports(module).find((it) => it.module.startsWith("coarray_") && it.name !== "abort");
  if (call !== undefined) throw new Error(`it calls ${call.name} of the runtime, which only a whole program can`);
  const { heap, memory, host } = self;
  const checkedMemory = new CheckedMemory(
    memory.buffer,
    (low, high) => low >= heap.base && high <= heap.base + heap.bytes,
  );
  const abort = (text: number, length: number): never => {
    throw new WebAssembly.RuntimeError(new TextDecoder().decode(checkedMemory.bytes(text >>> 0, length).slice()));
  };
  const wasi = createWasi(checkedMemory, { args: [], env: {}, write: (stream, bytes) => host.write(stream, bytes) });
  return { coarray_v1: { abort }, [WASI_MODULE]: wasi };
}

/** C's stack lies above its static data, and would overwrite that in silence. AssemblyScript checks its own. */
function stackLimitOf(sections: readonly ModuleSection[]): StackLimit | undefined {
  const indices = exportIndices(sections);
  const [pointer, low] = [indices.get(STACK_POINTER), indices.get("__stack_low")];
  if (pointer === undefined || low === undefined) return undefined;
  // The linker's globals are i32 constants: a type, a flag, an opcode, the value and an end.
  const globals = readerOf(sections, SectionId.Global);
  const values = globals.list(() => Array.from({ length: 5 }, () => globals.number())[3]);
  return { pointer, low: (values[low] + RED_ZONE) >>> 0, high: values[pointer] >>> 0 };
}

function checked(name: string, f: Exported, instance: Instance): Exported {
  const { stackPointer, stackLow } = instance;
  const verb = `the kernel's ${name}`;
  const top: unknown = stackPointer?.value;
  return (...args) => {
    begin(verb);
    if (args.length !== f.length) fail("INVALID_ARGUMENT", `it takes ${f.length} arguments, not ${args.length}`);
    for (let k = 0; k < args.length; k++) if (typeof args[k] !== "number") args[k] = passed(args[k], k);
    try {
      return f(...args);
    } catch (error) {
      const overflowed = stackPointer?.value >>> 0 < stackLow;
      if (stackPointer !== undefined) stackPointer.value = top;
      if (error instanceof TypeError) {
        fail("INVALID_ARGUMENT", `only a 64-bit integer takes a bigint, and it takes nothing else: ${error.message}`);
      }
      if (!(error instanceof WebAssembly.RuntimeError || error instanceof RangeError)) throw error;
      const frames = (error.stack ?? "").split("\n").filter((line) => line.includes("wasm-function"));
      const stack = inSourceTerms(frames.join("\n"), instance) + captureStack().replace(/^Error/, "");
      const cause = overflowed ? "its stack overflowed; build it with -Wl,-z,stack-size=BYTES" : error.message;
      return failAt(stack, "TRAP", `it trapped: ${cause}`);
    }
  };
}

function passed(argument: unknown, k: number): number | bigint {
  if (typeof argument === "bigint") return argument;
  if (typeof argument === "boolean") return Number(argument);
  const refuse = (why: string): never => fail("INVALID_ARGUMENT", `argument ${k} is ${show(argument)}, ${why}`);
  if (argument instanceof Items) {
    const { target, item, extents, strides, layout, start } = argument;
    if (target.image !== self.image) refuse("which lies on another image");
    let span = item.extent;
    for (let axis = extents.length - 1; axis >= 0 && argument.length > 0; span *= extents[axis--]) {
      if (extents[axis] > 1 && strides[axis] !== span) refuse("in a section whose elements do not lie side by side");
    }
    const base = addressInPlace(target, layout);
    if (base < 0) refuse("which lies outside the image's memory");
    return base + start;
  }
  if (!ArrayBuffer.isView(argument)) refuse("and not a number, a section or a view of `local`");
  const { buffer, byteOffset, byteLength } = argument as TypedArray;
  const { base, bytes } = self.heap;
  if (buffer === self.memory.buffer && byteOffset >= base && byteOffset + byteLength <= base + bytes) return byteOffset;
  return refuse("outside the image's memory: pass a section, or a view of `local`");
}

/** With the frames of `stack`, for a place that the present stack does not show. */
function failAt(stack: string, code: string, cause: string): never {
  try {
    return fail(code, cause);
  } catch (error) {
    (error as Error).stack = `${String(error)}\n${stack.replace(/^Error\n/, "")}`;
    throw error;
  }
}
