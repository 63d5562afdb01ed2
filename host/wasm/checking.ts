// Joins an instrumented module to the race checker.

import { FixedSlot } from "../../transport/memory/segment-table.js";
import { CoarrayError } from "../base/errors.js";
import { join, moduleOf, SectionId } from "../base/wasm-binary.js";
import { self } from "../rma/image.js";
import { stackAt, type Loaded } from "./debug/stacks.js";
import { STACK_POINTER } from "./layout.js";
import { CALLER, CELLS, CHECK_SECTION, FREE, HOOK_TABLE, HOOK_TYPE, START } from "./module/instrument.js";
import type { Instrumentation } from "./module/instrument.js";
import { RunCell } from "./module/touches.js";

/** A table holds only Wasm functions, so this exports what it imports. */
const WRAPPER: [SectionId, number[]][] = [
  [SectionId.Type, HOOK_TYPE],
  [SectionId.Import, [0, 0, 0, 0]],
  [SectionId.Export, [0, 0, 0]],
];

/** The one segment through which other images reach a guest. */
export const GUEST = { slot: FixedSlot.Guest, generation: 1 };

/** For a whole program, before its first instruction. */
export function describeGuest(exports: WebAssembly.Exports, loaded: Loaded): void {
  if (self.observer?.follow === undefined) return;
  const { routines, statics, blocks } = instrumentationOf(loaded);
  const [routine] = WebAssembly.Module.customSections(loaded.module, "coarray.routine");
  const caller = exports[CALLER] as WebAssembly.Global;
  const lines = new Map<number, string>();
  const lineAt = (place: number): string =>
    lines.get(place) ?? lines.set(place, stackAt(place, loaded).replace(/^ *at |:\d+$/g, "")).get(place)!;
  self.observer.follow({
    segment: GUEST,
    statics,
    stackTop: (exports[STACK_POINTER] as WebAssembly.Global | undefined)?.value >>> 0,
    openShmem: WebAssembly.Module.customSections(loaded.module, "coarray.openshmem").length > 0,
    routineState: routine && new DataView(routine).getUint32(0, true),
    place: () => caller.value,
    routine: () => routines[caller.value],
    pointer: () => blocks[lineAt(caller.value)],
    free: exports[FREE] as (address: number) => void,
  });
}

/** Does nothing to a module that is not instrumented. */
export function connectChecker(exports: WebAssembly.Exports, loaded: Loaded): void {
  const table = exports[HOOK_TABLE] as WebAssembly.Table | undefined;
  if (table === undefined) return;
  const { cells, frames } = instrumentationOf(loaded);
  const bytes = 4 * RunCell.Count * cells;
  const block = self.heap.allocateLocal(bytes, true);
  if (block === null) throw new CoarrayError("OUT_OF_MEMORY", `--check: ${self.heap.describeShortage(bytes)}`);
  (exports[CELLS] as WebAssembly.Global).value = block.address;
  const words = new Int32Array(self.memory.buffer, block.address, bytes / 4);
  const hook = self.observer!.hookFor!({ stackAt: (place) => stackAt(place, loaded), cells: words, frames });
  const wrapper = new WebAssembly.Module(moduleOf(WRAPPER.map(([id, entry]) => ({ id, body: join([[1], entry]) }))));
  table.set(0, new WebAssembly.Instance(wrapper, { "": { "": hook } }).exports[""]);
  (exports[START] as (() => void) | undefined)?.();
}

function instrumentationOf({ module }: Loaded): Instrumentation {
  return JSON.parse(new TextDecoder().decode(WebAssembly.Module.customSections(module, CHECK_SECTION)[0]));
}
