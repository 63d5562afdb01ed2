// Mistakes in a program, and the places that a page reports for them, in any browser.

import { describe, expect, test } from "vitest";

const START = 'import { init } from "coarray"; const world = await init();\n';
const THROWER = 'export function f(n: number): void { throw new Error("f"); }\n';
const EARLY_END = "SyntaxError: Unexpected end of file: a closing bracket or quote may be missing";

const PATIENT = `console.log(await Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400).value);
const channel = new MessageChannel();
(globalThis.signal = AbortSignal.timeout(400)).onabort = () => channel.port2.postMessage("channel");
console.log((await new Promise((resolve) => (channel.port1.onmessage = resolve))).data);
const request = new XMLHttpRequest();
request.open("GET", import.meta.url);
request.onload = () => {
  console.log(request.status);
  const reader = new FileReader();
  reader.readAsText(new Blob(["read"]));
  reader.onload = () => {
    console.log(reader.result);
    indexedDB.open("patient").onsuccess = () => console.log("stored");
  };
};
request.send();`;

/** Files, of which the first is the program; what the report begins with; and its frames. `call` is as below. */
const casesFor = (call) => ({
  "a closing brace is missing": [
    { "main.ts": `${START}if (world.image) {\n  world.sync();\n\n\n` },
    EARLY_END,
    "main.ts:3:15",
  ],
  "a closing brace is missing in JavaScript": [
    { "main.js": `${START}{\n  world.sync();\n\n` },
    EARLY_END,
    "main.js:3:15",
  ],
  "an expression is cut short": [{ "main.js": `${START}let a =\n\n` }, "SyntaxError", "main.js:2:7"],
  "bad TypeScript": [{ "main.ts": `${START}let a: number = = 1;` }, "SyntaxError", "main.ts:2:17"],
  "a namespace holds code": [
    { "main.ts": `${START}namespace Types { export type T = 1; }\nnamespace Code { console.log(1); }` },
    "SyntaxError: a page cannot run a namespace",
    "main.ts:3:1",
  ],
  "a top-level await never settles": [
    { "main.ts": `${START}await new Promise(() => {});` },
    "a top-level await never settled",
  ],
  "one in a module that is imported late never settles": [
    {
      "main.ts": 'await import("./late.js");',
      "late.js": "await new Promise((wake) => setTimeout(wake, 300)); await { then() {} };",
    },
    "a top-level await never settled",
  ],
  "a name is declared twice": [{ "main.ts": `${START}let a: number; let a: string;` }, "SyntaxError", "main.ts:2:20"],
  "the package lacks a name": [
    { "main.ts": 'import { init } from "coarray"; import { nothing } from "coarray";\nnothing(init);' },
    /^SyntaxError: The requested module 'coarray' .*'nothing'$/,
    "main.ts:1:42",
  ],
  "a module lacks a name": [
    { "main.ts": `${START}import { g } from "./lib/f.ts";\ng();`, "lib/f.ts": THROWER },
    /^SyntaxError: The requested module 'lib\/f\.ts' .*'g'$/,
    "main.ts:2:10",
  ],
  "a module is missing": [
    { "main.ts": `${START}type T = 1; import "./lib/gone.js";` },
    "cannot load lib/gone.js: HTTP status 404",
    "main.ts:2:20",
  ],
  "a module is Node's": [
    { "main.ts": 'import "./lib/io.ts";', "lib/io.ts": '\nlet a: number; import "node:fs";' },
    'cannot import "node:fs"',
    "lib/io.ts:2:23",
  ],
  "modules import each other": [
    { "main.ts": 'import "./lib/b.ts";', "lib/b.ts": '\nimport "../main.ts";' },
    "modules import each other (main.ts → lib/b.ts → main.ts)",
    "lib/b.ts:2:8",
  ],
  "a throw in lib/main.ts": [
    { "main.ts": `import { f } from "./lib/main.ts"; f(1);`, "lib/main.ts": THROWER },
    "Error: f",
    "f (lib/main.ts:1:44)",
    `main.ts:1:${36 + call}`,
  ],
  "a throw in files with odd names, and above the program": [
    { "app/größe (1).ts": `import { f } from "../my lib/f.ts";\nf(1);`, "my lib/f.ts": THROWER },
    "Error: f",
    "f (../my lib/f.ts:1:44)",
    `größe (1).ts:2:${1 + call}`,
  ],
  "a throw in a module that names itself": [
    { "main.ts": 'throw new Error("f");\n//# sourceURL=Ann\'s draft 100%?.ts' },
    "Error: f",
    "Ann's draft 100%?.ts:1:7",
  ],
  "a throw in a module that needs no change": [
    { "main.js": 'import "./lib/main.js";', "lib/main.js": '\n throw new Error("f");' },
    "Error: f",
    "lib/main.js:2:8",
  ],
  "a throw after all that the loader rewrites": [
    {
      "main.js": `import "coarray"; const a = import.meta.url; export default a; { using b = null; throw new Error("f"); }`,
    },
    "Error: f",
    "main.js:1:88",
  ],
  "a throw in a timer's closure": [
    { "main.ts": 'function f(): void { setTimeout(() => { throw new Error("1"); }); }\nf();' },
    "Error: 1",
    "main.ts:1:47",
  ],
});

/** `context` gives the open page of launch-page.js, and its folder. The engine places `f()` at its character `call`. */
export function describeErrors(context, call = 0) {
  const cases = casesFor(call);
  let count = 0;
  async function expectReport([files, cause, ...frames], options) {
    const { page, folder } = context();
    const home = `errors/${count++}/`;
    for (const [name, text] of Object.entries(files)) folder.write(home + name, text);
    const given = [home + Object.keys(files)[0], { images: 1, ...options }];
    const { error } = await page.evaluate((given) => globalThis.run(...given), given);
    const [first, ...rest] = error.replace("image 0: ", "").split("\n    at ");
    expect(first).toMatch(cause);
    // Firefox goes on with the frames that led to a timer or an import.
    expect(rest.slice(0, frames.length), error).toEqual(frames);
    expect(error).not.toMatch(/blob:|http:|%\w|runtime/);
  }

  test("an image waits for the browser's own work, and no await of it is given up", async () => {
    const { page, folder } = context();
    folder.write("patient.js", PATIENT);
    const { exitCode, lines } = await page.evaluate(() => globalThis.run("patient.js", { images: 1 }));
    expect([exitCode, lines.map(([, line]) => line).sort()]).toEqual([
      0,
      ["200", "channel", "read", "stored", "timed-out"],
    ]);
  });

  test("console's groups and counts are printed", async () => {
    const { page, folder } = context();
    folder.write("count.js", 'console.group("a"); console.count(); console.groupEnd(); console.count();');
    const { lines } = await page.evaluate(() => globalThis.run("count.js", { images: 1 }));
    expect(lines.map(([, line]) => line)).toEqual(["a", "  default: 1", "default: 2"]);
  });

  describe("the report has the file, line and column", () => {
    test.each(Object.keys(cases))("%s", (name) => expectReport(cases[name]));
    test("under the race checker too", () => expectReport(cases["a throw in lib/main.ts"], { check: true }));
  });
}
