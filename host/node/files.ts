// The files of checkpoints and kernels.

import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import type { FileReader, Files, FileWriter } from "../rma/host.js";

const PARTIAL = /^\.[\da-f]{8}\.partial$/;

export const files: Files = { open, replace };

/** A path or a file URL. */
export function readSource(source: string | URL): Promise<Uint8Array> {
  return fs.promises.readFile(String(source).startsWith("file:") ? new URL(source) : source);
}

function open(path: string): FileReader {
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

/** Writes beside the file, and renames over it once all is on the disk. */
function replace(given: string): FileWriter {
  const earlier = fs.statSync(given, { throwIfNoEntry: false });
  if (earlier?.isFile() === false) throw new Error("it is not a regular file");
  const path = earlier === undefined ? given : fs.realpathSync(given);
  const [folder, name] = [dirname(path), basename(path)];
  // What killed jobs have left. If one still writes, its rename fails.
  for (const other of fs.readdirSync(folder)) {
    if (other.startsWith(name) && PARTIAL.test(other.slice(name.length)))
      fs.rmSync(join(folder, other), { force: true });
  }
  const partial = `${path}.${crypto.randomUUID().slice(0, 8)}.partial`;
  const descriptor = fs.openSync(partial, "wx", earlier?.mode);
  return {
    write: (bytes) => fs.writeFileSync(descriptor, bytes),
    commit() {
      fs.fsyncSync(descriptor);
      fs.renameSync(partial, path);
    },
    close() {
      fs.closeSync(descriptor);
      fs.rmSync(partial, { force: true });
    },
  };
}
