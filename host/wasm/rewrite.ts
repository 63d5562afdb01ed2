// The passes that a module goes through between its file and the engine.

import { join, moduleOf, Reader, sectionsOf, SectionId, type ModuleSection } from "../base/wasm-binary.js";
import { codeOf } from "./debug/line-map.js";
import { usersCode } from "./debug/stacks.js";
import type { confine } from "./module/confine.js";
import { instrument } from "./module/instrument.js";

/** The module to compile, and what leads from its code back to that of `bytes`. With `check`, it is instrumented. */
export function rewritten(
  bytes: Uint8Array,
  sections: readonly ModuleSection[],
  check: boolean,
  fit: (sections: readonly ModuleSection[]) => ReturnType<typeof confine>,
) {
  const original = codeOf(bytes, sections);
  const edited = [...sections];
  const passes = check ? [instrument(edited, usersCode(sections, original))] : [];
  const { confined, moves } = fit(edited);
  const loaded = moduleOf(confined.map(withoutModuleName));
  const [start] = codeOf(loaded, sectionsOf(loaded));
  return { loaded, code: { original, loaded: start, passes: [...passes, moves] } };
}

/** An engine would put it before every function's name in a stack. */
function withoutModuleName(section: ModuleSection): ModuleSection {
  const { id, body } = section;
  const reader = new Reader(body);
  if (id !== SectionId.Custom || reader.name() !== "name") return section;
  const start = reader.at;
  if (reader.byte() !== 0) return section;
  reader.sized();
  return { id, body: join([body.subarray(0, start), body.subarray(reader.at)]) };
}
