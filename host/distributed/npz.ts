// NumPy's archives: zip files whose entries are .npy files.

import type { UnzipFileInfo } from "fflate";
import { CoarrayError } from "../base/errors.js";
import { show, showBytes } from "../base/phrases.js";
import type { FileReader } from "../rma/host.js";

/** Deflate expands no data further. */
const GREATEST_RATIO = 1032;
/** A record of the archive's directory starts with this signature, and has its entry's checksum at this offset. */
const [RECORD, CHECKSUM] = [0x02014b50, 16];

/** The bundler runs a required module at its first use. fflate's tables would otherwise slow the start of every image. */
// eslint-disable-next-line @typescript-eslint/no-require-imports
const library = () => require("./zip.js") as typeof import("./zip.js");

export function readerOf(bytes: Uint8Array): FileReader {
  return {
    size: bytes.length,
    read: (into, position) => into.set(bytes.subarray(position, position + into.length)),
    close() {},
  };
}

/** The .npy file that `file` is, or that it holds as `entry`. An entry of more than `room` bytes is not unpacked. */
export function openEntry(file: FileReader, entry: string | undefined, room: number): FileReader {
  const start = new Uint8Array(Math.min(2, file.size));
  file.read(start, 0);
  if (String.fromCharCode(...start) !== "PK") {
    if (entry !== undefined) throw new Error(`it is not a .npz archive, so it has no entry ${show(entry)}`);
    return file;
  }
  const archive = new Uint8Array(file.size);
  file.read(archive, 0);
  const entries: UnzipFileInfo[] = [];
  unzip(archive, (found) => (entries.push(found), false));
  const { name, size, originalSize } = choose(entries, entry);
  if (size > archive.length || originalSize > size * GREATEST_RATIO) {
    throw new Error(`it is damaged: it cannot hold the ${showBytes(originalSize)} that it promises for ${name}`);
  }
  if (originalSize > room) {
    throw new CoarrayError(
      "OUT_OF_MEMORY",
      `${name} takes ${showBytes(originalSize)}, and all the heaps ${showBytes(room)}`,
    );
  }
  const bytes = unzip(archive, (found) => found.name === name)[name];
  if (!listsChecksum(archive, bytes)) throw new Error(`it is damaged: ${name} does not have its checksum`);
  return readerOf(bytes);
}

function unzip(archive: Uint8Array, filter: (entry: UnzipFileInfo) => boolean) {
  try {
    return library().unzipSync(archive, { filter });
  } catch (cause) {
    throw new Error(`it is a truncated or damaged archive: ${(cause as Error).message}`, { cause });
  }
}

function choose(entries: readonly UnzipFileInfo[], entry: string | undefined): UnzipFileInfo {
  const arrays = entries.filter(({ name }) => name.endsWith(".npy"));
  const fitting = arrays.filter(({ name }) => entry === undefined || name === `${entry}.npy` || name === entry);
  if (fitting.length === 1) return fitting[0];
  const names = `it holds the arrays ${show(arrays.map(({ name }) => name.slice(0, -".npy".length)))}`;
  if (entry !== undefined) throw new Error(`${names}, and not one named ${show(entry)}`);
  throw new Error(arrays.length === 0 ? "it is an archive with no array" : `${names}: name one as team.load's entry`);
}

/** fflate computes checksums only when it writes, and does not give those that it reads. */
function listsChecksum(archive: Uint8Array, bytes: Uint8Array): boolean {
  const summer = new (library().ZipPassThrough)("");
  summer.ondata = () => {};
  summer.push(bytes, true);
  const view = new DataView(archive.buffer);
  for (let at = archive.length - CHECKSUM - 4; at >= 0; at--) {
    if (view.getInt32(at, true) === RECORD && view.getInt32(at + CHECKSUM, true) === (summer.crc | 0)) return true;
  }
  return false;
}
