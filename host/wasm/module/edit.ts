// Changing a module's code and adding to its lists, so that no index changes.

import { join, leb, Reader, readerOf, SectionId, type ModuleSection } from "../../base/wasm-binary.js";
import { skipInstruction } from "./instructions.js";

/** From offset `to` on, the new code section has what the old one had from offset `from` on. */
export type CodeMove = [to: number, from: number];

/** Gives what is to stand for the instruction at offset `at` of the code section, or nothing to keep it. */
export type InstructionEditor = (instruction: Uint8Array, at: number) => ArrayLike<number>[] | undefined;

/** The order of the sections that are not custom. */
const ORDER = [1, 2, 3, 4, 5, 13, 6, 7, 8, 9, 12, 10, 11];

/** Adds entries to the end of a section's list, and gives the index of the first. */
export function append(sections: ModuleSection[], id: SectionId, entries: readonly ArrayLike<number>[]): number {
  let at = sections.findIndex((section) => section.id === id);
  if (at < 0) {
    at = sections.findLastIndex((section) => ORDER.slice(0, ORDER.indexOf(id)).includes(section.id)) + 1;
    sections.splice(at, 0, { id, body: join([[0]]) });
  }
  const reader = new Reader(sections[at].body);
  const count = reader.number();
  sections[at] = { id, body: join([leb(count + entries.length), reader.bytes.subarray(reader.at), ...entries]) };
  return count;
}

/** The index of each export, among the module's functions, globals or the like. */
export function exportIndices(sections: readonly ModuleSection[]): Map<string, number> {
  const exports = readerOf(sections, SectionId.Export);
  return new Map(exports.list(() => [exports.name(), (exports.byte(), exports.number())] as const));
}

/** Each function that is edited gets one more local for each of the types `locals`. */
export function editCode(
  sections: ModuleSection[],
  editor: InstructionEditor,
  locals: readonly number[] = [],
): CodeMove[] {
  const index = sections.findIndex(({ id }) => id === SectionId.Code);
  if (index < 0) return [];
  const code = sections[index].body;
  const reader = new Reader(code);
  const parts: ArrayLike<number>[] = [];
  const moves: CodeMove[] = [];
  let [to, from] = [0, 0];
  const replace = (start: number, end: number, replacement: ArrayLike<number>[]): void => {
    parts.push(code.subarray(from, start), ...replacement);
    moves.push([(to += start - from + lengthOf(replacement)), (from = end)]);
  };
  reader.list(() => {
    const [head, bytes, first] = [reader.at, reader.number(), reader.at];
    const groups = reader.number();
    const declared = reader.at;
    for (let left = groups; left > 0; left--) {
      reader.number();
      reader.type();
    }
    const edits: Parameters<typeof replace>[] = [];
    const declarations = code.subarray(declared, reader.at);
    while (reader.at < first + bytes) {
      const start = reader.at;
      skipInstruction(reader);
      const replacement = editor(code.subarray(start, reader.at), start);
      if (replacement !== undefined) edits.push([start, reader.at, replacement]);
    }
    if (edits.length > 0 && locals.length > 0) {
      const longer = [leb(groups + locals.length), declarations, locals.flatMap((type) => [1, type])];
      edits.unshift([first, declared + declarations.length, longer]);
    }
    const length = edits.reduce((sum, [start, end, replacement]) => sum + lengthOf(replacement) - (end - start), bytes);
    if (edits.length > 0) replace(head, first, [leb(length)]);
    for (const edit of edits) replace(...edit);
  });
  sections[index] = { id: SectionId.Code, body: join([...parts, code.subarray(from)]) };
  return moves;
}

/** Where an offset of the new code was in the old. */
export function offsetBefore(moves: readonly CodeMove[], offset: number): number {
  const next = moves.findIndex(([to]) => to > offset);
  const [to, from] = moves[next < 0 ? moves.length - 1 : next - 1] ?? [0, 0];
  // A replacement may be longer than its instruction.
  return Math.min(from + offset - to, next < 0 ? Infinity : moves[next][1] - 1);
}

function lengthOf(parts: readonly ArrayLike<number>[]): number {
  return parts.reduce((sum, { length }) => sum + length, 0);
}
