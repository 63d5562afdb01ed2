import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { CLI, INDEX, job, linesOf, PLACEMENTS, program, residentMiB, run, start, until } from "./support.js";

describe.each(PLACEMENTS)("output with %s", (placement) => {
  test("lines stay whole, however they are written", async () => {
    const { stdout, stderr } = await run(
      placement,
      `
      for (let k = 0; k < 100; k++) for (const part of [image, "é", k, "\\n"]) process.stdout.write(String(part));
      console.log(String(image).repeat(200_000));
      const bytes = Buffer.from("€\\n");
      for (const byte of bytes) process.stderr.write(Uint8Array.of(byte));
      process.stdout.write("last " + image);`,
    );
    for (const image of [0, 1]) {
      const own = linesOf(stdout).filter((line) => line.startsWith(image) || line === `last ${image}`);
      const numbered = Array.from({ length: 100 }, (_, k) => `${image}é${k}`);
      expect(own).toEqual([...numbered, String(image).repeat(200_000), `last ${image}`]);
    }
    expect([linesOf(stdout).length, stderr]).toEqual([204, "€\n€\n"]);
  });

  test("lines that syncs order come in that order, across both streams", async () => {
    const cwd = program(`for (let k = 0; k < 200; k++) {
      if (k % size === image) (k % 3 ? console.log : console.error)("%d", k);
      world.sync();
    }`);
    const { stdout } = await start(
      "sh",
      ["-c", `"$0" "$1" run --tag ${placement} main.ts 2>&1`, process.execPath, CLI],
      { cwd },
    ).done;
    expect(linesOf(stdout)).toEqual(Array.from({ length: 200 }, (_, k) => `[${k % 2}] ${k}`));
  });

  test("lines arrive while their image computes, and an unfinished one when it is ended", async () => {
    const running = job(
      placement,
      `
      if (image === 1) { process.stderr.write("unfinished"); console.log("one"); console.log("two"); }
      for (;;);`,
    );
    await running.seen(/one\ntwo\n/);
    running.child.kill("SIGTERM");
    expect(await running.done).toEqual({ code: 143, stdout: "one\ntwo\n", stderr: "unfinished\n" });
  });

  test("a reader that goes away ends the job quietly", async () => {
    const running = job(placement, 'for (;;) console.log("y");');
    await running.seen(/y/);
    running.child.stdout.destroy();
    expect(await running.done).toMatchObject({ code: 141, stderr: "" });
  });

  test("image 0 reads the standard input, and the others find none", async () => {
    const { stdout } = await run(
      placement,
      `
      import { createInterface } from "node:readline";
      const lines = [];
      for await (const line of createInterface({ input: process.stdin })) lines.push(line);
      console.log(image, lines.join());`,
      { input: "a\nb\n" },
    );
    expect(linesOf(stdout).sort()).toEqual(["0 a,b", "1 "]);
  });

  test("an error ends the job while image 0 is inside a read of standard input", async () => {
    const { code, stderr } = await run(
      placement,
      `
      import { readFileSync } from "node:fs";
      world.sync();
      if (image === 0) readFileSync(0);
      else setTimeout(() => coarray.errorStop(5), 200);`,
    );
    expect({ code, stderr }).toEqual({ code: 5, stderr: "" });
  });
});

describe("output that is lost after the images have ended fails the job", () => {
  // With several images, an unfinished line is written only at the end.
  const UNFINISHED = 'process.stdout.write("x");';
  const intoFullDisk = (...args) =>
    start("sh", ["-c", '"$0" "$@" > /dev/full', process.execPath, ...args], { cwd: program(UNFINISHED) }).done;

  test("on a full disk", async () => {
    expect(await intoFullDisk(CLI, "run", "-n", 2, "main.ts")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^coarray: cannot write the job's output: ENOSPC.*\n$/),
    });
  });

  test("on a full disk, under launch", async () => {
    const caller = `const job = await (await import("${INDEX}")).launch("main.ts", { images: 2 });
      console.error((await job.done).exitCode);`;
    expect(await intoFullDisk("--input-type=module", "-e", caller)).toMatchObject({ code: 0, stderr: "1\n" });
  });

  test("at a signal, while the reader takes nothing", async () => {
    const running = job("-n 2", 'process.stdout.write("x".repeat(2e6));');
    const { stdout } = running.child;
    stdout.pause();
    await until(() => stdout.readableLength > 0);
    running.child.on("exit", () => stdout.resume()).kill("SIGTERM");
    expect((await running.done).code).toBe(143);
  });
});

test("the command's exit listeners, which remove its temporary files, run though an image is stuck in a read", async () => {
  const listener = `data:text/javascript,process.on("exit", (code) => console.log("exit " + code))`;
  const cwd = program(`import { readFileSync } from "node:fs";
    world.sync();
    if (image === 0) readFileSync(0);
    else setTimeout(() => coarray.errorStop(5), 200);`);
  const { done } = start(process.execPath, ["--import", listener, CLI, "run", "-n", 2, "main.ts"], { cwd });
  expect(await done).toEqual({ code: 5, stdout: "exit 5\n", stderr: "" });
});

test("a write takes an encoding and a callback, as in Node", async () => {
  const body = `const out = process.stdout;
    await new Promise((done) => out.write("61", "hex", done));
    await new Promise((done) => out.setDefaultEncoding("base64").write("Yg==", done));
    try { out.write(5); } catch (error) { out.end(error.code, "utf8"); }`;
  expect(await run("-n 1", body)).toEqual({ code: 0, stdout: "abERR_INVALID_ARG_TYPE", stderr: "" });
});

test("readFileSync(0) waits for slow input", async () => {
  const running = job(
    "-n 2",
    'import fs from "node:fs"; if (image === 0) console.log("?"), console.log(fs.readFileSync(0, "utf8"));',
  );
  await running.seen(/\?/);
  await delay(100);
  running.child.stdin.end("late");
  expect(await running.done).toEqual({ code: 0, stdout: "?\nlate\n", stderr: "" });
});

test("an image that has had its answer ends, though the input stays open", async () => {
  const running = job(
    "-n 1",
    `
    import { createInterface } from "node:readline/promises";
    const reader = createInterface({ input: process.stdin, output: process.stdout });
    console.log("hello", await reader.question("name? "));
    reader.close();`,
  );
  await running.seen(/name\? /);
  running.child.stdin.write("you\n");
  expect(await running.done).toEqual({ code: 0, stdout: "name? hello you\n", stderr: "" });
});

test("a print loop waits for a slow reader, in bounded memory, and loses nothing", async () => {
  const running = job(
    "-n 2",
    'const line = "x".repeat(9999); console.error("go"); world.sync(); for (let k = 0; k < 15_000; k++) console.log(line);',
  );
  running.child.stdout.removeAllListeners("data").pause();
  await running.seen(/go\ngo/);
  const before = residentMiB(running.child.pid);
  await delay(1000);
  expect(residentMiB(running.child.pid) - before).toBeLessThan(60);
  let length = 0;
  running.child.stdout.on("data", (text) => (length += text.length)).resume();
  expect([(await running.done).code, length]).toEqual([0, 3e8]);
});
