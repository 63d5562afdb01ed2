// An image of a compiled program under Node.

import { spawnSync } from "node:child_process";
import { readSync } from "node:fs";
import { constants, hostname } from "node:os";
import { bindSyscalls } from "../../transport/shm/node-syscalls.js";
import { runGuest } from "../abi/run.js";
import { mpiFrontEnd } from "../mpi/index.js";
import type { System } from "../wasm/wasi/index.js";
import { sleep } from "../wasm/wasi/sleep.js";
import type { ImageSide } from "../job/image-side.js";
import { fileCalls } from "./guest-files.js";
import { directAccess, type CompiledGuest } from "./prepare-guest.js";
import { RUNTIME } from "./runtime.js";
import type { NodeStart } from "./spec.js";
import { nameFile } from "./stacks.js";

const RETRY_MS = 5;

export async function runCompiled(host: ImageSide, { spec, image, shared }: NodeStart): Promise<void> {
  const { access, mpi, ...guest } = shared as CompiledGuest;
  const system: System = {
    args: [nameFile(spec.program), ...spec.args],
    env: { ...process.env, COARRAY_HOSTNAME: hostname() },
    write: (stream, bytes) => host.output.write(stream, bytes),
    read: spec.input && image === 0 ? readInput : undefined,
    files: fileCalls,
    protect,
    sizesCallStack: RUNTIME === "Node",
    runCommand(line, cwd, env) {
      const stdio = [spec.input && image === 0 ? "inherit" : "ignore", "pipe", "pipe"] as const;
      const result = spawnSync(line, { shell: true, cwd, env, stdio: [...stdio], maxBuffer: Infinity });
      if (result.error) return -1;
      for (const stream of ["stdout", "stderr"] as const) host.output.write(stream, result[stream]);
      return result.signal === null ? result.status! << 8 : constants.signals[result.signal];
    },
  };
  runGuest(host, guest, system, mpiFrontEnd(guest.module, mpi), access && directAccess(access));
}

/** V8 turns a fault in Wasm code into a trap on these processors, unless it has been told not to. */
function protect(pages: Uint8Array): boolean {
  const options = `${process.execArgv} ${process.env.NODE_OPTIONS}`;
  if (RUNTIME !== "Node" || !["x64", "arm64"].includes(process.arch) || /wasm.trap.handler/.test(options)) return false;
  try {
    return bindSyscalls().protect(pages);
  } catch {
    // This is not Linux, or the optional addon is missing.
    return false;
  }
}

function readInput(into: Uint8Array): number {
  for (; ; sleep(RETRY_MS)) {
    try {
      return readSync(0, into);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // This is how a pipe ends on Windows.
      if (code === "EOF") return 0;
      // Another process may have made the input non-blocking.
      if (code !== "EAGAIN") throw error;
    }
  }
}
