import { expect, test } from "vitest";
import { isAlive } from "../job/support.js";
import { failure, start } from "./support.js";

const PROGRAM = `let calls = 0;
  await coarray.serve(async (input) => {
    calls++;
    if (image === 1 && input === "kill") process.kill(process.pid, "SIGKILL");
    if (image === 1 && input === "fail") coarray.failImage();
    if (image === 1 && input === "stop") coarray.stop();
    if (image === 1 && input === "crash") await new Promise(() => setTimeout(() => { throw new Error("out of tea"); }));
    if (input === "stuck") for (;;);
    return [world.sum(calls), coarray.takeInput(), process.pid];
  });`;

test.each([
  [1, "fail", "FAILED_IMAGE", /image 1 has failed: it called failImage/],
  [1, "crash", "FAILED_IMAGE", /image 1: Error: out of tea/],
  [2, "kill", "FAILED_IMAGE", /image 1 has failed: process 1 was killed by SIGKILL/],
])("with %i process(es), all images start afresh after a %s", async (processes, mishap, code, message) => {
  const job = await start(PROGRAM, { processes, restart: true });
  const first = job.ready;
  const pids = (await job.call()).map((result) => result[2]);
  const [doomed, waiting] = [failure(job.call(mishap)), job.call()];
  expect(await doomed).toMatchObject({ code, image: 1, message: expect.stringMatching(message) });
  expect([job.ready === first, job.pending]).toEqual([false, 1]);
  job.send("sent meanwhile");
  const closing = job.close();
  await job.ready;
  expect((await waiting).map((result) => result.slice(0, 2))).toEqual(Array(2).fill([2, "sent meanwhile"]));
  expect(await closing).toEqual({ exitCode: 0, results: [undefined, undefined] });
  expect(job.lines.join("\n")).toMatch(message);
  expect(pids.filter((pid) => pid !== process.pid && isAlive(pid))).toEqual([]);
});

test.each([true, false])("a handler that outlasts abortTimeout ends its images: restart is %s", async (restart) => {
  const job = await start(PROGRAM, { restart, abortTimeout: 20 });
  await job.ready;
  const controller = new AbortController();
  const [stuck, next] = [failure(job.call("stuck", { signal: controller.signal })), job.call()];
  controller.abort();
  expect((await stuck).code).toBe("ABORTED");
  if (restart) expect((await next)[0][0]).toBe(2);
  else expect([(await failure(next)).code, (await job.done).exitCode]).toEqual(["JOB_ENDED", 1]);
  expect(job.lines[0]).toMatch(/had not returned after 20 ms/);
});

test.each([
  ["fail", "FAILED_IMAGE", /image 1 failed: it called failImage/],
  ["stop", "STOPPED_IMAGE", /serve: image 1 has stopped/],
])("without restart, a job that an image leaves by %s ends with that cause", async (mishap, code, error) => {
  const job = await start(`setInterval(() => {}, 1000); ${PROGRAM}`);
  const errors = await Promise.all([job.call(mishap), job.call()].map(failure));
  expect([...errors, await failure(job.ready)].map((error) => error.code)).toEqual([code, code, "JOB_ENDED"]);
  expect(await job.done).toMatchObject({ exitCode: 1, error: expect.stringMatching(error) });
});

test("terminate ends a job in the middle of a restart", async () => {
  const job = await start(PROGRAM, { restart: true });
  const [doomed, waiting] = [job.call("stop"), job.call()].map(failure);
  expect((await doomed).code).toBe("STOPPED_IMAGE");
  await job.terminate();
  expect([(await waiting).code, (await job.done).exitCode]).toEqual(["JOB_ENDED", 143]);
});

test.each([
  { restart: 1 },
  { abortTimeout: -1 },
  { abortTimeout: 2 ** 31 },
  { maxQueue: "3" },
  { maxQueue: NaN },
  { stats: "yes" },
  { trace: true },
  { cpuProfDir: "" },
  { inspect: 2 },
])("launch refuses %o", async (options) => {
  const message = expect.stringContaining(Object.keys(options)[0]);
  expect(await failure(start("", options))).toMatchObject({ code: "INVALID_ARGUMENT", message });
});
