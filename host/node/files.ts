// The files of checkpoints and kernels.

import * as fs from "node:fs";
import { createRequire } from "node:module";
import { hostname } from "node:os";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { FileReader, Files, FileWriter } from "../rma/host.js";

/** What follows a file's name in that of its unfinished copy: the writer's host and process, and a random number. */
const PARTIAL = /^(?:\.([\da-f]{8})-(\d+))?\.[\da-f]{8}\.partial$/;
/** This many characters of the file's name leave room for the rest within 255 bytes. */
const LONGEST_STEM = 50;
/** No writer is still at work on a copy that has not changed for this many milliseconds. */
const ABANDONED = 24 * 3600 * 1000;

export const files: Files = { open, replace };

/** What an image has in the place of `fetch`. It takes a path or a file URL. */
export function fetchFile(source: string | URL): Promise<Uint8Array> {
  return fs.promises.readFile(pathOf(String(source)));
}

function pathOf(given: string): string {
  return given.startsWith("file:") ? fileURLToPath(given) : given;
}

function open(given: string): FileReader {
  const path = pathOf(given);
  // Opening a pipe would wait for ever.
  if (!fs.statSync(path).isFile()) throw new Error("it is not a regular file");
  const descriptor = fs.openSync(path, "r");
  return {
    size: fs.fstatSync(descriptor).size,
    read(into, position) {
      for (let done = 0; done < into.length;) {
        const count = fs.readSync(descriptor, into, done, into.length - done, position + done);
        if (count === 0) throw new Error("it has shrunk while it was read");
        done += count;
      }
    },
    close: () => fs.closeSync(descriptor),
  };
}

/** Writes beside the file, and renames over it once all is on the disk. Links, mode and owner end as `open` leaves them. */
function replace(given: string): FileWriter {
  const earlier = fs.statSync(pathOf(given), { throwIfNoEntry: false });
  if (earlier?.isFile() === false) throw new Error("it is not a regular file");
  const path = followLinks(pathOf(given));
  if (earlier !== undefined) fs.accessSync(path, fs.constants.W_OK);
  const [folder, stem] = [dirname(path), [...basename(path)].slice(0, LONGEST_STEM).join("")];
  removeAbandoned(folder, stem);
  const partial = join(folder, `${stem}.${hostTag()}-${process.pid}.${crypto.randomUUID().slice(0, 8)}.partial`);
  const descriptor = fs.openSync(partial, "wx", earlier?.mode);
  return {
    write: (bytes) => fs.writeFileSync(descriptor, bytes),
    commit() {
      const renames = earlier === undefined || (earlier.nlink === 1 && takeOver(descriptor, earlier));
      fs.fsyncSync(descriptor);
      if (renames) fs.renameSync(partial, path);
      else overwrite(path, partial);
      syncFolder(folder);
    },
    close() {
      fs.closeSync(descriptor);
      fs.rmSync(partial, { force: true });
    },
  };
}

/** The file that `open` would write, which need not exist yet. The links do not go in a circle. */
function followLinks(given: string): string {
  if (given.endsWith(sep) || given === "") throw new Error("it is not the name of a file");
  const folder = fs.realpathSync.native(dirname(given));
  const path = join(folder, basename(given));
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  const next = fs.readlinkSync(path);
  return followLinks(isAbsolute(next) ? next : folder + sep + next);
}

/** Gives a new file the owner and the mode of an earlier one. Returns false where that is not allowed. */
function takeOver(descriptor: number, { uid, gid, mode }: fs.Stats): boolean {
  return succeeds(["EPERM", "EINVAL", "ENOTSUP"], () => {
    fs.fchownSync(descriptor, uid, gid);
    fs.fchmodSync(descriptor, mode);
  });
}

/** For a file that a rename would cut off from its other names, or from its owner. */
function overwrite(path: string, partial: string): void {
  const [from, to] = [open(partial), fs.openSync(path, "w")];
  try {
    const room = new Uint8Array(2 ** 22);
    for (let at = 0; at < from.size; at += room.length) {
      const piece = room.subarray(0, from.size - at);
      from.read(piece, at);
      fs.writeFileSync(to, piece);
    }
    fs.fsyncSync(to);
  } finally {
    from.close();
    fs.closeSync(to);
  }
}

/** A rename is on the disk only once its folder is. Windows and some file systems cannot sync a folder. */
function syncFolder(folder: string): void {
  succeeds(["EACCES", "EINVAL", "EISDIR", "ENOTSUP", "EPERM"], () => {
    const descriptor = fs.openSync(folder, "r");
    try {
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

/** Removes the unfinished copies of killed jobs. Only on this host can a writer be seen to have ended. */
function removeAbandoned(folder: string, stem: string): void {
  succeeds(["EACCES", "EPERM"], () => {
    for (const name of fs.readdirSync(folder)) {
      const match = name.startsWith(stem) ? PARTIAL.exec(name.slice(stem.length)) : null;
      if (match === null) continue;
      const path = join(folder, name);
      const ended =
        match[1] === hostTag() && !succeeds(["ESRCH"], () => succeeds(["EPERM"], () => process.kill(+match[2], 0)));
      const changed = fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (ended || changed < Date.now() - ABANDONED) fs.rmSync(path, { force: true });
    }
  });
}

/** Equal for processes that see each other's ids. Containers can share a host's name, and not its ids. */
function hostTag(): string {
  const namespace = fs.statSync("/proc/self/ns/pid", { throwIfNoEntry: false })?.ino;
  // Loaded here, since every image would otherwise pay for it as it starts.
  const { createHash }: typeof import("node:crypto") = createRequire(import.meta.url)("node:crypto");
  return createHash("sha256").update(`${hostname()} ${namespace}`).digest("hex").slice(0, 8);
}

/** False if `act` fails with one of these codes. */
function succeeds(codes: readonly string[], act: () => void): boolean {
  try {
    act();
    return true;
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code!)) return false;
    throw error;
  }
}
