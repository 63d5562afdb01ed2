// A compiled program under Node.

import { readFileSync, readSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { loadGuest, type Guest } from "../abi/load.js";
import { runGuest } from "../abi/run.js";
import type { ImageSide } from "../job/image-side.js";
import { workingFolder } from "./guest-files.js";
import type { Program } from "./program.js";
import type { NodeSpec, NodeStart } from "./spec.js";
import { nameFile } from "./stacks.js";

const MOST_INPUT = 2 ** 16;
const RETRY_MS = 5;
const TIERING = ["liftoff", "wasm-dynamic-tiering", "wasm-lazy-compilation"];

let compiling = 0;

export async function prepareGuest({ program, heap }: NodeSpec, images: number): Promise<Program> {
  const bytes = readFileSync(new URL(program));
  const guest = await fullyOptimized(() => loadGuest(bytes, nameFile(program), heap, images));
  return { guest, shared: guest };
}

/**
 * V8 starts each function in baseline code, and optimises it for its next call. A time loop in `main` has none, and
 * would run four times slower. The flags go back afterwards, or each worker would compile Node's own modules anew.
 */
async function fullyOptimized<V>(compile: () => Promise<V>): Promise<V> {
  if (compiling++ === 0) for (const flag of TIERING) setFlagsFromString(`--no-${flag}`);
  try {
    return await compile();
  } finally {
    if (--compiling === 0) for (const flag of TIERING) setFlagsFromString(`--${flag}`);
  }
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
