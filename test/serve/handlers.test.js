// What a call's caller sees at once, whatever the handlers do; and what a handler sees of its call.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, until } from "../job/support.js";
import { failure, PLACEMENTS, start } from "./support.js";

// In "hold", image 1 computes until a file appears: a call that rejects before then has not waited for its handlers.
const PROGRAM = `import { existsSync } from "node:fs";
  import { setTimeout as delay } from "node:timers/promises";
  const seen = [], channel = world.channel();
  await coarray.serve(async (input, call) => {
    if (typeof input !== "string") return input;
    if (input === "seen") return seen.splice(0);
    if (input === "input") return coarray.takeInput();
    if (input === "never") return image && call.signal && new Promise(() => {});
    if (input === "receive") return image ? (await channel.receiveAsync()).value : delay(30).then(() => channel.send(1, "late"));
    const [how, fault] = input.split(" ");
    if (image === 0) {
      channel.receive();
      if (fault) throw new Error("planned");
      return console.log(input);
    }
    channel.send(0, "begun");
    if (how === "hold") while (!existsSync(process.argv[2]));
    if (how === "loop") while (!call.aborted);
    if (how === "timer") await delay(1e6, 0, { signal: call.signal }).catch(() => {});
    if (how === "listen" && !call.signal.aborted) await new Promise((resolve) => call.signal.addEventListener("abort", resolve));
    seen.push([call.aborted, call.signal.reason?.code]);
  });`;

async function abortWhenBegun(job, input) {
  const controller = new AbortController();
  const call = failure(job.call(input, { signal: controller.signal }));
  await until(() => job.lines.pop() === input);
  controller.abort("enough");
  expect([job.pending, await call]).toMatchObject([0, { code: "ABORTED", cause: "enough" }]);
}

// One job for all, since it takes longer to start than they do.
test.each(PLACEMENTS)("a caller and its handlers: %j", async (placement) => {
  const file = join(folderWith(), "release");
  const job = await start(PROGRAM, { ...placement, args: [file], maxQueue: 3 });
  const both = (value) => [value, value];

  // The input is what it was at the call: before the images serve, when they are idle, and behind another call.
  for (const length of [3, 3, 10_000]) {
    const input = { array: new Float64Array(length), buffer: new ArrayBuffer(20_000), list: [0] };
    const mark = (k) => (input.array[length - 1] = new Uint8Array(input.buffer)[0] = input.list[0] = k);
    const calls = [1, 2].map((k) => (mark(k), job.call(input)));
    mark(9);
    const marks = (await Promise.all(calls))
      .flat()
      .map((it) => [it.array.at(-1), new Uint8Array(it.buffer)[0], ...it.list]);
    expect(marks).toEqual([1, 1, 2, 2].map((k) => [k, k, k]));
  }

  // Only what views cover travels.
  const whole = new Uint8Array(2 ** 24).fill(7);
  for (const [a, b] of await job.call([whole.subarray(8, 16), whole.subarray(-8)])) {
    expect([a.buffer.byteLength, ...a, ...b]).toEqual([16, ...Array(16).fill(7)]);
  }

  // A call does not overtake `send`.
  for (let k = 0; k < 50; k++) expect((job.send(k), await job.call("input"))).toEqual(both(k));

  // An abort or an error rejects while a handler still runs. Later calls wait, as far as there is room.
  for (const fail of [
    () => abortWhenBegun(job, "hold"),
    () => expect(job.call("hold throw")).rejects.toThrow("planned"),
  ]) {
    await fail();
    const calls = [1, 2, 3].map((k) => job.call(k));
    expect([await failure(job.call(4)), job.pending]).toMatchObject([{ code: "QUEUE_FULL" }, 3]);
    writeFileSync(file, "");
    expect([await Promise.all(calls), job.pending]).toEqual([[1, 2, 3].map(both), 0]);
    rmSync(file);
  }
  await job.call("seen");

  // A handler learns of the abort in a loop, through a timer's signal, and when it waits for nothing else.
  for (const how of ["loop", "timer", "listen"]) await abortWhenBegun(job, how);
  for (const how of ["loop", "timer"])
    expect((await failure(job.call(`${how} throw`))).message).toBe("image 0: planned");
  await job.call("return");
  expect(await job.call("seen")).toEqual([[], [...Array(5).fill([true, "ABORTED"]), [false, undefined]]]);

  // A promise that nothing can settle costs its call; one that waits for a message is no such promise.
  for (const options of [{}, { signal: new AbortController().signal }]) {
    const error = await failure(job.call("never", options));
    expect(error).toMatchObject({
      code: "DEADLOCK",
      image: 1,
      message: expect.stringMatching(/handler's promise never settled/),
    });
  }
  expect(await job.call("receive")).toEqual([undefined, "late"]);

  if (placement.processes) {
    for (const input of [new Uint8Array(2 ** 30), new ArrayBuffer(2 ** 30)]) {
      expect(await failure(job.call(input))).toMatchObject({
        code: "INVALID_ARGUMENT",
        message: expect.stringMatching(/at most 512 MiB/),
      });
    }
  }
  expect((await job.close()).exitCode).toBe(0);
  expect((await failure(job.ready)).code).toBe("JOB_ENDED");
});
