import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { cli, folderWith, INDEX, linesOf, PRELUDE, ROOT, run, start } from "./support.js";

const runIn = (cwd, ...args) => cli(["run", ...args], { cwd }).done;

describe("loading a program", () => {
  test("files saved with a byte order mark and CRLF", async () => {
    const cwd = folderWith({
      "package.json": '\ufeff{ "type": "module" }\r\n',
      "main.ts": '\ufeff#!/usr/bin/env node\r\nimport { two } from "./two.js";\r\nconsole.log(two as number);\r\n',
      "two.js": "\ufeffexport const two = 2;\r\n",
    });
    expect(await runIn(cwd, "-n", 1, "main.ts")).toEqual({ code: 0, stdout: "2\n", stderr: "" });
  });

  test("TypeScript with imports of every kind, in a folder with no configuration", async () => {
    const cwd = folderWith({
      "main.ts": `${PRELUDE}
        import { sep } from "node:path";
        import os from "os";
        import { twice, type Pair } from "./lib/twice.js";
        import { Color } from "./lib/color";
        import { count, bump } from "./counter.mjs";
        import legacy from "./legacy.js";
        import data from "./data.json" with { type: "json" };
        import plain from "plain";
        import { rank } from "built-on";
        const name = "./lib/" + "late.ts";
        const [late, again] = await Promise.all([import(name), import("./lib/late.js")]);
        const missing = await import("./nowhere.js").catch((error) => error.code);
        const pair: Pair = [twice(2), Color.Green];
        bump();
        console.log(JSON.stringify([
          image, sep, typeof os.cpus, pair, count, legacy, data, plain, rank, late.url, late === again, missing,
          import.meta.url, import.meta.dirname, process.argv.slice(1),
        ]));`,
      "lib/twice.ts":
        'import { two } from "./cycle.js"; export type Pair = number[]; export const twice = (n: number) => two() * n;',
      "lib/cycle.ts": 'import "./twice.js"; export function two(): number { return 2; }',
      "lib/color.ts": "export enum Color { Red, Green }",
      "lib/late.ts": 'import "./twice.js"; export const url: string = await Promise.resolve(import.meta.url);',
      "counter.mjs": "export let count = 0; export function bump() { count++; }",
      "legacy.js": 'module.exports = require("node:path").basename(__filename);',
      "data.json": '{"a":1}',
      "node_modules/plain/package.json": '{"main":"main.js"}',
      "node_modules/plain/main.js": 'module.exports = "plain";',
      "node_modules/built-on/package.json": '{"type":"module","exports":"./x.js","peerDependencies":{"coarray":"*"}}',
      "node_modules/built-on/x.js": 'import { init } from "coarray"; export const rank = (await init()).image;',
    });
    const { code, stdout, stderr } = await runIn(cwd, "-n", 2, "main.ts", "-n", "--help", "two words");
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(
      linesOf(stdout)
        .sort()
        .map((line) => JSON.parse(line)),
    ).toEqual(
      [0, 1].map((image) => [
        image,
        "/",
        "function",
        [4, 1],
        1,
        "legacy.js",
        { a: 1 },
        "plain",
        image,
        `${pathToFileURL(cwd)}/lib/late.ts`,
        true,
        "ERR_MODULE_NOT_FOUND",
        `${pathToFileURL(cwd)}/main.ts`,
        cwd,
        [`${cwd}/main.ts`, "-n", "--help", "two words"],
      ]),
    );
  });

  test.each(["main.ts", "main.js", "main.mjs", "odd name #1/main.ts"])("%s may have `using`", async (name) => {
    const cwd = folderWith({
      [name]: `${PRELUDE} let kept; { using a = world.allocate("i32", 1); kept = a; }
        try { kept.at(0); } catch (error) { console.log(error.code); }`,
    });
    expect(await runIn(cwd, "-np", 1, name)).toEqual({ code: 0, stdout: "USE_AFTER_FREE\n", stderr: "" });
  });

  test("the package's path is the running copy too, and another copy refuses to be a job of its own", async () => {
    const cwd = folderWith({
      "package.json": '{"type":"module"}',
      "main.js": `console.log((await (await import(${JSON.stringify(INDEX)})).init()).size);
        await (await import("./copy/index.js")).init().catch((error) => console.log(error.message));`,
    });
    cpSync(join(ROOT, "dist"), join(cwd, "copy"), {
      recursive: true,
      filter: (path) => !/dist.(types|web)$/.test(path),
    });
    const { stdout } = await runIn(cwd, "-n", 2, "main.js");
    const refusal = expect.stringContaining("not the copy of coarray that runs the job");
    expect(linesOf(stdout).sort()).toEqual(["2", "2", refusal, refusal]);
  });

  test("an import that fails does not spoil the modules that it shares with a later one", async () => {
    const cwd = folderWith({
      "main.ts": 'await import("./bad.js").catch(() => 0); console.log((await import("./good.js")).value);',
      "bad.ts": 'import "./shared.js"; import "./broken.js";',
      "broken.js": 'import "./absent.js";',
      "good.ts": 'export { value } from "./shared.js";',
      "shared.ts": 'export { value } from "./leaf.js";',
      "leaf.ts": "export const value = 1;",
    });
    expect(await runIn(cwd, "-n", 1, "main.ts")).toEqual({ code: 0, stdout: "1\n", stderr: "" });
  });

  test("a preloaded module that prints neither holds the image up nor takes its console", async () => {
    const cwd = folderWith({
      "pre.cjs": 'console.error("pre");',
      "main.js": 'import "coarray"; console.error("own");',
    });
    const { code, stderr } = await cli(["run", "-n", 1, "--tag", "main.js"], {
      cwd,
      env: { NODE_OPTIONS: "-r ./pre.cjs" },
    }).done;
    expect([code, linesOf(stderr).filter((line) => line !== "pre")]).toEqual([0, ["[0] own"]]);
  });

  test("a CommonJS program runs", async () => {
    const cwd = folderWith({ "main.js": 'console.log(require("node:path").sep);' });
    expect(await runIn(cwd, "-n", 2, "main.js")).toEqual({ code: 0, stdout: "/\n/\n", stderr: "" });
  });

  test("a caught error's stack has the source's lines", async () => {
    const { stdout } = await run(
      "-n 1",
      `
      interface Gone { a: number }
      type AlsoGone = Gone[];

      function inner(): never { throw new Error("x"); }
      try { inner(); } catch (error) { console.log(error.stack); }`,
    );
    expect(stdout).toMatch(/at inner \(.*main\.ts:5:39\)\n.*main\.ts:6:13/);
  });

  test.each(["", "await 0;"])("a profile has the source's lines %s", async (awaits) => {
    const cwd = folderWith({
      "main.ts": `interface Gone {\n  a: number;\n}\n\n\nfunction work(): void {\n\n\n
        for (const end = Date.now() + 100; Date.now() < end; ) for (let k = 0; k < 1e5; k++);\n}\n${awaits} work();`,
    });
    expect((await runIn(cwd, "-n", 1, "--cpu-prof", "main.ts")).code).toBe(0);
    const { nodes } = JSON.parse(readFileSync(join(cwd, "image-0.cpuprofile"), "utf8"));
    const { callFrame, positionTicks } = nodes.find(({ callFrame }) => callFrame.functionName === "work");
    expect(callFrame.lineNumber + 1).toBe(6);
    expect(positionTicks.map(({ line }) => line)).toContain(10);
  });

  test.each(["main.ts", "main.js"])("a syntax error in %s prints once, with its place", async (name) => {
    const { code, stderr } = await runIn(folderWith({ [name]: 'import "coarray";\nconst = 1;' }), "-n", 3, name);
    expect(code).toBe(1);
    expect(stderr).toMatch(new RegExp(`^image \\d: SyntaxError: Expected identifier.*\\n    at ${name}:2:7\\n$`));
  });

  test.each([
    ['import "./absent.js";', /Cannot find module '.*absent\.js' imported from .*main\.ts/],
    ['import "absent";', /Cannot find package 'absent' imported from .*main\.ts/],
    ['import { absent } from "coarray"; absent();', /does not provide an export named 'absent'/],
  ])("%s prints once", async (text, message) => {
    const { code, stderr } = await runIn(folderWith({ "main.ts": text }), "-n", 3, "main.ts");
    expect(code).toBe(1);
    expect(linesOf(stderr)).toEqual([expect.stringMatching(message)]);
  });
});

describe("under plain node", () => {
  const alone = (body) =>
    start(process.execPath, ["main.mjs"], {
      cwd: folderWith({ "main.mjs": PRELUDE.replace('"coarray"', JSON.stringify(INDEX)) + body }),
    }).done;

  test("a program is a job of one image", async () => {
    const result = await alone("console.log(image, size, world.sum(5), (await coarray.init()) === world);");
    expect(result).toEqual({ code: 0, stdout: "0 1 5 true\n", stderr: "" });
  });

  test("errorStop gives its code, after all the output", async () => {
    const { code, stdout } = await alone('console.log("x".repeat(1e6)); coarray.errorStop(7);');
    expect([code, stdout.length]).toEqual([7, 1e6 + 1]);
  });

  test("a wait that nobody can end is a deadlock", async () => {
    const { code, stderr } = await alone("\nworld.event().wait();");
    expect(code).toBe(1);
    expect(stderr).toMatch(/DEADLOCK.*\n.*main\.mjs:2\n$/);
  });
});
