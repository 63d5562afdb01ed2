// How many cores this process can keep busy. Node 20 counts those that it may run on, and ignores a CPU quota.

import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

const GROUPS = "/sys/fs/cgroup";

export function usableCores(): number {
  const quotas = [
    ...foldersOf(GROUPS, /^0::(.*)/m).map((folder) => read(folder, "cpu.max").split(" ")),
    // Version 1 of control groups has a tree for each controller.
    ...foldersOf(join(GROUPS, "cpu"), /[:,]cpu(?:,[^:]*)?:(.*)/).map((folder) =>
      ["cpu.cfs_quota_us", "cpu.cfs_period_us"].map((name) => read(folder, name)),
    ),
  ];
  // No limit is "max" or -1.
  const limits = quotas.map(([time, period]) => Number(time) / Number(period)).filter((cores) => cores > 0);
  return Math.max(1, Math.floor(Math.min(availableParallelism(), ...limits)));
}

/** The folders of this process's control group and those above it. A container may see its own group as `root`. */
function foldersOf(root: string, line: RegExp): string[] {
  const names = line.exec(read("/proc/self", "cgroup"))?.[1].split("/") ?? [];
  return names.map((_, depth) => join(root, ...names.slice(0, depth + 1)));
}

/** Empty where there is no such file. */
function read(folder: string, name: string): string {
  try {
    return readFileSync(join(folder, name), "latin1");
  } catch {
    return "";
  }
}
