// The flags of Node that bear on how an image loads modules.

import { parseArgs } from "node:util";
import { RUNTIME } from "./runtime.js";

const SWITCHES = /^--(no-)?(preserve-symlinks|addons|(experimental-)?require-module|experimental-detect-module)$/;

/** By major version, the minor and patch from which `registerHooks` is fit for CommonJS. tsx draws the same line. */
const SOUND_HOOKS: Record<number, number[]> = { 22: [22, 3], 24: [11, 1], 25: [1, 0] };
const [major, minor, patch] = process.versions.node.split(".").map(Number);
const [firstMinor, firstPatch] = SOUND_HOOKS[major] ?? [major > 25 ? 0 : Infinity, 0];

export const NEEDS_INTERNALS = RUNTIME === "Node" && (minor - firstMinor || patch - firstPatch) < 0;

/** For an image's thread. */
export function loaderFlags(): string[] {
  return [
    "--experimental-import-meta-resolve",
    ...(NEEDS_INTERNALS ? ["--expose-internals"] : []),
    ...resolutionFlags(),
  ];
}

/** Those of this process's flags that decide which file an import means. NODE_OPTIONS is inherited anyway. */
export function resolutionFlags(): string[] {
  const conditions = conditionsIn(process.execArgv).map((name) => `--conditions=${name}`);
  return [...conditions, ...process.execArgv.filter((flag) => SWITCHES.test(flag))];
}

export function userConditions(): string[] {
  return conditionsIn([...(process.env.NODE_OPTIONS ?? "").replaceAll('"', "").split(" "), ...process.execArgv]);
}

function conditionsIn(args: string[]): string[] {
  const options = { conditions: { type: "string", short: "C", multiple: true } } as const;
  return (parseArgs({ args, options, strict: false }).values.conditions ?? []).map(String);
}
