// WASI preview 1 for a guest: arguments, environment, standard streams, clocks, random bytes and exit.

import { Fd, WASI, wasi } from "@bjorn3/browser_wasi_shim";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { errorStop, stop } from "../teams/endings.js";

/** What a platform gives a compiled program. */
export interface System {
  /** The program's name comes first. */
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string | undefined>>;
  write(stream: "stdout" | "stderr", bytes: Uint8Array): void;
  /** Blocks until it has some of the standard input, and gives no bytes at its end. Left out, the input is empty. */
  read?(most: number): Uint8Array;
  /** Pre-opened folders. Left out, the program has no files. */
  readonly folders?: readonly Fd[];
}

type Call = (...parameters: never[]) => unknown;

const SUBSCRIPTION_BYTES = 48;
/** The shim looks for these at another offset. */
const CLOCK_FLAGS = 40;
const EVENT_BYTES = 32;
/** The most that `getRandomValues` fills at once. */
const RANDOM_BYTES = 2 ** 16;

export const WASI_FUNCTIONS: readonly string[] = Object.keys(new WASI([], [], [], { debug: false }).wasiImport);

/** It passes for a terminal, so that C flushes each line. */
class Stream extends Fd {
  constructor(
    private readonly system: System,
    private readonly name: "stdin" | "stdout" | "stderr",
  ) {
    super();
  }

  override fd_fdstat_get(): { ret: number; fdstat: wasi.Fdstat } {
    const fdstat = new wasi.Fdstat(wasi.FILETYPE_CHARACTER_DEVICE, 0);
    fdstat.fs_rights_base = BigInt(this.name === "stdin" ? wasi.RIGHTS_FD_READ : wasi.RIGHTS_FD_WRITE);
    return { ret: 0, fdstat };
  }

  override fd_filestat_get(): { ret: number; filestat: wasi.Filestat } {
    return { ret: 0, filestat: new wasi.Filestat(0n, wasi.FILETYPE_CHARACTER_DEVICE, 0n) };
  }

  override fd_read(size: number): { ret: number; data: Uint8Array } {
    const data = (this.name === "stdin" && size > 0 && this.system.read?.(size)) || new Uint8Array(0);
    return { ret: this.name === "stdin" ? 0 : wasi.ERRNO_BADF, data };
  }

  override fd_write(data: Uint8Array): { ret: number; nwritten: number } {
    if (this.name === "stdin") return { ret: wasi.ERRNO_BADF, nwritten: 0 };
    this.system.write(this.name, data);
    return { ret: 0, nwritten: data.length };
  }
}

export function createWasi(memory: WasmMemory, system: System): Record<string, Call> {
  const env = Object.entries(system.env).map(([name, value = ""]) => `${name}=${value}`);
  const streams = (["stdin", "stdout", "stderr"] as const).map((name) => new Stream(system, name));
  const shim = new WASI([...system.args], env, [...streams, ...(system.folders ?? [])], { debug: false });
  shim.inst = { exports: { memory: memory.wasm } };
  const calls: Record<string, Call> = { ...shim.wasiImport, ...corrections(memory, system) };
  return Object.fromEntries(
    Object.entries(calls).map(([name, call]) => [
      name,
      (...parameters: (number | bigint)[]) => {
        try {
          return call(...(parameters.map((value) => (typeof value === "number" ? value >>> 0 : value)) as never[]));
        } catch (error) {
          // The shim throws a string for what it lacks.
          if (typeof error === "string") return wasi.ERRNO_NOSYS;
          if (error instanceof RangeError && name !== "proc_exit") return wasi.ERRNO_FAULT;
          throw error;
        }
      },
    ]),
  );
}

/** The shim counts arguments in characters, has coarse clocks, spins to sleep, and falls back on Math.random. */
function corrections({ buffer, bytes }: WasmMemory, system: System): Record<string, Call> {
  const data = new DataView(buffer);
  const never = new Int32Array(new SharedArrayBuffer(4));
  return {
    args_sizes_get(count: number, size: number) {
      data.setUint32(count, system.args.length, true);
      data.setUint32(size, new TextEncoder().encode(system.args.map((arg) => `${arg}\0`).join("")).length, true);
      return 0;
    },
    clock_res_get(_clock: number, into: number) {
      data.setBigUint64(into, 1000n, true);
      return 0;
    },
    clock_time_get(clock: number, _precision: bigint, into: number) {
      data.setBigUint64(into, nanoseconds(clock), true);
      return 0;
    },
    poll_oneoff(subscriptions: number, events: number, count: number, ready: number) {
      if (count === 0) return wasi.ERRNO_INVAL;
      const due = Array.from({ length: count }, (_, k) => {
        const at = subscriptions + k * SUBSCRIPTION_BYTES;
        const { userdata, eventtype, clockid, timeout } = wasi.Subscription.read_bytes(data, at);
        const absolute = data.getUint16(at + CLOCK_FLAGS, true) & wasi.SUBCLOCKFLAGS_SUBSCRIPTION_CLOCK_ABSTIME;
        // A stream counts as always ready.
        const left = eventtype === wasi.EVENTTYPE_CLOCK ? timeout - (absolute ? nanoseconds(clockid) : 0n) : 0n;
        return { event: new wasi.Event(userdata, 0, eventtype), milliseconds: Math.max(0, Number(left) / 1e6) };
      });
      const first = due.reduce((a, b) => (b.milliseconds < a.milliseconds ? b : a));
      Atomics.wait(never, 0, 0, first.milliseconds);
      bytes.fill(0, events, events + EVENT_BYTES);
      first.event.write_bytes(data, events);
      data.setUint32(ready, 1, true);
      return 0;
    },
    random_get(into: number, length: number) {
      for (let at = 0; at < length; at += RANDOM_BYTES) {
        bytes.set(crypto.getRandomValues(new Uint8Array(Math.min(RANDOM_BYTES, length - at))), into + at);
      }
      return 0;
    },
    proc_exit: (code: number) => (code === 0 ? stop() : errorStop(code | 0)),
  };
}

/** Every clock but that of the calendar counts the time since this thread's origin. */
function nanoseconds(clock: number): bigint {
  const origin = clock === wasi.CLOCKID_REALTIME ? BigInt(Math.round(performance.timeOrigin * 1e3)) * 1000n : 0n;
  return origin + BigInt(Math.round(performance.now() * 1e6));
}
