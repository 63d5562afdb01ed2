// WASI preview 1 for a guest.

import { errorStop, stop } from "../../teams/endings.js";
import { join } from "../../base/wasm-binary.js";
import { clockCalls } from "./clocks.js";
import { descriptorCalls, Descriptors, FileType, Right, type OpenFile } from "./descriptors.js";
import { errnoOf, refuse } from "./errno.js";
import type { CheckedMemory } from "./memory.js";

/** Each is given its i32 parameters as unsigned numbers. It succeeds by returning, and fails by throwing. */
export type WasiCalls = Record<string, (...parameters: never[]) => void>;

/** What a platform gives a compiled program. */
export interface System {
  /** The program's name comes first. */
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string | undefined>>;
  write(stream: "stdout" | "stderr", bytes: Uint8Array): void;
  /** Blocks until it has some of the standard input, and returns how much: 0 at its end. Left out, the input is empty. */
  read?(into: Uint8Array): number;
  /** Pre-opens folders, and makes the calls on files. Left out, the program has no files. */
  files?(table: Descriptors, memory: CheckedMemory): WasiCalls;
  /** Makes every access to these pages a trap, and returns whether it could. */
  protect?(pages: Uint8Array): boolean;
  /** Runs a line in the shell, and returns its status as `waitpid` gives it, or -1. */
  runCommand?(line: string, folder: string, env: Record<string, string>): number;
  /** Whether the engine's own stack has been given the size that the program asks for. */
  readonly sizesCallStack?: boolean;
}

/** What a whole program's ending needs to hear. */
export interface ExitHooks {
  exit(code: number): void;
  setFilesOpen?(open: boolean): void;
}

const PLAIN_EXIT: ExitHooks = { exit: (code) => (code === 0 ? stop() : errorStop(code)) };

export const WASI_FUNCTIONS = `args_get args_sizes_get environ_get environ_sizes_get clock_res_get clock_time_get
  fd_advise fd_allocate fd_close fd_datasync fd_fdstat_get fd_fdstat_set_flags fd_fdstat_set_rights fd_filestat_get
  fd_filestat_set_size fd_filestat_set_times fd_pread fd_prestat_get fd_prestat_dir_name fd_pwrite fd_read fd_readdir
  fd_renumber fd_seek fd_sync fd_tell fd_write path_create_directory path_filestat_get path_filestat_set_times path_link
  path_open path_readlink path_remove_directory path_rename path_symlink path_unlink_file poll_oneoff proc_exit
  proc_raise sched_yield random_get sock_accept sock_recv sock_send sock_shutdown`.split(/\s+/);

/** The most that `getRandomValues` fills at once. */
const RANDOM_BYTES = 2 ** 16;

export function createWasi(memory: CheckedMemory, system: System, hooks = PLAIN_EXIT): WebAssembly.ModuleImports {
  const table = new Descriptors(hooks.setFilesOpen);
  for (const name of ["stdin", "stdout", "stderr"] as const) table.add(standardStream(system, name));
  const env = Object.entries(system.env).map(([name, value = ""]) => `${name}=${value}`);
  const calls: WasiCalls = {
    ...listCalls("args", system.args, memory),
    ...listCalls("environ", env, memory),
    ...clockCalls(memory),
    ...descriptorCalls(table, memory),
    // A C library asks for pre-opened folders until it gets this answer.
    fd_prestat_get: () => refuse("EBADF"),
    ...system.files?.(table, memory),
    random_get(pointer: number, length: number) {
      const into = memory.bytes(pointer, length);
      for (let at = 0; at < length; at += RANDOM_BYTES) {
        into.set(crypto.getRandomValues(new Uint8Array(Math.min(RANDOM_BYTES, length - at))), at);
      }
    },
    sched_yield() {},
    proc_exit: (code: number) => hooks.exit(code | 0),
  };
  return Object.fromEntries(WASI_FUNCTIONS.map((name) => [name, asImport(calls[name] ?? (() => refuse("ENOSYS")))]));
}

function asImport(call: WasiCalls[string]) {
  return (...parameters: (number | bigint)[]): number => {
    try {
      call(...(parameters.map((value) => (typeof value === "number" ? value >>> 0 : value)) as never[]));
      return 0;
    } catch (error) {
      return errnoOf(error);
    }
  };
}

/** It passes for a terminal, so that C flushes each line. */
function standardStream(system: System, name: "stdin" | "stdout" | "stderr"): OpenFile {
  return {
    type: FileType.CharacterDevice,
    rights: name === "stdin" ? Right.Read : Right.Write,
    flags: 0,
    position: null,
    read: ([into]) => system.read?.(into) ?? 0,
    write(buffers) {
      const bytes = join(buffers);
      system.write(name as "stdout" | "stderr", bytes);
      return bytes.length;
    },
    stat: () => ({ 16: FileType.CharacterDevice }),
  };
}

function listCalls(name: string, list: readonly string[], memory: CheckedMemory): WasiCalls {
  const encode = (): Uint8Array[] => list.map((text) => new TextEncoder().encode(`${text}\0`));
  return {
    [`${name}_sizes_get`](count: number, size: number) {
      memory.store(count, 4, [list.length]);
      memory.store(size, 4, [encode().reduce((sum, { length }) => sum + length, 0)]);
    },
    [`${name}_get`](pointers: number, next: number) {
      for (const [k, text] of encode().entries()) {
        memory.store(pointers + 4 * k, 4, [next]);
        memory.bytes(next, text.length).set(text);
        next += text.length;
      }
    },
  };
}
