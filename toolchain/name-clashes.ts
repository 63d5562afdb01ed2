// On a host the C library is shared, so a program may have a global of its own named `stat` or `access`. Here the
// library's member comes into the link for the sake of its other functions, and the two names clash. The program keeps
// its name, and the link takes copies of the libraries in which the symbol has another.

import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { customSections, leb, readerOf, SectionId, sectionsOf } from "../host/base/wasm-binary.js";
import { membersOf, writeMembers } from "./archive.js";
import { ALLOCATOR } from "./flags.js";

const CLASH = /(?:symbol type mismatch|duplicate symbol): (\w+)\n>>> defined.*? in (.*)\n>>> defined.*? in (.*)/g;

/** The names that, by the linker's `errors`, the program and one of `libraries` both define. */
export function clashesIn(errors: string, libraries: readonly string[]): string[] {
  const isLibrary = (place: string): boolean => libraries.some((path) => place.startsWith(path));
  return (
    [...errors.matchAll(CLASH)]
      .filter(([, , one, other]) => isLibrary(one) !== isLibrary(other))
      .map(([, name]) => name)
      // A block must go back to the allocator that gave it.
      .filter((name) => !ALLOCATOR.includes(name))
  );
}

/** A copy in `work` of an object or an archive, in which each of `names` begins with `$`. */
export function withNamesHidden(path: string, names: Iterable<string>, work: string): string {
  const copy = join(mkdtempSync(join(work, "library-")), basename(path));
  if (path.endsWith(".o")) writeFileSync(copy, hide(readFileSync(path), names));
  else
    writeMembers(
      copy,
      [...membersOf(path)].map(({ name, bytes }) => ({ name, bytes: hide(bytes, names) })),
    );
  return copy;
}

/** An object names its symbols, each after its length, among its imports and in the section "linking". */
function hide(object: Buffer, names: Iterable<string>): Buffer {
  if (object[0] !== 0) return object;
  const sections = sectionsOf(object);
  for (const part of [readerOf(sections, SectionId.Import).bytes, customSections(sections).get("linking")!]) {
    const bytes = Buffer.from(part.buffer, part.byteOffset, part.length);
    for (const name of names) {
      const sized = Buffer.from([...leb(name.length), ...Buffer.from(name)]);
      for (let at; (at = bytes.indexOf(sized)) >= 0;) bytes.write("$", at + sized.length - name.length);
    }
  }
  return object;
}
