import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { folderWith, INDEX, isAlive, program, start, until } from "./support.js";

const { launch, CoarrayError } = await import(INDEX);
const main = (body) => join(program(body), "main.ts");
const children = () =>
  readdirSync("/proc/self/task").flatMap((task) => {
    try {
      return readFileSync(`/proc/self/task/${task}/children`, "utf8").split(" ").filter(Boolean);
    } catch {
      return [];
    }
  });

describe.each([1, 2])("launch with %i process(es)", (processes) => {
  test("gives the default exports, the arguments and the lines", async () => {
    const lines = [];
    const path = main(`
      if (image === 2) coarray.stop();
      if (image === 1) { console.log("\\uFEFFa\\n\\nb"); process.stderr.write("c"); }
      export default { image, big: 1n, args: process.argv.slice(2), data: new Uint8Array(image * 2e7).fill(1) };
      if (image === 1) coarray.stop();`);
    const onOutput = (...line) => lines.push(line);
    const { done } = await launch(pathToFileURL(path), { images: 3, processes, args: ["-x"], heap: "1M", onOutput });
    const { exitCode, results } = await done;
    expect(exitCode).toBe(0);
    expect(results.map((result) => result && { ...result, data: [result.data.length, result.data.at(-1)] })).toEqual([
      { image: 0, big: 1n, args: ["-x"], data: [0, undefined] },
      { image: 1, big: 1n, args: ["-x"], data: [2e7, 1] },
      undefined,
    ]);
    expect(lines).toEqual([
      [1, "\uFEFFa", "stdout"],
      [1, "", "stdout"],
      [1, "b", "stdout"],
      [1, "c", "stderr"],
    ]);
  });

  test("a warning goes to onOutput once, however many images come to its line", async () => {
    const lines = [];
    const onOutput = (_, ...line) => lines.push(line);
    const job = await launch(main('\nworld.allocate("f64", 1e5).assign(() => Date.now());'), {
      images: 2,
      processes,
      onOutput,
    });
    expect(await job.done).toEqual({ exitCode: 0, results: [undefined, undefined] });
    expect(lines).toEqual([
      [expect.stringMatching(/^warning: assign .*JavaScript loop/), "stderr"],
      [expect.stringMatching(/^ {4}at .*main\.ts:2:28$/), "stderr"],
    ]);
  });

  test("terminate leaves nothing behind", async () => {
    const pids = [];
    const onOutput = (_, line) => pids.push(Number(line));
    const job = await launch(main("console.log(String(process.pid)); if (image) for (;;); world.sync();"), {
      images: 2,
      processes,
      onOutput,
    });
    await until(() => pids.length === 2);
    await Promise.all([job.terminate(), job.terminate()]);
    expect(await job.done).toEqual({ exitCode: 143, results: [undefined, undefined] });
    expect(pids.filter((pid) => pid !== process.pid && isAlive(pid))).toEqual([]);
    await until(() => children().length === 0);
  });

  test("a heap that no memory can hold is OUT_OF_MEMORY", async () => {
    const attempt = launch(main(""), { images: 2, processes, heap: "5G" });
    await expect(attempt).rejects.toMatchObject({
      code: "OUT_OF_MEMORY",
      message: expect.stringContaining("the heap option"),
    });
    await until(() => children().length === 0);
  });
});

test("an error is in the result, and in the output", async () => {
  const lines = [];
  const job = await launch(main('if (image === 1) throw Error("no");'), {
    images: 2,
    onOutput: (...line) => lines.push(line),
  });
  expect(await job.done).toMatchObject({
    exitCode: 1,
    error: expect.stringMatching(/^image 1: Error: no\n.*main\.ts:1:/),
  });
  expect(lines[0]).toEqual([1, "image 1: Error: no", "stderr"]);
});

test("a default export that is not plain data is an error", async () => {
  const job = await launch(main("export default () => 1;"), { images: 1, onOutput() {} });
  expect(await job.done).toMatchObject({
    exitCode: 1,
    error: expect.stringContaining("default export is not plain data"),
  });
});

test("an error in onOutput ends the job, and rejects `done`", async () => {
  const job = await launch(main("console.log(1); for (;;);"), {
    images: 1,
    onOutput() {
      throw new Error("mine");
    },
  });
  await expect(job.done).rejects.toThrow("mine");
});

test.each([
  [{ images: 0 }, /images/],
  [{ images: 1.5 }, /images/],
  [{ images: "2" }, /images/],
  [{ images: 2, processes: 3 }, /too many/],
  [{ processes: NaN }, /processes/],
  [{ heap: "lots" }, /heap/],
  [{ heap: -1 }, /heap/],
  [{ args: [1] }, /args/],
  [{ onOutput: 1 }, /onOutput/],
  [{ image: 2 }, /unknown option "image"/],
  [null, /options/],
])("launch rejects %j", async (options, message) => {
  const error = await launch(main(""), options).catch((error) => error);
  expect(error).toBeInstanceOf(CoarrayError);
  expect(error).toMatchObject({ code: "INVALID_ARGUMENT", message: expect.stringMatching(message) });
});

test.each(["absent.ts", "package.json", "https://localhost/x.js", 5])("launch rejects the program %j", async (path) => {
  await expect(launch(path)).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
});

test("a script that launches jobs, two at once, ends by itself", async () => {
  const script = `import { launch } from ${JSON.stringify(INDEX)};
    const jobs = await Promise.all([1, 2].map((processes) => launch("x.ts", { images: 2, processes })));
    console.log(JSON.stringify(await Promise.all(jobs.map((job) => job.done))));`;
  const cwd = folderWith({ "x.ts": 'console.log("hi"); export default 1 as number;' });
  const { code, stdout } = await start(process.execPath, ["--input-type=module", "-e", script], { cwd }).done;
  expect([code, stdout]).toEqual([
    0,
    `${"hi\n".repeat(4)}${JSON.stringify(Array(2).fill({ exitCode: 0, results: [1, 1] }))}\n`,
  ]);
});
