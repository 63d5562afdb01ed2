// Bun and Deno run this code too, through their own versions of Node's modules.

import type { JobPlan } from "../job/messages.js";
import { invalid } from "../job/options.js";
import type { NodeSpec } from "./spec.js";

export const RUNTIME = "bun" in process.versions ? "Bun" : "deno" in process.versions ? "Deno" : "Node";

/** Refuses what only Node can do. */
export function checkRuntime({ spec, starts }: JobPlan<NodeSpec>): void {
  const wanted = {
    "a job of several processes": starts.length > 2,
    "--cpu-prof": spec.profiles !== undefined,
    "--inspect": spec.inspect !== undefined,
  };
  const what = Object.entries(wanted).find(([, asked]) => asked)?.[0];
  if (RUNTIME !== "Node" && what !== undefined) throw invalid(`${what} needs Node, and this is ${RUNTIME}`);
}
