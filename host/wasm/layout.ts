// What `coarray cc` and `coarray fc` say about the memory of a program that they link, and the script that they put
// before one that is to be executed.

import { customSections, type ModuleSection } from "../base/wasm-binary.js";

export const LAYOUT_SECTION = "coarray.layout";
/** The globals that a module with a layout exports. The second is the address of a function pointer. */
export const STACK_POINTER = "__stack_pointer";
export const FLUSH = "coarray_flush_files";

/** All sizes are in bytes. */
export interface ProgramLayout {
  readonly version: 1;
  /** Nothing lies below this address, so an access there is through a null pointer. */
  readonly guard: number;
  /** The stack lies directly above the guard. */
  readonly stack: number;
  /** The size of the program's part, in the place of the maximum that the module declares. */
  readonly memory: number;
  /** The heap that the program gets where the user names no size. */
  readonly heap: number;
}

export function layoutOf(sections: readonly ModuleSection[]): ProgramLayout | undefined {
  const section = customSections(sections).get(LAYOUT_SECTION);
  const layout = section && JSON.parse(new TextDecoder().decode(section));
  if (layout === undefined || layout.version === 1) return layout;
  throw new RangeError(`its section ${LAYOUT_SECTION} is of version ${layout.version}: install a newer coarray`);
}

/** How an executable starts. Its module begins at the first zero byte. */
export const LAUNCHER_START = "#!/bin/sh\n# A WebAssembly module for coarray follows this script.\n";

export function hasLauncher(file: Uint8Array): boolean {
  return new TextDecoder().decode(file.subarray(0, LAUNCHER_START.length)) === LAUNCHER_START;
}

export function withoutLauncher<Bytes extends Uint8Array>(file: Bytes): Bytes {
  return hasLauncher(file) ? (file.subarray(file.indexOf(0)) as Bytes) : file;
}
