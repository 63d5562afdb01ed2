// NumPy's file format, versions 1 to 3, and the note that follows the data.

import { SIZE, TypeCode } from "../../transport/memory/types.js";
import { roundUp } from "../../transport/shm/process-memory.js";
import { product } from "../base/elements.js";
import { join } from "../base/wasm-binary.js";
import type { FileReader } from "../rma/host.js";

/** NumPy's float16, which no array holds. */
export const HALF = "f16";
export type NpyType = TypeCode | typeof HALF;

export function sizeOf(type: NpyType): number {
  return type === HALF ? 2 : SIZE[type];
}

/** What a file holds. */
export interface NpyContents {
  readonly type: NpyType;
  readonly shape: readonly number[];
  readonly columnMajor: boolean;
  readonly bigEndian: boolean;
  /** Where the data starts. */
  readonly offset: number;
  /** The JSON text that follows the data. */
  readonly note: string | undefined;
}

const MAGIC = "\x93NUMPY";
/** By type code. */
const DESCRIPTORS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"];
const ALIGNMENT = 64;
export const LONGEST_NOTE = 2 ** 24;

/** Of version 1.0, for little-endian elements in row-major order. */
export function encodeHeader(type: TypeCode, shape: readonly number[]): Uint8Array {
  const descriptor = (SIZE[type] === 1 ? "|" : "<") + DESCRIPTORS[type];
  const tuple = `(${shape.join(", ")}${shape.length === 1 ? "," : ""})`;
  const dictionary = `{'descr': '${descriptor}', 'fortran_order': False, 'shape': ${tuple}, }`;
  const length = roundUp(MAGIC.length + 4 + dictionary.length + 1, ALIGNMENT) - MAGIC.length - 4;
  const text = `${MAGIC}${String.fromCharCode(1, 0, length & 255, length >> 8)}${dictionary.padEnd(length - 1)}\n`;
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}

/** No beginning of a note is a note, so that a truncated file shows. For that a number needs a mark of its end. */
export function encodeNote(json: string | undefined): Uint8Array {
  return json === undefined ? new Uint8Array(0) : join([new TextEncoder().encode(json), isNumber(json) ? [10] : []]);
}

/** Reads all but the data, and throws an error that says what is wrong with the file. */
export function readContents(file: FileReader): NpyContents {
  const read = (at: number, bytes: number, what: string): Uint8Array => {
    if (at + bytes > file.size) throw new Error(`it is truncated: it ends after ${file.size} bytes, in ${what}`);
    const into = new Uint8Array(bytes);
    file.read(into, at);
    return into;
  };
  const hasMagic = (at: number): boolean =>
    MAGIC.startsWith(String.fromCharCode(...read(at, Math.min(MAGIC.length, file.size - at), "")));
  if (!hasMagic(0)) throw new Error("it is not a .npy file or a .npz archive");
  const [major, minor] = read(MAGIC.length, 2, "its header");
  if (major < 1 || major > 3) throw new Error(`it has version ${major}.${minor} of the format, and 1 to 3 are known`);
  const start = major === 1 ? 10 : 12;
  const length = read(8, start - 8, "its header").reduceRight((sum, byte) => sum * 256 + byte, 0);
  if (length > LONGEST_NOTE) throw new Error("its header is damaged");
  const header = parseHeader(new TextDecoder().decode(read(start, length, "its header")));

  const offset = start + length;
  const end = offset + product(header.shape) * sizeOf(header.type);
  if (end > file.size) throw new Error(`it is truncated: it has ${file.size} bytes, and its data ends at ${end}`);
  // NumPy can write further arrays to one file.
  if (end === file.size || hasMagic(end)) return { ...header, offset, note: undefined };
  const note = file.size - end > LONGEST_NOTE ? "" : new TextDecoder().decode(read(end, file.size - end, "its note"));
  if (!isWhole(note)) throw new Error("what follows its data is no whole note: it is truncated or damaged");
  return { ...header, offset, note };
}

/** The header is a Python dictionary. */
function parseHeader(text: string): Omit<NpyContents, "offset" | "note"> {
  const entry = (key: string, value: string): string => {
    const match = new RegExp(`['"]${key}['"]\\s*:\\s*(?:${value})`).exec(text);
    if (match === null) throw new Error(`its header has no valid '${key}'`);
    return match[1];
  };
  const descriptor = entry("descr", `['"]([^'"]*)['"]|\\[`);
  const name = descriptor?.replace(/^[<>|=]/, "");
  const type = name === "b1" ? TypeCode.U8 : name === "f2" ? HALF : DESCRIPTORS.indexOf(name);
  if (type === -1) {
    const held = descriptor === undefined ? "records" : `elements of type '${descriptor}'`;
    throw new Error(`it holds ${held}, and not booleans, integers, or real or complex floats of up to 64 bits`);
  }
  return {
    type,
    // Python 2 wrote an L after each.
    shape: Array.from(entry("shape", "\\(([\\dL,\\s]*)\\)").match(/\d+/g) ?? [], Number),
    columnMajor: entry("fortran_order", "(True|False)") === "True",
    bigEndian: descriptor[0] === ">",
  };
}

function isWhole(json: string): boolean {
  try {
    JSON.parse(json);
    return !isNumber(json) || json.endsWith("\n");
  } catch {
    return false;
  }
}

function isNumber(json: string): boolean {
  return /^[-\d]/.test(json);
}
