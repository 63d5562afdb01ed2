// Elements stay whole on platforms whose own copies may go a byte at a time.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe } from "vitest";
import { CLI, startCommand, startJob } from "../support/cli.js";
import { needs } from "../support/tools.js";
import { describeShared, inFile, PROGRAM } from "./node-suite.js";

const CASES = inFile("whole-elements");
const env = { ...process.env, RACE_MS: "60", DENO_NO_UPDATE_CHECK: "1" };

describe.runIf(process.platform === "linux" && needs("gcc"))("with a memcpy like musl's", () => {
  const source = fileURLToPath(new URL("fixtures/bytewise-libc.c", import.meta.url));
  let folder;
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "coarray-libc-"));
    execFileSync("gcc", ["-O2", "-shared", "-fPIC", "-fno-builtin", source, "-o", join(folder, "copy.so")]);
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  const start = (...job) => startJob(PROGRAM, ...job, { env: { ...env, LD_PRELOAD: join(folder, "copy.so") } });
  describeShared({ images: 2, processes: 1 }, CASES, start);
  // Each image has a Wasm memory to itself.
  describeShared({ images: 2, processes: 1, heap: "2100M" }, CASES, start);
});

describe.runIf(needs("deno"))("on Deno", () => {
  const start = ({ images, heap }, args, onLine) =>
    startCommand(["deno", "run", "-A", CLI, "run", "-n", images, "--heap", heap, PROGRAM, ...args], onLine, { env });
  for (const heap of ["256M", "2100M"]) describeShared({ images: 2, processes: 1, heap }, CASES, start);
});
