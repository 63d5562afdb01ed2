// Turns the bytes of a compiled program into what the images of a process need in order to run it.

import { PAGE, roomForGuest, type GuestMemory } from "../../transport/shm/process-memory.js";
import { CoarrayError } from "../base/errors.js";
import type { Loaded } from "../wasm/debug/stacks.js";
import { aliasTableBytes } from "./direct-access.js";
import { GAP_BYTES } from "./memory-map.js";
import { sectionsOf, SectionId, type ModuleSection } from "../base/wasm-binary.js";
import { layoutOf, STACK_POINTER, withoutLauncher, type ProgramLayout } from "../wasm/layout.js";
import { confine, type Guards } from "../wasm/module/confine.js";
import { exportIndices } from "../wasm/module/edit.js";
import { rewritten } from "../wasm/rewrite.js";
import { checkImports } from "./imports.js";

const LEAST_HEAP = 2 ** 20;
/** Where addresses are short, malloc keeps this much to itself, and the rest is for other images' pages. */
const LEAST_MALLOC_PAGES = 2 ** 28 / PAGE;
/** In MiB. Within these bounds the engine's stack is four times the layout's, since an engine's frames are large. */
const [LEAST_CALL_STACK, MOST_CALL_STACK] = [32, 2000];

/** A program, ready for `runGuest`. It can be posted to a worker, and is what `createShare` takes as its guest. */
export interface Guest extends GuestMemory, Loaded {
  /** The names under which it imports its memory. */
  readonly memory: { readonly module: string; readonly name: string };
  readonly layout?: ProgramLayout;
  /** What the engine's own stack should have, in MiB. Wasm keeps return addresses and most variables there. */
  readonly callStack: number;
}

/**
 * `name` is for messages, and `heap` and `images` are the job's. With `direct`, it keeps addresses for the pages of
 * other images. Throws INVALID_ARGUMENT for an unfit module.
 */
export async function loadGuest(
  file: Uint8Array<ArrayBuffer>,
  name: string,
  heap: number,
  images: number,
  check = false,
  direct = false,
): Promise<Guest> {
  try {
    const bytes = withoutLauncher(file);
    // Only compiling says why a module is not valid.
    if (!WebAssembly.validate(bytes)) await WebAssembly.compile(bytes);
    const sections = sectionsOf(bytes);
    const memory = checkImports(sections);
    const table = aliasTableBytes(images);
    const room = (roomForGuest(heap, images) - GAP_BYTES - table) / PAGE;
    const layout = layoutOf(sections);
    const wanted = layout ? layout.memory / PAGE : memory.maximum;
    // With a layout, malloc can borrow from the heap.
    const spared = layout && images > 1 && wanted > room ? memory.minimum + LEAST_MALLOC_PAGES : wanted;
    const pages = Math.max(memory.minimum, Math.min(wanted, spared, room));
    // Beyond this, no smaller --heap would help.
    const most = (roomForGuest(LEAST_HEAP, images) - GAP_BYTES - table) / PAGE;
    if (memory.minimum > most) {
      const [asked, given] = [memory.minimum, most].map((count) => Math.floor((count * PAGE) / 2 ** 20));
      throw new RangeError(`its memory starts at ${asked} MiB, and a program can have at most ${given} MiB`);
    }
    const { loaded, code } = rewritten(bytes, sections, check, (edited) =>
      confine(edited, memory, pages, layout && guardsOf(layout, sections)),
    );
    const module = await WebAssembly.compile(loaded);
    const exports = WebAssembly.Module.exports(module);
    const hasEntry = exports.some(({ name, kind }) => name === "_start" && kind === "function");
    if (!hasEntry && !sections.some(({ id }) => id === SectionId.Start)) {
      throw new RangeError("it exports no function _start: give it a main function, or with asc --exportStart _start");
    }
    const callStack = Math.min(
      Math.max(Math.ceil((4 * (layout?.stack ?? 0)) / 2 ** 20), LEAST_CALL_STACK),
      MOST_CALL_STACK,
    );
    const reserved = pages * PAGE + GAP_BYTES;
    const extraBytes = direct ? table + (images > 1 ? Math.max(0, room - pages) * PAGE : 0) : 0;
    const names = { module: memory.module, name: memory.name };
    return { module, memory: names, code, reserved, extraBytes, layout, callStack };
  } catch (error) {
    const { message } = error as Error;
    const invalid = error instanceof WebAssembly.CompileError ? "it is not valid WebAssembly for this engine: " : "";
    throw new CoarrayError("INVALID_ARGUMENT", `cannot run ${name}: ${invalid}${message} (INVALID_ARGUMENT)`);
  }
}

function guardsOf({ guard, stack }: ProgramLayout, sections: readonly ModuleSection[]): Guards {
  const pointer = exportIndices(sections).get(STACK_POINTER);
  return { nullBytes: guard, stack: pointer === undefined ? undefined : { pointer, low: guard, high: guard + stack } };
}
