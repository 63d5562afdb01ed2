// A compiled program under Node.

import { spawnSync } from "node:child_process";
import { readSync } from "node:fs";
import { constants, hostname } from "node:os";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { accessBase64, mpiBase64 } from "../../build/guest-access.js";
import { linuxCalls } from "../../transport/shm/node-mapped-calls.js";
import { bindSyscalls } from "../../transport/shm/node-syscalls.js";
import type { MappedAccess } from "../abi/direct-access.js";
import { loadGuest, type Guest } from "../abi/load.js";
import { runGuest } from "../abi/run.js";
import { mpiFrontEnd } from "../mpi/index.js";
import type { System } from "../wasm/wasi/index.js";
import { sleep } from "../wasm/wasi/sleep.js";
import type { ImageSide } from "../job/image-side.js";
import type { Program } from "../job/process.js";
import { fileCalls } from "./guest-files.js";
import { readPinned } from "./pinned.js";
import { RUNTIME } from "./runtime.js";
import type { NodeSpec, NodeStart } from "./spec.js";
import { nameFile } from "./stacks.js";

const RETRY_MS = 5;
/** V8 checks its flags after each change, so each of these comes before the ones that it needs. */
const TIERING = [
  ...(parseInt(process.versions.v8) >= 14 ? ["wasm-deopt"] : []),
  ...["wasm-lazy-compilation", "wasm-dynamic-tiering", "wasm-tier-up", "liftoff"],
];

/** What the images of a process share. `access` is assembly/guest.ts, and `mpi` assembly/guest-mpi.ts. */
interface CompiledGuest extends Guest {
  readonly access: WebAssembly.Module | undefined;
  readonly mpi: WebAssembly.Module | undefined;
}

let compiling = 0;

export async function prepareGuest({ program, heap, observe, pinned }: NodeSpec, images: number): Promise<Program> {
  const bytes = readPinned(fileURLToPath(program), pinned);
  const direct = process.platform === "linux" && RUNTIME === "Node";
  const compile = (base64: string) => (direct ? WebAssembly.compile(Buffer.from(base64, "base64")) : undefined);
  return fullyOptimized(async () => {
    const loading = loadGuest(bytes, nameFile(program), heap, images, observe?.check, direct);
    const [guest, access] = await Promise.all([loading, compile(accessBase64)]);
    const mpi = mpiFrontEnd(guest.module) && (await compile(mpiBase64));
    const memory = { ...guest, share: access && directAccess(access)?.share };
    return { guest: memory, shared: { ...guest, access, mpi } satisfies CompiledGuest };
  });
}

/**
 * V8 starts each function in baseline code, and optimises it for its next call. A time loop in `main` has none, and
 * would run four times slower. The flags go back afterwards, or each worker would compile Node's own modules anew.
 */
async function fullyOptimized<V>(compile: () => Promise<V>): Promise<V> {
  if (compiling++ === 0) for (const flag of TIERING) setFlagsFromString(`--no-${flag}`);
  // From Node 24 on, a compilation does not keep the process alive.
  const alive = setInterval(() => undefined, 1000);
  try {
    return await compile();
  } finally {
    clearInterval(alive);
    if (--compiling === 0) for (const flag of TIERING.toReversed()) setFlagsFromString(`--${flag}`);
  }
}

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

function directAccess(module: WebAssembly.Module): MappedAccess | undefined {
  try {
    const syscalls = bindSyscalls();
    return { module, share: syscalls.share, alias: syscalls.alias, discard: linuxCalls(syscalls).discard };
  } catch {
    // The optional addon is missing.
    return undefined;
  }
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
      // Another process may have made the input non-blocking.
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return 0;
    }
  }
}
