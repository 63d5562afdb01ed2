// What Linux says about a process.

import { readdirSync, readFileSync } from "node:fs";

function statusOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/status`, "utf8");
  } catch {
    return "";
  }
}

export const isAlive = (pid) => /^State:\s+[^ZX\s]/m.test(statusOf(pid));

/** Resident memory in MiB and open descriptors, or undefined for a process that has ended. */
export function usageOf(pid) {
  try {
    const descriptors = readdirSync(`/proc/${pid}/fd`).length;
    return { memory: /^VmRSS:\s+(\d+)/m.exec(statusOf(pid))[1] / 1024, descriptors };
  } catch {
    return undefined;
  }
}

/** Compares the last quarter of the samples with the second. The least of each leaves garbage out of account. */
export function growth(name, samples) {
  const least = (quarter, key) => {
    const part = samples.slice((quarter * samples.length) / 4, ((quarter + 1) * samples.length) / 4);
    return Math.round(Math.min(...part.map((sample) => sample[key])));
  };
  const [memory, descriptors] = ["memory", "descriptors"].map((key) => [least(1, key), least(3, key)]);
  const text = `${name}: ${memory.join(" -> ")} MiB, ${descriptors.join(" -> ")} descriptors`;
  return { text, flat: samples.length >= 4 && memory[1] <= 1.1 * memory[0] + 16 && descriptors[1] <= descriptors[0] };
}
