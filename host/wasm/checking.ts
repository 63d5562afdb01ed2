// Joins an instrumented module to the race checker.

import { FixedSlot } from "../../transport/memory/segment-table.js";
import { join, moduleOf, SectionId } from "../base/wasm-binary.js";
import { self } from "../rma/image.js";
import { stackAt, type Loaded } from "./debug/stacks.js";
import { CALLER, HOOK_TABLE, HOOK_TYPE, START } from "./module/instrument.js";

/** A table holds only Wasm functions, so this exports what it imports. */
const WRAPPER: [SectionId, number[]][] = [
  [SectionId.Type, HOOK_TYPE],
  [SectionId.Import, [0, 0, 0, 0]],
  [SectionId.Export, [0, 0, 0]],
];

/** The one segment through which other images reach a guest. */
export const GUEST = { slot: FixedSlot.Guest, generation: 1 };

/** For a whole program, before its first instruction. */
export function describeGuest(exports: WebAssembly.Exports, { module }: Loaded): void {
  const { observer } = self;
  if (observer?.named === undefined) return;
  observer.openShmem = WebAssembly.Module.customSections(module, "coarray.openshmem").length > 0;
  const [routine] = WebAssembly.Module.customSections(module, "coarray.routine");
  observer.routine = routine && new DataView(routine).getUint32(0, true);
  observer.caller = exports[CALLER] as WebAssembly.Global | undefined;
  observer.named(GUEST, { name: "the program's memory", start: 0, size: 1, extents: [] });
}

/** Does nothing to a module that is not instrumented. */
export function connectChecker(exports: WebAssembly.Exports, loaded: Loaded): void {
  const table = exports[HOOK_TABLE] as WebAssembly.Table | undefined;
  if (table === undefined) return;
  const hook = self.observer!.hookFor!((place) => stackAt(place, loaded));
  const wrapper = new WebAssembly.Module(moduleOf(WRAPPER.map(([id, entry]) => ({ id, body: join([[1], entry]) }))));
  table.set(0, new WebAssembly.Instance(wrapper, { "": { "": hook } }).exports[""]);
  (exports[START] as (() => void) | undefined)?.();
}
