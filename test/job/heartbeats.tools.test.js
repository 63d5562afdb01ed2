// Process 0 of a cluster coordinates on the thread that sends its heartbeats.

import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { freePort } from "./cluster.js";
import { CLI, program, start } from "./support.js";

const SILENCE = 2;
const STALL_MS = 2500 * SILENCE;

/** Returns what starts a rank: through `sh -c`, or another command that takes a line. */
async function cluster(cwd, flags = "") {
  const place = `--size 2 --address 127.0.0.1:${await freePort()} --peer-timeout ${SILENCE}`;
  const env = { COARRAY_TOKEN: "only for this test" };
  return (rank, [command, ...args] = ["sh", "-c"]) => {
    const line = `exec '${process.execPath}' '${CLI}' run --rank ${rank} ${place} ${flags} main.ts`;
    return start(command, [...args, line], { cwd, env });
  };
}

test.runIf(needs("script"))("a terminal that is not read fails nobody", async () => {
  const rank = await cluster(
    program('console.log("go"); if (image === 0) console.log("x".repeat(4e6)); world.sync();'),
  );
  const [first, second] = [rank(0, ["script", "/dev/null", "-qec"]), rank(1)];
  first.child.stdout.once("data", () => first.child.stdout.pause());
  await first.seen(/./);
  await delay(STALL_MS);
  first.child.stdout.resume();
  expect(await second.done).toEqual({ code: 0, stdout: "", stderr: "" });
  const { code, stdout } = await first.done;
  expect([code, stdout.replace(/[^x]/g, "").length]).toEqual([0, 4e6]);
});

test.runIf(needs("mkfifo"))("a trace file that takes nothing fails nobody", async () => {
  const cwd = program(`const a = world.allocate("i32", 1);
    for (let k = 0; k < 2000; k++) a.on(1 - image).at(0);
    console.log("traced");
    await new Promise((resolve) => setTimeout(resolve, ${STALL_MS}));
    console.log(world.sum(1));`);
  execFileSync("mkfifo", ["trace"], { cwd });
  const idle = openSync(join(cwd, "trace"), constants.O_RDONLY | constants.O_NONBLOCK);
  const rank = await cluster(cwd, "--trace trace");
  const [first, second] = [rank(0), rank(1)];
  await first.seen(/2\n2\n/);
  await start("sh", ["-c", "cat trace > trace.json"], { cwd }).done.finally(() => closeSync(idle));
  expect([(await first.done).code, (await second.done).code]).toEqual([0, 0]);
  expect(JSON.parse(readFileSync(join(cwd, "trace.json"), "utf8")).traceEvents.length).toBeGreaterThan(4000);
});

test("a large record for the race checker fails nobody", async () => {
  const body = 'const a = world.allocate("u8", 6e6); if (image) a.on(0).section([0, 6e6, 2]).put(1); world.sync();';
  const rank = await cluster(program(body), "--check");
  const silent = { code: 0, stdout: "", stderr: "" };
  expect(await Promise.all([rank(0).done, rank(1).done])).toEqual([silent, silent]);
});

test("races are found on another thread", async () => {
  const rank = await cluster(
    program('world.allocate("i32", 1, { name: "u" }).on(0).set(0, image); world.sync();'),
    "--check",
  );
  const [first] = [rank(0), rank(1)];
  expect(await first.done).toMatchObject({ code: 1, stderr: expect.stringMatching(/^data race: element \[0\] of u/) });
});
