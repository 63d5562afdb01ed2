// The custom section by which the race checker names the variables of a C or C++ program. It holds JSON.

import { customSections, readerOf, SectionId, type ModuleSection } from "../../base/wasm-binary.js";
import type { SegmentLabel } from "../../rma/observer.js";

export const VARIABLES_SECTION = "coarray.variables";

export interface Variables {
  /** A tool that changes the code and keeps this section makes it false, which this shows. */
  readonly codeBytes: number;
  readonly statics: SegmentLabel[];
  /** By the offset of a function in the code section: what lies in its frame, from the stack pointer on. */
  readonly frames: Record<number, SegmentLabel[]>;
  /** By the "file:line" of an allocation: the pointer that gets the block, and the one element that it points at. */
  readonly blocks: Record<string, SegmentLabel>;
}

export function variablesOf(sections: readonly ModuleSection[]): Variables {
  const codeBytes = readerOf(sections, SectionId.Code).bytes.length;
  const section = customSections(sections).get(VARIABLES_SECTION);
  const variables: Variables | undefined = section && JSON.parse(new TextDecoder().decode(section));
  return variables?.codeBytes === codeBytes ? variables : { codeBytes, statics: [], frames: {}, blocks: {} };
}
