// The launcher's own process on this host, which is this one's parent, or further up if a wrapper stands between.

import { readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";

export interface Daemon {
  /** The daemon's command line; empty if it cannot be found. */
  readonly argv: readonly string[];
  /** The ids of the processes from this one's parent up to it. */
  readonly lineage: readonly number[];
  /**
   * Whether another Node, such as npx, is among them. Node's children do not inherit its low descriptors, so some
   * ranks then lack PMI_FD, and none may use it.
   */
  readonly throughNode: boolean;
}

const DAEMONS = /^(hydra_pmi_proxy|slurmstepd|mpirun|mpiexec|orterun|orted|prterun|prted)\b/;
const WATCH_MS = 250;

export function findDaemon(): Daemon {
  const lineage: number[] = [];
  let throughNode = false;
  try {
    for (let pid = process.ppid; pid > 1; pid = parentOf(pid)) {
      lineage.push(pid);
      const argv = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
      if (DAEMONS.test(basename(argv[0]))) return { argv, lineage, throughNode };
      throughNode ||= /^node(js)?$/.test(basename(readlinkSync(`/proc/${pid}/exe`)));
    }
  } catch {
    // There is no /proc, or the process is another user's.
  }
  return { argv: [], lineage: [process.ppid], throughNode: false };
}

/** Kills this process when its launcher dies. Open MPI's mpirun, if it is killed, does not end its processes. */
export function dieWithDaemon(): void {
  const { lineage } = findDaemon();
  // If one of them is gone, the one below it has a new parent. A failure to read /proc proves nothing.
  const intact = (): boolean =>
    lineage.every((pid, k) => pid === (k === 0 ? process.ppid : parentOf(lineage[k - 1]) || pid));
  setInterval(() => intact() || process.kill(process.pid, "SIGKILL"), WATCH_MS).unref();
}

/** A process's group, and whether it has a controlling terminal, if that can be learnt. */
export function terminalOf(pid: number): { group: string; attached: boolean } | undefined {
  try {
    const [, , group, , terminal] = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
    return { group, attached: terminal !== "0" };
  } catch {
    return undefined;
  }
}

/** 0 if that cannot be learnt. */
function parentOf(pid: number): number {
  try {
    return Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  } catch {
    return 0;
  }
}
