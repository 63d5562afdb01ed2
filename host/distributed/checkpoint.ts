// `save` and `load`. Only image 0 of the team opens the file, since the hosts may share none.

import { sameNumbers } from "../../transport/copy/conform.js";
import type { TypeCode } from "../../transport/memory/types.js";
import { checkOptions } from "../base/arguments.js";
import { fail, hasCode, reentrant } from "../base/call.js";
import { bytesOf, product, TYPE_NAMES } from "../base/elements.js";
import { CoarrayError } from "../base/errors.js";
import { show, showBytes } from "../base/phrases.js";
import type { FileReader, Files, FileWriter } from "../rma/host.js";
import { self } from "../rma/image.js";
import type { Group } from "../teams/group.js";
import { CheckpointStream } from "./checkpoint-stream.js";
import { ElementReader } from "./convert.js";
import { noteToJson } from "./note.js";
import { encodeHeader, encodeNote, LONGEST_NOTE, readContents, type NpyContents } from "./npy.js";
import { openEntry, readerOf } from "./npz.js";
import { checkElementType, LAYOUT_OPTIONS, Storage } from "./storage.js";
import type { LoadOptions } from "./types.js";

export function save(storage: Storage, given: unknown, note: unknown): void {
  const { type, shape } = storage.decomposition;
  const path = pathOf(given) ?? fail("INVALID_ARGUMENT", `the path must be a string or a URL, not ${show(given)}`);
  const stream = new CheckpointStream(storage.block.group, `write ${path}`);
  let file: FileWriter | undefined;
  try {
    let trailer: Uint8Array;
    stream.begin(`save of ${nameOf(storage)}, with the file ${path}`, () => {
      // An error that left `reentrant` would count as this image's whole call.
      const json = reentrant(() => attempt(() => noteToJson(note)));
      trailer = encodeNote(json());
      if (trailer.length > LONGEST_NOTE) throw new Error(`the note takes more than ${showBytes(LONGEST_NOTE)}`);
      file = files().replace(path);
      file.write(encodeHeader(type, shape));
    });
    stream.move(storage, false, true, (piece) => file!.write(piece));
    stream.end(() => (file!.write(trailer), file!.commit()));
  } finally {
    stream.close();
    file?.close();
  }
}

/** Gives the file's note. */
export function load(storage: Storage, source: unknown): unknown {
  const { type, shape } = storage.decomposition;
  const check = (found: NpyContents, elements: ElementReader): void => {
    if (!sameNumbers(found.shape, shape) && !sameNumbers(withAnAxis(found.shape), shape)) {
      throw new CoarrayError("SHAPE_MISMATCH", `it has shape ${show(found.shape)}, and the array ${show(shape)}`);
    }
    // An error must leave the array as it was.
    if (elements.mayRefuse) elements.check(product(shape));
  };
  const note = read(storage.block.group, `load of ${nameOf(storage)}`, source, undefined, type, () => storage, check);
  return note === undefined ? undefined : JSON.parse(note);
}

/** Collective. A new array with the shape and the elements of a file. */
export function loadNew(group: Group, source: unknown, type: unknown, options?: LoadOptions): Storage {
  const { unit } = checkElementType(type);
  const { entry, ...layout } = checkOptions(options, [...LAYOUT_OPTIONS, "entry"]);
  if (entry !== undefined && typeof entry !== "string") {
    fail("INVALID_ARGUMENT", `the entry must be a string, not ${show(entry)}`);
  }
  const call = `load of ${entry === undefined ? "" : `the entry ${entry} as `}${TYPE_NAMES[unit]}`;
  let storage: Storage | undefined;
  try {
    read(
      group,
      call,
      source,
      entry,
      unit,
      (shape) => (storage = Storage.allocate(group, type, withAnAxis(shape), layout)),
    );
  } catch (error) {
    // Every image has this error. After any other, the array goes as its team does.
    if (hasCode(error, "INVALID_ARGUMENT")) storage?.free();
    throw error;
  }
  return storage!;
}

/** Fills the array that `arrayFor` gives, after `check` has passed on image 0, and gives the file's note. */
function read(
  group: Group,
  call: string,
  source: unknown,
  entry: string | undefined,
  type: TypeCode,
  arrayFor: (shape: readonly number[]) => Storage,
  check?: (found: NpyContents, elements: ElementReader) => void,
): string | undefined {
  const path = pathOf(source);
  // Only image 0 need have the bytes.
  if (path === null && !ArrayBuffer.isView(source) && (group.index === 0 || (source ?? null) !== null)) {
    fail("INVALID_ARGUMENT", `the source must be a path, a URL or a Uint8Array, not ${show(source)}`);
  }
  const stream = new CheckpointStream(group, `read ${path ?? "the bytes"}`);
  let file: FileReader | undefined;
  let elements: ElementReader;
  try {
    const { shape, columnMajor, note } = stream.begin(
      `${call}, with ${path === null ? "bytes" : `the file ${path}`}`,
      () => {
        file = path === null ? readerOf(bytesOf(source as Uint8Array)) : files().open(path);
        const array = openEntry(file, entry, group.size * self.heap.bytes);
        const found = readContents(array);
        elements = new ElementReader(array, found, type);
        check?.(found, elements);
        return found;
      },
    );
    stream.move(arrayFor(shape), columnMajor, false, (piece) => elements.read(piece));
    stream.end();
    return note;
  } finally {
    stream.close();
    file?.close();
  }
}

/** Runs `action` now, and gives a function that returns or throws as it did. */
function attempt<V>(action: () => V): () => V {
  try {
    const value = action();
    return () => value;
  } catch (error) {
    return () => {
      throw error;
    };
  }
}

function pathOf(given: unknown): string | null {
  return typeof given === "string" || given instanceof URL ? String(given) : null;
}

function files(): Files {
  if (self.host.files === undefined) throw new Error("image 0 runs in a page, which has no files");
  return self.host.files;
}

function nameOf({ block }: Storage): string {
  return `the ${block.kind} at offset ${block.offset}`;
}

function withAnAxis(shape: readonly number[]): readonly number[] {
  return shape.length === 0 ? [1] : shape;
}
