import { readFileSync } from "node:fs";
import { availableParallelism, cpus, hostname } from "node:os";
import type { Placement } from "../../../transport/memory/placement.js";
import type { CoreBinding, Hello } from "../../job/messages.js";
import { nameImages } from "../../base/phrases.js";

export function ownBinding(): CoreBinding {
  const cores = availableParallelism();
  const confined = cores < cpus().length && process.platform === "linux";
  const list = confined ? /^Cpus_allowed_list:\s*(.+)/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1] : "all";
  return { cores, confined, where: `${hostname()}: ${list}` };
}

/** A warning if some images must take turns on the cores that they are bound to. `remedy` is the launcher's flag. */
export function bindingWarning(hellos: readonly Hello[], placement: Placement, remedy: string): string | undefined {
  const groups = new Map<string, { cores: number; images: number[] }>();
  for (const { binding, process } of hellos) {
    if (!binding?.confined) continue;
    const images = [...(groups.get(binding.where)?.images ?? []), ...placement.imagesOf(process)];
    groups.set(binding.where, { cores: binding.cores, images });
  }
  const [first, ...more] = [...groups.values()].filter(({ cores, images }) => images.length > cores);
  if (first === undefined) return undefined;
  const others = more.length === 0 ? "" : `, and so it is in ${more.length} more place(s)`;
  const cores = first.cores === 1 ? "one core" : `${first.cores} cores`;
  return `coarray: warning: ${nameImages(first.images)} are bound to ${cores}${others}; give the launcher ${remedy}`;
}
