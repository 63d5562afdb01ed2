// Sleeping, freeing pages and ending peers, for a thread whose memory other processes have mapped.

import { readdirSync, readFileSync } from "node:fs";
import type { MappedCalls, ProcessId } from "./mapping.js";
import { bindSyscalls, type Syscalls } from "./node-syscalls.js";

/** A thread inside a system call cannot be terminated, so it comes out this often. */
const LONGEST_SLEEP_MS = 100;

/** Fields of /proc/PID/stat, counted from the one after the command's name. */
const enum ProcField {
  Flags = 6,
  Started = 19,
}
const PF_EXITING = 4;

export function identify(pid: number): ProcessId {
  return { pid, started: readStat(`/proc/${pid}`)?.[ProcField.Started] ?? "" };
}

export function linuxCalls(syscalls: Syscalls = bindSyscalls()): MappedCalls {
  return {
    wait(words, index, value, milliseconds) {
      // Here V8 looks for a request to terminate, which a loop of foreign calls would never see.
      if (Atomics.wait(words, index, value, 0) === "not-equal") return false;
      return syscalls.futexWait(words.subarray(index), value, Math.min(milliseconds, LONGEST_SLEEP_MS));
    },
    notify: (words, index) => syscalls.futexWake(words.subarray(index)),
    isDead,
    kill(peer) {
      try {
        if (!isDead(peer)) process.kill(peer.pid, "SIGKILL");
      } catch {
        // It has just ended by itself.
      }
    },
    discard(pages) {
      const resident = new Uint8Array(pages.length / syscalls.pageBytes);
      if (syscalls.residency(pages, resident) && resident.every((page) => page & 1)) return false;
      return syscalls.remove(pages);
    },
    remove: syscalls.remove,
  };
}

/** A process's first thread can be a zombie while the others still run, so each is looked at. */
function isDead({ pid, started }: ProcessId): boolean {
  if (identify(pid).started !== started) return true;
  const exiting = (thread: string): boolean =>
    (Number(readStat(`/proc/${pid}/task/${thread}`)?.[ProcField.Flags] ?? PF_EXITING) & PF_EXITING) !== 0;
  return unlessGone(() => readdirSync(`/proc/${pid}/task`))?.every(exiting) ?? true;
}

function readStat(folder: string): string[] | undefined {
  const text = unlessGone(() => readFileSync(`${folder}/stat`, "latin1"));
  return text?.slice(text.lastIndexOf(")") + 2).split(" ");
}

function unlessGone<V>(read: () => V): V | undefined {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}
