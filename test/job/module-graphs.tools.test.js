// A program means what it means under tsx. MODULE_SEEDS is how many projects of each kind to try.

import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { FAMILIES, moduleGraph } from "./module-graphs.js";
import { CLI, folderWith, start } from "./support.js";

const TSX = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;
const SEEDS = Array.from({ length: Number(process.env.MODULE_SEEDS ?? 3) }, (_, k) => k + 1);
const env = { TSX_DISABLE_CACHE: "1", DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };
const WAYS = {
  "this Node": [process.execPath, CLI, "run"],
  "--check": [process.execPath, CLI, "run", "--check"],
  "the newest Node": [process.env.COARRAY_NEWEST_NODE ?? "$COARRAY_NEWEST_NODE", CLI, "run"],
  Bun: ["bun", CLI, "run"],
  Deno: ["deno", "run", "-A", CLI, "run"],
};
const ways = Object.entries(WAYS).filter(([, [command]]) => needs(command));

describe.each(Object.keys(FAMILIES))("in %s", (family) => {
  test.each(SEEDS)("project %i", async (seed) => {
    const [cwd, forTsx] = moduleGraph(FAMILIES[family], seed).map((files) => folderWith(files));
    const { code, stdout, stderr } = await start(process.execPath, ["--import", TSX, "main.ts"], { cwd: forTsx, env })
      .done;
    expect(code, stderr).toBe(0);
    expect(stdout).toContain("main.ts sees");
    for (const [way, [command, ...args]] of ways) {
      const result = await start(command, [...args, "-n", 1, "main.ts"], { cwd, env }).done;
      expect(result.code, `${way}: ${result.stderr}`).toBe(0);
      expect(result.stdout, way).toBe(stdout);
    }
  });
});
