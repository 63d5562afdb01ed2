// A page as the caller of a job that restarts, and a tab as a process that is lost.

import { expect, onTestFinished, test } from "vitest";
import { CHROMIUM, ISOLATION, openBrowser, serveFolder } from "../browser/harness.js";
import { launchFolder } from "../browser/launch-page.js";
import { job as startJob } from "../job/support.js";
import { needs } from "../support/tools.js";

const PROGRAM = `import * as api from "coarray";
  const world = await api.init();
  let [calls, reason] = [0];
  await api.serve(async (input, call) => {
    calls++;
    if (input === "fail" && world.image === 1) api.failImage();
    if (input === "never") await new Promise(() => {});
    if (input === "stuck" || input === "listen") {
      const aborted = new Promise((resolve) => call.signal.addEventListener("abort", resolve));
      world.sync();
      if (world.image === 1) console.log(input);
      while (input === "stuck");
      await aborted;
      reason = [call.aborted, call.signal.reason.code];
    }
    return { calls, reason, first: input?.[0] };
  });`;

async function inPage() {
  const { launch } = globalThis.coarray;
  const lines = [];
  const codeOf = (promise) =>
    promise.then(
      () => "fulfilled",
      ({ code }) => code,
    );
  let controller;
  const onOutput = (image, line) =>
    /^(stuck|listen)$/.test(line) ? controller.abort() : lines.push(`${image}: ${line}`);
  const abort = (job, input) => codeOf(job.call(input, { signal: (controller = new AbortController()).signal }));
  const seen = { lines, tools: await codeOf(launch("serve.js", { stats: true })) };

  const job = await launch("serve.js", { images: 2, restart: true, abortTimeout: 5000, maxQueue: 2, onOutput });
  await job.ready;
  const input = new Float64Array(1e5);
  const calls = [1, 2, 3].map(
    (k) => (
      (input[0] = k),
      job.call(input).then(
        ([{ first }]) => first,
        ({ code }) => code,
      )
    ),
  );
  seen.queue = [job.pending, ...(await Promise.all(calls)), job.pending];
  seen.never = await codeOf(job.call("never"));
  seen.listen = [await abort(job, "listen"), (await job.call())[1]];
  const { ready } = job;
  seen.fail = [
    await codeOf(job.call("fail")),
    job.ready === ready,
    await codeOf(job.ready),
    (await job.call())[0].calls,
  ];
  seen.stuck = [await abort(job, "stuck"), (await job.call())[0].calls];
  seen.closed = [(await job.close()).exitCode, await codeOf(job.ready)];

  const once = await launch("serve.js", { images: 2, onOutput() {} });
  seen.once = [await codeOf(once.call("fail")), await once.done];
  return seen;
}

test.runIf(needs(CHROMIUM))("restart, ready, maxQueue and a handler's signal", { timeout: 300_000 }, async () => {
  const folder = launchFolder();
  folder.write("serve.js", PROGRAM);
  const [browser, server] = await Promise.all([openBrowser(), serveFolder(folder.path, ISOLATION)]);
  onTestFinished(() => browser.close().then(() => (server.close(), folder.remove())));
  const page = await browser.newPage();
  await page.goto(server.url);
  const { lines, ...seen } = await page.evaluate(inPage);
  expect(seen).toMatchObject({
    tools: "INVALID_ARGUMENT",
    queue: [2, 1, 2, "QUEUE_FULL", 0],
    never: "DEADLOCK",
    listen: ["ABORTED", { calls: 5, reason: [true, "ABORTED"] }],
    fail: ["FAILED_IMAGE", false, "fulfilled", 1],
    stuck: ["ABORTED", 1],
    closed: [0, "JOB_ENDED"],
    once: ["FAILED_IMAGE", { exitCode: 1, error: expect.stringMatching(/image 1 failed: it called failImage/) }],
  });
  expect(lines[0]).toBe("1: image 1 failed: it called failImage()");
});

test.runIf(needs(CHROMIUM))("a tab that is closed unnoticed fails its job", { timeout: 300_000 }, async () => {
  const running = startJob("-n 2 --tabs 1", 'if (image === 1) console.log("up"), setInterval(() => {}, 1000);');
  const browser = await openBrowser();
  onTestFinished(() => browser.close());
  const tab = await browser.newPage();
  await tab.goto((await running.seen(/http:\S+/))[0]);
  await running.seen(/^up/m);
  await tab.close();
  const stderr = expect.stringMatching(/no surviving image noticed.*\n +image 1 failed: process 1 was a tab/);
  expect(await running.done).toMatchObject({ code: 1, stderr });
});
