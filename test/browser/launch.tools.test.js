// `launch` from a plain page, on a server that only adds the two headers.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { needs } from "../support/tools.js";
import { describeErrors } from "./errors.js";
import { CHROMIUM, ISOLATION, openBrowser, ROOT, serveFolder } from "./harness.js";
import { describeConformance, launchFolder } from "./launch-page.js";

const START = 'import * as api from "coarray"; const world = await api.init();\n';

describe.runIf(needs(CHROMIUM))("launch in a page", { timeout: 300_000 }, () => {
  let browser, folder, server, page;
  beforeAll(async () => {
    folder = launchFolder();
    [browser, server] = await Promise.all([openBrowser(), serveFolder(folder.path, ISOLATION)]);
    page = await browser.newPage();
    await page.goto(server.url);
  });
  afterAll(async () => {
    await browser.close();
    server.close();
    folder.remove();
  });

  let programs = 0;
  const program = (source, extension = "js") => (
    folder.write(`p${++programs}.${extension}`, source),
    `p${programs}.${extension}`
  );
  const run = (url, options) => page.evaluate((given) => globalThis.run(...given), [url, options]);
  const refusal = (url, options) =>
    page.evaluate(
      (given) => globalThis.run(...given).catch(({ code, message }) => `${code}: ${message}`),
      [url, options],
    );

  test("loads a kernel beside the program, reads a distributed array as one part, and has no files", async () => {
    folder.write("kernel.wasm", readFileSync(join(ROOT, "test/distributed/fixtures/first-kernel.wasm")));
    const url = program(`${START}const u = world.distribute("f64", [3, 2], { halo: 1, name: "u" });
      const { axpy } = await api.loadKernel("kernel.wasm");
      u.generate((i, j) => 10 * i + j);
      axpy(u.part, u.local, 1, u.local.length);
      try { u.save("u.npy"); } catch (error) { console.log(error.message); }`);
    const seen = await page.evaluate(async (url) => {
      const lines = [];
      const job = await globalThis.coarray.launch(url, { images: 2, onOutput: (_, line) => lines.push(line) });
      await job.done;
      const { parts, ...rest } = await job.read("u");
      return { ...rest, lines, parts: parts.map((part) => [...part]) };
    }, url);
    expect(seen).toMatchObject({ type: "f64", shape: [3, 2], parts: [[0, 2, 20, 22, 40, 42]] });
    expect(seen.lines).toEqual(Array(2).fill(expect.stringContaining("runs in a page, which has no files")));
  });

  test("serves calls, of which an error or an abort costs one", async () => {
    const url = program(`${START}const event = world.event();
      await api.serve(async (input) => {
        if (input === "throw" && world.image === 1) throw new RangeError("no");
        if (typeof input === "string") while (event.count === 0);
        await new Promise((resolve) => setTimeout(resolve));
        input.shared[world.image] = world.sum(input.own.at(-1));
        return [process.env.TEA, input.own];
      });`);
    const seen = await page.evaluate(async (url) => {
      const job = await globalThis.coarray.launch(url, { images: 2, env: { TEA: "green" } });
      const input = { shared: new Int32Array(new SharedArrayBuffer(8)), own: new Float32Array(1e5).fill(4) };
      const brief = ({ name, message, code, image }) => code ?? [name, message, image];
      const errors = [
        await job.call("throw").catch(brief),
        await job.call("spin", { signal: AbortSignal.timeout(50) }).catch(brief),
      ];
      const results = (await job.call(input)).map(([tea, own]) => [tea, own.length, own.at(-1)]);
      return { errors, results, shared: [...input.shared], exitCode: (await job.close()).exitCode };
    }, url);
    const errors = [["RangeError", "image 1: no", 1], "ABORTED"];
    expect(seen).toEqual({ errors, results: Array(2).fill(["green", 1e5, 4]), shared: [8, 8], exitCode: 0 });
  });

  test("runs TypeScript with its own imports, and gives arguments, output and results", async () => {
    folder.write(
      "lib/twice.ts",
      'import { block } from "coarray";\nexport const twice = (n: number) => block(4 * n, 2, 0)[1];',
    );
    folder.write("lib/late.ts", "export enum Late { Yes = 7 }");
    folder.write("lib/data.json", "[5]");
    folder.write("vendor/three.js", "export default 3;");
    const result = await run(
      program(
        `${START}import { twice } from "./lib/twice.js";
      import three from "mapped/three.js";
      import data from "./lib/data.json" with { type: "json" };
      const { Late } = await import("./lib/late.ts");
      if (world.image === 1) console.log("%d and", 1, { a: [1n] }, new Int32Array(1)), console.error("<b>");
      export default [world.sum(twice(three)), Late.Yes, data[0], process.argv.slice(2), import.meta.url.endsWith(".ts")];
    `,
        "ts",
      ),
      { args: ["x", "y z"] },
    );
    expect(result).toEqual({
      exitCode: 0,
      results: Array(2).fill([12, 7, 5, ["x", "y z"], true]),
      lines: [
        [1, "1 and { a: [ 1n ] } Int32Array(1) [ 0 ]", "stdout"],
        [1, "<b>", "stderr"],
      ],
    });
  });

  test("runs a compiled program, and refuses a broken one", async () => {
    const module = readFileSync(join(ROOT, "test/abi/fixtures/v1.wasm"));
    const { exitCode, lines } = await run(program(module, "wasm"), { images: 4 });
    const texts = lines.map((line) => line[1]).sort();
    expect([exitCode, texts]).toEqual([0, ["image 3 failed: it called failImage()", "ok", "ok", "ok"]]);
    expect(await refusal(program(module.subarray(0, 99), "wasm"))).toMatch(/^INVALID_ARGUMENT: cannot run p\d+\.wasm/);
  });

  test("a program may import a second copy of the package", async () => {
    const source = `import { init, CoarrayError } from "./coarray.js"; const world = await init();
      let own; try { world.sync(9); } catch (error) { own = error instanceof CoarrayError; }
      export default [world.sum(1), own];`;
    expect((await run(program(source))).results).toEqual([
      [2, true],
      [2, true],
    ]);
  });

  test("an image ends when its event loop is empty, and no sooner", async () => {
    const { exitCode, lines } = await run(
      program(`import { init } from "coarray";
      clearTimeout(setTimeout(() => console.log("never"), 1e6));
      init().then(async (world) => {
        await (await fetch(import.meta.url)).text();
        await crypto.subtle.digest("SHA-256", new Uint8Array(1e6));
        let ticks = 0;
        const timer = setInterval(() => ++ticks === 3 && (clearInterval(timer), console.log(world.sum(ticks))), 10);
      });`),
    );
    expect([exitCode, lines.map((line) => line[1])]).toEqual([0, ["6", "6"]]);
  });

  test("stop runs no more of the program, and keeps its result", async () => {
    const source = `${START}export default world.image + 1;
      setTimeout(() => console.log("timer"));
      try { api.stop(); } catch { console.log("catch"); } finally { console.log("finally"); }`;
    expect(await run(program(source))).toEqual({ exitCode: 0, results: [1, 2], lines: [] });
  });

  test.each([
    [
      "a throw",
      "ts",
      'type T = {\n};\nfunction f(): T { throw new TypeError("no"); }\nif (world.image) f();',
      /^image 1: TypeError: no\n {4}at f \(p\d+\.ts:4:25\)\n {4}at p\d+\.ts:5:\d+$/,
    ],
    [
      "a bad index",
      "js",
      'world.allocate("u8", 2, { name: "u" }).at(5 * world.image);',
      /^image 1: .*\(OUT_OF_BOUNDS\)\n {4}at p\d+\.js:2:\d+$/,
    ],
    [
      "a throw in a timer",
      "js",
      'setTimeout(() => { throw new Error("late"); }, 20);',
      /Error: late\n {4}at p\d+\.js:2:/,
    ],
    ["an unhandled rejection", "js", 'Promise.reject(new Error("lost"));', /Error: lost\n {4}at p\d+\.js:2:/],
    ["bad TypeScript", "ts", "\nlet a: = 1;", /SyntaxError: .*\n {4}at p\d+\.ts:3:/],
    ["bad JavaScript", "js", "\nlet a = = 1;", /SyntaxError: .*\n {4}at p\d+\.js:3:/],
    [
      "a name that is not exported",
      "js",
      'import { nothing } from "coarray";',
      /SyntaxError: .*'nothing'\n {4}at p\d+\.js:2:/,
    ],
    ["a module of Node's", "js", 'import "node:fs";', /cannot import "node:fs".*\n {4}at p\d+\.js:2:/],
    ["a missing module", "js", 'import "./gone.js";', /cannot load .*gone\.js: HTTP status 404/],
    ["deadlock", "ts", "const e = world.event();\ne.wait();", /^deadlock: all 2 .*\n {2}images 0, 1 .* p\d+\.ts:3$/],
  ])("%s ends the job with a report that names the place", async (_, extension, source, report) => {
    const { exitCode, error, lines } = await run(program(START + source, extension));
    expect(error).toMatch(report);
    expect([exitCode, lines.map((line) => line[1]).join("\n")]).toEqual([1, error]);
  });

  describe.each(["ts", "js"])("`using` in a .%s file", (extension) => {
    test.each([
      ["a block", '{ using u = world.allocate("u8", 1);\nif (world.image) wait(); else null.x; }'],
      ["the top level", 'using u = world.allocate("u8", 1)\nif (world.image) wait(); else null.x'],
      [
        "await using",
        'try { await using u = world.allocate("u8", 1);\nif (world.image) wait(); else null.x } catch {}',
      ],
    ])("reports the error that began the unwinding of %s", async (_, source) => {
      const url = program(`${START}const e = world.event(), wait = () => e.wait(); ${source}`, extension);
      expect((await run(url)).error).toMatch(
        /^image 0: TypeError: .*\n {4}at p\d+\.\w+:3:\d+\ndeadlock: .*\n {2}image 0 +free.*image 1( +p\d+\.\w+:3)?\n {2}image 1 .*s:2$/,
      );
    });

    test("disposes as the language says", async () => {
      const source = `#!/usr/bin/env node
        const log = [];
        const r = (name) => ({ [Symbol.dispose]: () => log.push(name), [Symbol.asyncDispose]: async () => log.push(name + "!") });
        using top = r("top");
        for (let k = 0; k < 2; k++) {
          try { using a = r(\`a\${k}\`), none = null, b = r("b"); if (k === 0) throw undefined; } catch { log.push("caught"); }
        }
        await (async () => {using c = r("c"); await using d = r(hoisted()); function hoisted() { return "d" } return})();
        for (using e of [r("e")]) log.push("} using x = 1");
        export default log // the end`;
      expect((await run(program(source, extension), { images: 1 })).results).toEqual([
        ["b", "a0", "caught", "b", "a1", "d!", "c", "} using x = 1", "e", "top"],
      ]);
    });
  });

  test("JavaScript modules that import each other may have `using`", async () => {
    folder.write(
      "ring/a.js",
      'import "./b.js"; export function a() { using x = { [Symbol.dispose]() {} }; return 1; }',
    );
    folder.write("ring/b.js", 'import "./a.js";');
    const url = program(`${START}import { a } from "./ring/a.js"; export default a();`);
    expect((await run(url)).results).toEqual([1, 1]);
  });

  test("data may nest 4,096 deep, and no deeper", async () => {
    const url = program(`${START}let list = null;
      while (!api.takeInput());
      for (let k = 0; k < process.argv[2]; k++) list = { next: list };
      export default list;`);
    const seen = await page.evaluate(async (url) => {
      const nested = (depth) => Array.from({ length: depth }).reduce((next) => ({ next }), null);
      const attempt = async (depth) => {
        const job = await globalThis.coarray.launch(url, { images: 1, args: [`${depth}`], onOutput() {} });
        const sent = await (async () => job.send(nested(depth)))().catch((error) => (job.send(1), error.code));
        let {
          results: [list],
          error,
        } = await job.done;
        for (depth = 0; list; list = list.next) depth++;
        return [sent, depth, error];
      };
      return [await attempt(4096), await attempt(4097)];
    }, url);
    expect(seen).toEqual([
      [undefined, 4096, undefined],
      ["INVALID_ARGUMENT", 0, expect.stringContaining("nested more than 4096 deep")],
    ]);
  });

  test("a stack overflow inside a write holds up no later output", async () => {
    const { exitCode, lines } = await run(
      program(`${START}const walk = () => { try { walk(); } catch {} if (left-- > 0) process.stdout.write("."); };
      let left = 3000;
      walk();
      console.log("end");`),
    );
    expect([exitCode, lines.map((line) => line[1].replaceAll(".", ""))]).toEqual([0, ["end", "end"]]);
  });

  test("refuses bad requests", async () => {
    const fine = program(START);
    expect(await refusal("absent.js")).toMatch(/^INVALID_ARGUMENT: cannot load .*absent\.js: HTTP status 404/);
    expect(await refusal(fine, { images: 0 })).toMatch(/^INVALID_ARGUMENT: .*images/);
    expect(await refusal(fine, { processes: 2 })).toMatch(/^INVALID_ARGUMENT: .*one process/);
    expect(await refusal(fine, { heap: "5G" })).toMatch(/^OUT_OF_MEMORY: .*does not fit/);
  });

  test("without isolation, the error names both headers", async () => {
    const bare = await serveFolder(folder.path),
      other = await browser.newPage();
    await other.goto(bare.url);
    const message = await other.evaluate(() => globalThis.run("any.js").catch((error) => error.message));
    await other.close().finally(bare.close);
    expect(message).toMatch(/Cross-Origin-Opener-Policy: same-origin.*Cross-Origin-Embedder-Policy: require-corp/);
  });

  test("a browser without shared memory is named as the cause", async () => {
    const other = await browser.newPage();
    await other.goto(server.url);
    await other.evaluate(() => delete globalThis.SharedArrayBuffer);
    const message = await other.evaluate(() => globalThis.run("any.js").catch((error) => error.message));
    await other.close();
    expect(message).toContain("this browser has no SharedArrayBuffer");
  });

  test("the page reads a named coarray and sends input while the job runs", async () => {
    const url = program(`${START}const u = world.allocate("i32", [1, 2], { name: "u", coshape: [1, 2], fill: -1 });
      world.allocate("u8", 1, { name: "freed" }).free();
      for (let input; (input = api.takeInput()) !== "end"; ) if (input) u.set(0, input.at, input.value + world.image);`);
    const seen = await page.evaluate(async (url) => {
      const job = await globalThis.coarray.launch(url, { images: 2 });
      const plain = (snapshot) => snapshot && { ...snapshot, parts: snapshot.parts.map((part) => [...part]) };
      job.send({ at: 0, value: 10 });
      job.send({ at: 1, value: 20 }, 1);
      let live;
      do live = plain(await job.read("u"));
      while (live?.parts[0][0] !== 10 || live.parts[1][1] !== 21);
      const errors = [[1, 2], [() => 1], [undefined]].map((args) => {
        try {
          return job.send(...args);
        } catch (error) {
          return error.code;
        }
      });
      job.send({ at: 1, value: 5 }, 0);
      job.send("end");
      await job.done;
      return {
        live,
        errors,
        last: plain(await job.read("u")).parts,
        none: [await job.read("freed"), await job.read("v")],
      };
    }, url);
    expect(seen).toEqual({
      live: {
        type: "i32",
        shape: [1, 2],
        coshape: [1, 2],
        images: [0, 1],
        parts: [
          [10, -1],
          [11, 21],
        ],
      },
      errors: ["INVALID_IMAGE", "INVALID_ARGUMENT", "INVALID_ARGUMENT"],
      last: [
        [10, 5],
        [11, 21],
      ],
      none: [undefined, undefined],
    });
  });

  test("the page can end images that spin, block and flood it with output", async () => {
    const url = program(
      `${START}if (world.image === 0) for (;;) console.log("flood"); else if (world.image === 1) for (;;); world.sync();`,
    );
    const exitCode = await page.evaluate(async (url) => {
      let lines = 0;
      const job = await globalThis.coarray.launch(url, { images: 3, onOutput: () => lines++ });
      while (lines < 2000) await new Promise((wake) => setTimeout(wake, 10));
      await job.terminate();
      return (await job.done).exitCode;
    }, url);
    expect(exitCode).toBe(143);
  });

  // A page holds about 125 memories, so one leaked for each run would end this early.
  test("200 runs, however they end, leave no memory and no worker behind", async () => {
    const url = program(`${START}world.allocate("f64", 1000, { name: "u", fill: 1 });
      if (process.argv[2] === "1") api.stop();
      if (process.argv[2] === "2") api.errorStop(2);`);
    const codes = await page.evaluate(async (url) => {
      const jobs = [];
      for (let k = 0; k < 200; k++) {
        jobs.push(await globalThis.coarray.launch(url, { images: 1, args: [`${k % 4}`] }));
        await (k % 4 === 3 ? jobs[k].terminate() : jobs[k].done);
      }
      return Promise.all(jobs.map(async (job) => (await job.done).exitCode));
    }, url);
    expect(codes.filter((_, k) => k % 4 !== 3)).toEqual(Array(50).fill([0, 0, 2]).flat());
    await vi.waitFor(() => expect(page.workers().length).toBe(0), { timeout: 30_000 });
  });

  describeErrors(() => ({ page, folder }));
  describeConformance(() => page);
});
