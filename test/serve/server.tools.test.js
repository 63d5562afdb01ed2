// A job inside a real server's process: signals, node:cluster, large data, a failing start, and the command line's tools.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, INDEX, linesOf, PRELUDE, start as startProcess, until } from "../job/support.js";
import { failure, PLACEMENTS, serving, start } from "./support.js";

/** Runs `script`, in which `job` is of two processes whose handlers are `handler`. */
function caller(script, handler, before = "") {
  const cwd = folderWith({
    "main.mjs": `${PRELUDE} await coarray.serve(${handler});`,
    "caller.mjs": `import { launch } from ${JSON.stringify(INDEX)}; ${before}
      const job = await launch("main.mjs", { images: 2, processes: 2 }); ${script}`,
  });
  return startProcess(process.execPath, ["caller.mjs"], { cwd });
}

test.each(["SIGTERM", "SIGHUP", "SIGINT"])(
  "images outlast %s to the whole group, while their server drains",
  async (signal) => {
    const script = `await job.ready;
    process.once("${signal}", async () => console.log(await job.call(2), (await job.close()).exitCode));
    console.log("ready");`;
    const server = caller(script, "(k) => world.sum(k)");
    await server.seen(/ready/);
    process.kill(-server.child.pid, signal);
    expect(await server.done).toEqual({ code: 0, stdout: "ready\n[ 4, 4 ] 0\n", stderr: "" });
  },
);

test("each worker of node:cluster has a job of its own", async () => {
  // The second is forked while the first one's job listens.
  const primary = `import cluster from "node:cluster"; import { once } from "node:events";
    if (cluster.isPrimary) {
      const workers = [];
      for (const k of [0, 1]) console.log((await once((workers[k] = cluster.fork()), "message"))[0]);
      await Promise.all(workers.map((worker) => (worker.send("end"), once(worker, "exit"))));
      process.exit();
    }`;
  const script = `process.once("message", () => job.close().then(() => process.disconnect()));
    process.send(await job.call(cluster.worker.id));`;
  const { code, stdout } = await caller(script, "(k) => world.sum(k)", primary).done;
  expect([code, stdout]).toEqual([0, "[ 2, 2 ]\n[ 4, 4 ]\n"]);
});

test.each(PLACEMENTS)(
  "an input and results beyond the board arrive whole, as they were at the call: %j",
  async (placement) => {
    const job = await serving("(input) => (input[0] += image, input)", placement);
    const input = Buffer.alloc(65 * 2 ** 20 + 1, "a period of 23 bytes...");
    const sent = Buffer.from(input);
    await job.ready;
    const call = job.call(sent);
    sent.fill(0);
    const results = await call;
    const seen = results.map((result) => [result[0] - input[0], input.subarray(1).equals(result.subarray(1))]);
    expect(seen).toEqual([0, 1].map((image) => [image, true]));
    expect(await job.call([1])).toEqual([[1], [2]]);
  },
);

test.each([1, 2])("with %i process(es), stats, trace and cpuProfDir cover a job that restarts", async (processes) => {
  const folder = folderWith();
  const tools = { stats: true, trace: join(folder, "trace.json"), cpuProfDir: join(folder, "new/profiles") };
  // Image 0 is ended from outside after its first put, and has not reported that yet.
  const handler = `(k) => {
    const cells = world.allocate("i32", 1, { name: k ? "after" : "before" });
    cells.on(1 - image).set(0, k);
    const sum = world.sum(k);
    return k || !image ? sum : coarray.failImage();
  }`;
  const job = await serving(handler, { processes, restart: true, ...tools });
  await failure(job.call(0));
  expect([await job.call(1), (await job.close()).exitCode]).toEqual([[2, 2], 0]);
  expect(job.lines.join("\n")).toMatch(/^image +elapsed +communication.*\n +0 .*\n +1 /m);
  const transfers = JSON.parse(readFileSync(tools.trace, "utf8")).traceEvents.filter((event) => event.args?.bytes);
  expect(transfers.map(({ name }) => /\w+\[\d\]/.exec(name)[0]).sort()).toEqual([
    "after[0]",
    "after[1]",
    "before[0]",
    "before[1]",
  ]);
  expect(readdirSync(tools.cpuProfDir)).toEqual(["image-0.cpuprofile", "image-1.cpuprofile"]);
  expect(JSON.parse(readFileSync(join(tools.cpuProfDir, "image-1.cpuprofile"), "utf8")).nodes).not.toEqual([]);
});

test("a trace that cannot be written is refused at once", async () => {
  const error = await failure(serving("() => 0", { trace: join(folderWith(), "absent/trace.json") }));
  expect(error).toMatchObject({ code: "INVALID_ARGUMENT", message: expect.stringMatching(/trace: ENOENT/) });
});

test.each([1, 2])("with %i process(es), inspect makes one image wait for a debugger", async (processes) => {
  // Any free port.
  process.debugPort = 0;
  const job = await serving("() => 0", { inspect: 1, processes });
  await until(() => job.lines.length > 0);
  expect(job.lines).toEqual([expect.stringMatching(/^image 1 waits for a debugger at ws:\/\/127\.0\.0\.1:(?!9229\/)/)]);
});

test("a program that fails at start-up ends after five tries, with its own error", async () => {
  const log = join(folderWith(), "starts");
  const body = `const fs = await import("node:fs");
    fs.appendFileSync(process.argv[2], Date.now() + "\\n");
    throw new Error("no index at try " + (fs.readFileSync(process.argv[2], "utf8").split("\\n").length - 1));`;
  const job = await start(body, { images: 1, restart: true, args: [log] });
  const errors = await Promise.all([job.ready, job.call()].map(failure));
  expect(errors).toMatchObject(
    Array(2).fill({ code: "JOB_ENDED", message: expect.stringMatching(/no index at try 5/) }),
  );
  expect(await job.done).toMatchObject({
    exitCode: 1,
    error: expect.stringMatching(/^image 0: Error: no index at try 5/),
  });
  const starts = linesOf(readFileSync(log, "utf8"));
  expect(starts.length).toBe(5);
  [100, 200, 400, 800].forEach((pause, k) => expect(starts[k + 1] - starts[k]).toBeGreaterThanOrEqual(pause));
});

test("a race fails the job, even if a restart follows", async () => {
  const body = `const a = world.allocate("i32", 1);
    await coarray.serve((race) => (race && a.on(0).put(image), world.sync(), race && image && coarray.failImage()));`;
  const job = await start(body, { check: true, restart: true });
  await failure(job.call(true));
  await job.call(false);
  expect(await job.close()).toMatchObject({ exitCode: 1, error: expect.stringContaining("data race") });
});

test("a handler that its signal interrupts does not hide why the call was aborted", async () => {
  const body = `import { setTimeout } from "node:timers/promises";
    const pair = world.split(image >> 1);
    await coarray.serve((_, { signal }) => (image === 2 ? setTimeout(1e6, 0, { signal }) : image ? pair.sum(1) : pair.sync()));`;
  const job = await start(body, { images: 3 });
  expect((await failure(job.call())).code).toBe("COLLECTIVE_MISMATCH");
});
