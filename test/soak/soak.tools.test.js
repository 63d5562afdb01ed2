import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { growth } from "./processes.js";

const SOAK = fileURLToPath(new URL("soak.js", import.meta.url));

const soak = (COARRAY_TRANSPORT, ...flags) =>
  new Promise((resolve) => {
    execFile(
      process.execPath,
      [SOAK, ...flags],
      { env: { ...process.env, COARRAY_TRANSPORT } },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });

describe.runIf(process.platform === "linux")("a short soak", { timeout: 240_000 }, () => {
  test.each(["shared", "websocket"])("over %s finds no wrong value, hang, orphan or leak", async (transport) => {
    const { code, stdout, stderr } = await soak(
      transport,
      "--seed",
      "2",
      "--programs",
      "40",
      "--faults",
      "8",
      "--launches",
      "20",
    );
    expect(stdout + stderr).toMatch(/^40 programs, 8 faults, 20 launches in \d+ s: 0 failed$/m);
    expect(code).toBe(0);
  });
});

test("growth is told from garbage", () => {
  const samples = (memory, descriptors) =>
    Array.from({ length: 40 }, (_, k) => ({ memory: memory(k), descriptors: descriptors(k) }));
  expect(
    growth(
      "sawtooth",
      samples(
        (k) => 100 + 50 * (k % 7),
        (k) => 20 + (k % 2),
      ),
    ).flat,
  ).toBe(true);
  expect(
    growth(
      "memory",
      samples(
        (k) => 100 + 3 * k,
        () => 20,
      ),
    ).flat,
  ).toBe(false);
  expect(
    growth(
      "descriptors",
      samples(
        () => 100,
        (k) => 20 + (k >> 3),
      ),
    ).flat,
  ).toBe(false);
});
