// A compiled program under Node.

import { readFileSync, readSync } from "node:fs";
import { loadGuest, type Guest } from "../abi/load.js";
import { runGuest } from "../abi/run.js";
import type { ImageSide } from "../job/image-side.js";
import { workingFolder } from "./guest-files.js";
import type { Program } from "./program.js";
import type { NodeSpec, NodeStart } from "./spec.js";
import { nameFile } from "./stacks.js";

const MOST_INPUT = 2 ** 16;
const RETRY_MS = 5;

export async function prepareGuest({ program, heap }: NodeSpec, images: number): Promise<Program> {
  const guest = await loadGuest(readFileSync(new URL(program)), nameFile(program), heap, images);
  return { guest, shared: guest };
}

export async function runCompiled(host: ImageSide, { spec, image, shared }: NodeStart): Promise<void> {
  runGuest(host, shared as Guest, {
    args: [nameFile(spec.program), ...spec.args],
    env: process.env,
    write: (stream, bytes) => host.output.write(stream, bytes),
    read: spec.input && image === 0 ? readInput : undefined,
    folders: workingFolder(),
  });
}

function readInput(most: number): Uint8Array {
  const buffer = new Uint8Array(Math.min(most, MOST_INPUT));
  for (const never = new Int32Array(new SharedArrayBuffer(4)); ; Atomics.wait(never, 0, 0, RETRY_MS)) {
    try {
      return buffer.subarray(0, readSync(0, buffer));
    } catch (error) {
      // Another process may have made the input non-blocking.
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return new Uint8Array(0);
    }
  }
}
