import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { CoarrayError } from "../../dist/index.js";
import { run } from "../job/support.js";
import { failure, serving, start } from "./support.js";

describe.each([{}, { images: 3, processes: 2 }])("%j", (placement) => {
  const each = (value) => Array.from({ length: placement.images ?? 2 }, (_, image) => value(image));

  test("calls run in order, one at a time, and close waits for them", async () => {
    const job = await start(
      `let calls = 0, busy = false;
      await coarray.serve(async (input) => {
        if (busy) throw new Error("two at once");
        busy = true;
        if (input % 7 === image) await new Promise((resolve) => setTimeout(resolve, 2));
        busy = false;
        return [calls++, image, world.sum(input)];
      });
      export default calls;`,
      placement,
    );
    const { length } = each(() => 0);
    const calls = Array.from({ length: 50 }, (_, k) => job.call(k));
    const closing = job.close();
    expect(await failure(job.call(0))).toMatchObject({
      code: "INVALID_ARGUMENT",
      message: "call: the job has been closed",
    });
    expect(await Promise.all(calls)).toEqual(calls.map((_, k) => each((image) => [k, image, length * k])));
    expect(await closing).toEqual({ exitCode: 0, results: each(() => 50) });
  });

  test("each call gets its own results, as small and large ones take turns", async () => {
    const job = await serving("({ k, large }) => new Float64Array(large & (1 << image) ? 1000 : 1).fill(k)", placement);
    for (let k = 0; k < 4000; k++) {
      const results = await job.call({ k, large: [7, 0, 0, 1, 7, 6, 0][k % 7] });
      expect(results.map(([first]) => first)).toEqual(each(() => k));
    }
  });

  test("the caller's event loop goes on between calls, however quick", async () => {
    const job = await serving("(k) => k", placement);
    let [turns, immediate] = [0];
    const turn = () => (turns++, (immediate = setImmediate(turn)));
    turn();
    onTestFinished(() => clearImmediate(immediate));
    for (let k = 0; k < 1000; k++) await job.call(k);
    expect(turns).toBeGreaterThan(500);
  });

  test("plain data of any size goes in and out, and each image has its own", async () => {
    const job = await serving("(input) => (input?.own && (input.own[0] += image), input)", placement);
    const buffer = new ArrayBuffer(2 ** 16);
    const inputs = [
      undefined,
      "é".repeat(5000),
      new Map([[1n, new Date(5)]]),
      new Float64Array(2 ** 12).fill(1.5),
      {
        odd: new Uint8Array(70_001).fill(3).subarray(1),
        wide: new BigInt64Array(9000).fill(-1n),
        buffer: new ArrayBuffer(20_000),
      },
      new DataView(new Uint8Array(30_000).fill(9).buffer),
    ];
    for (const input of inputs) expect(await job.call(input)).toEqual(each(() => input));
    for (const [a, b] of await job.call([new Uint8Array(buffer, 8), new Int32Array(buffer)]))
      expect(a.buffer).toBe(b.buffer);
    const own = new Float64Array(2 ** 20).fill(5);
    for (let k = 0; k < 2; k++)
      expect((await job.call({ own })).map(({ own }) => [own[0], own.at(-1)])).toEqual(each((image) => [5 + image, 5]));
    expect(await failure(job.call(() => 0))).toMatchObject({ code: "INVALID_ARGUMENT" });
    expect(await job.call(1)).toEqual(each(() => 1));
  });

  test("a large result is a copy of just its own bytes, wherever it lay", async () => {
    const job = await start(
      `const n = 2 ** 16;
      const kept = [new Float64Array(n), new Float64Array(2 * n).subarray(n), new Float64Array(new SharedArrayBuffer(8 * n))];
      await coarray.serve((k) => kept.map((array) => array.fill(k)));`,
      placement,
    );
    const answers = [await job.call(1), await job.call(2)];
    for (const [k, results] of answers.entries()) {
      const seen = results.flat().map((array) => [array[0], array.at(-1), array.buffer.byteLength]);
      expect(seen).toEqual(each(() => Array(3).fill([k + 1, k + 1, 2 ** 19])).flat());
    }
  });

  test("an error costs one call, and comes with its image, its kind and its stack", async () => {
    const job = await serving(
      `(input) => {
        if (image === 1 && input === "throw") throw Object.assign(new TypeError("no", { cause: new Error("why") }), { code: "E_NO" });
        if (image === 1 && input === "bounds") world.sync(9);
        if (image === 1 && input === "early") return 0;
        if (input === "using") { using a = world.allocate("u8", 1); if (image === 1) throw new Error("inside"); world.sum(1); }
        if (input === "deadlock") world.event().wait();
        world.sync();
        return input === "result" && image === 1 ? world : input;
      }`,
      placement,
    );
    const error = await failure(job.call("throw"));
    expect(error).toMatchObject({
      name: "TypeError",
      message: "image 1: no",
      code: "E_NO",
      image: 1,
      cause: { message: "why" },
    });
    expect(error.stack).toMatch(/^TypeError: image 1: no\n +at .*main\.ts:2:/);
    expect(await failure(job.call("bounds"))).toSatisfy(
      (it) => it instanceof CoarrayError && it.code === "INVALID_IMAGE" && it.image === 1,
    );
    expect((await failure(job.call("early"))).message).toMatch(
      /image 1 calls the end of its handler.*COLLECTIVE_MISMATCH/,
    );
    expect((await failure(job.call("using"))).message).toBe("image 1: inside");
    expect((await failure(job.call("deadlock"))).message).toMatch(/^image 0: deadlock: [^]*wait on event.*main\.ts:6/);
    expect((await failure(job.call("result"))).message).toMatch(/^image 1: the handler's result: .* is not plain data/);
    expect([await job.call("fine"), job.lines]).toEqual([each(() => "fine"), []]);
  });

  test("if the job ends, every pending call rejects with the cause", async () => {
    const job = await serving('() => { if (image === 1) coarray.errorStop("out of tea"); world.sync(); }', placement);
    const errors = [...(await Promise.all([job.call(), job.call()].map(failure))), await failure(job.call())];
    for (const error of errors)
      expect(error).toMatchObject({ code: "JOB_ENDED", message: expect.stringMatching(/out of tea/) });
  });

  test("env is added to the images' environment, and signal ends the job", async () => {
    const controller = new AbortController();
    const options = { ...placement, env: { TEA: "green" }, signal: controller.signal };
    const job = await serving("() => [process.env.TEA, process.env.PATH]", options);
    expect([await job.call(), process.env.TEA]).toEqual([each(() => ["green", process.env.PATH]), undefined]);
    controller.abort();
    expect((await job.done).exitCode).toBe(143);
  });
});

test("a view of a SharedArrayBuffer reaches the images as it is", async () => {
  const job = await serving("({ data }) => { data[image] = image + 1; return data; }");
  const data = new Int32Array(new SharedArrayBuffer(64), 8, 2);
  const results = await job.call({ data });
  expect([...data]).toEqual([1, 2]);
  expect(results.map(({ buffer }) => buffer instanceof ArrayBuffer)).toEqual([true, true]);
});

test("a signal aborts a call that waits its turn, or that runs, and no other", async () => {
  const job =
    await start(`const event = world.event(), a = world.allocate("i32", 1), channel = world.channel(), other = world.channel();
    await coarray.serve((input) => {
      if (input === "wait") {
        a.local[0]++; channel.send(image, "dropped"); console.log("waiting");
        if (image === 0) event.post(0);
        while (image === 0) other.tryReceive();
        event.wait();
      }
      return [a.local[0], event.count, channel.tryReceive()?.value];
    });`);
  const [running, queued] = [new AbortController(), new AbortController()];
  const calls = [
    job.call("wait", { signal: running.signal }),
    ...Array.from({ length: 20 }, () => job.call("wait", { signal: queued.signal })),
  ];
  const last = job.call();
  queued.abort(new Error("too late"));
  for (const error of await Promise.all(calls.slice(1).map(failure)))
    expect(error).toMatchObject({ code: "ABORTED", cause: queued.signal.reason });
  await expect.poll(() => job.lines.length, { timeout: 30_000 }).toBe(2);
  running.abort();
  expect((await failure(calls[0])).code).toBe("ABORTED");
  expect(await last).toEqual([
    [1, 0, undefined],
    [1, 0, undefined],
  ]);
  expect((await failure(job.call(1, { signal: queued.signal }))).code).toBe("ABORTED");
  for (const options of [{ timeout: 1 }, { signal: 1 }, null])
    expect((await failure(job.call(1, options))).code).toBe("INVALID_ARGUMENT");
});

test("an idle job is no deadlock, and its timers run, also while calls keep coming", async () => {
  const job = await start(`let ticks = 0;
    const timer = setInterval(() => ticks++, 20);
    await coarray.serve((stop) => (stop && clearInterval(timer), ticks));`);
  const [before] = await job.call();
  while ((await job.call())[0] < before + 3);
  const ticks = await job.call(true);
  await delay(1200);
  expect(await job.call()).toEqual(ticks);
  await job[Symbol.asyncDispose]();
  expect(await job.done).toMatchObject({ exitCode: 0 });
});

test.each([
  ["never serves", "", /has stopped|job has ended/],
  [
    "serves on one image alone",
    "if (image === 0) await coarray.serve(() => 0); else world.sum(1);",
    /COLLECTIVE_MISMATCH/,
  ],
  ["stops in a handler", "await coarray.serve(() => image && coarray.stop());", /image 1 has stopped/],
])("a call to a program that %s rejects", async (_, body, message) => {
  const job = await start(body);
  expect((await failure(job.call())).message).toMatch(message);
  await job.close();
});

test("serve needs a caller, and launch checks env and signal", async () => {
  expect((await run("-n 2", "await coarray.serve(() => 0);")).stderr).toMatch(/serve: nobody can call this job/);
  for (const options of [{ env: { A: 1 } }, { env: "A=1" }, { signal: {} }]) {
    expect((await failure(start("", options))).code).toBe("INVALID_ARGUMENT");
  }
  expect((await (await start("for (;;);", { signal: AbortSignal.abort() })).done).exitCode).toBe(143);
});
