// Loads and compiles a compiled program under Node, once for all the images of a process.

import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { accessBase64, mpiBase64 } from "../../build/guest-access.js";
import { linuxCalls } from "../../transport/shm/node-mapped-calls.js";
import { bindSyscalls } from "../../transport/shm/node-syscalls.js";
import type { MappedAccess } from "../abi/direct-access.js";
import { loadGuest, type Guest } from "../abi/load.js";
import type { Program } from "../job/process.js";
import { usesMpi } from "../wasm/naming.js";
import { readPinned } from "./pinned.js";
import { RUNTIME } from "./runtime.js";
import type { NodeSpec } from "./spec.js";
import { nameFile } from "./stacks.js";

/** V8 checks its flags after each change, so each of these comes before the ones that it needs. */
const TIERING = [
  ...(parseInt(process.versions.v8) >= 14 ? ["wasm-deopt"] : []),
  ...["wasm-lazy-compilation", "wasm-dynamic-tiering", "wasm-tier-up", "liftoff"],
];

/** What the images of a process share. `access` is assembly/guest.ts, and `mpi` assembly/guest-mpi.ts. */
export interface CompiledGuest extends Guest {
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
    const mpi = usesMpi(guest.module) ? await compile(mpiBase64) : undefined;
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

export function directAccess(module: WebAssembly.Module): MappedAccess | undefined {
  try {
    const syscalls = bindSyscalls();
    return { module, share: syscalls.share, alias: syscalls.alias, discard: linuxCalls(syscalls).discard };
  } catch {
    // The optional addon is missing.
    return undefined;
  }
}
