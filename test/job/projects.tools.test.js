// Programs in ordinary TypeScript and CommonJS projects.

import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, folderWith, INDEX, PLACEMENTS, start } from "./support.js";

const COMMONJS = { "package.json": '{ "type": "commonjs" }' };
const tsconfig = (compilerOptions, rest) => ({ "tsconfig.json": JSON.stringify({ compilerOptions, ...rest }) });
const runIn = (cwd, main, flags = "-n 1") => cli(["run", ...flags.split(" "), main], { cwd }).done;

/** Runs the first of `files`. */
async function expectOutput(files, ...lines) {
  const result = await runIn(folderWith(files), Object.keys(files)[0]);
  expect(result).toEqual({ code: 0, stdout: lines.map((line) => `${line}\n`).join(""), stderr: "" });
}

describe("tsconfig.json", () => {
  test("gives paths and baseUrl to import, import() and require, through extends", () =>
    expectOutput(
      {
        "src #1/main.ts": `import a from "@lib/a"; import b from "@lib/b.js"; import c from "lib/c"; import d from "@one";
          console.log(a, b, c, d, (await import("@lib/late")).default, require("@lib/a").default);`,
        "tsconfig.json": '\ufeff// ours\r\n{ "extends": "./config/base", }\r\n',
        "config/base.json": `{ "compilerOptions": {
          "baseUrl": "..", "paths": { "@lib/*": ["absent/*", "lib/*"], "@one": ["lib/one.mts"] } } }`,
        "lib/a.ts": "export default 1;",
        "lib/b.ts": "export default 2;",
        "lib/c/index.ts": "export default 3;",
        "lib/one.mts": "export default 4;",
        "lib/late.ts": "export default 5;",
      },
      "1 2 3 4 5 1",
    ));

  test("turns legacy decorators on, with its class fields, in the files that it includes", () =>
    expectOutput(
      {
        "src/main.ts": `import { kind } from "../other.js";
          const doubled = (type: object, key: string) =>
            void Object.defineProperty(type, key, { set(x) { this.kept = x; }, get() { return 2 * this.kept; } });
          const index = (_type: object, _key: string, at: number) => console.log(at);
          class A { @doubled x = 2; f(_a: number, @index _b: number) {} }
          console.log(new A().x, kind);`,
        "other.ts": "export let kind; class B { @((_, context) => void (kind = context.kind)) f() {} }",
        ...tsconfig({ experimentalDecorators: true, target: "ES2020" }, { include: ["src"] }),
      },
      "1",
      "4 method",
    ));

  test("says how JSX compiles", () =>
    expectOutput(
      {
        "main.tsx": 'import { h } from "./h.js"; import { i } from "./i"; console.log(<b>{i}</b>);',
        "h.tsx": "export const h = (tag: string, _: null, text: string) => `${tag}(${text})`;",
        "i.jsx": 'import { h } from "./h"; export const i = <i>x</i>;',
        ...tsconfig({ jsx: "react", jsxFactory: "h", allowJs: true }),
      },
      "b(i(x))",
    ));

  test("applies to every file that it includes, and an installed package wins over an alias", () =>
    expectOutput(
      {
        "main.ts": `import { unused } from "./loud.js"; import which from "shadowed"; import both from "./both.js";
          import "./text.js";
          class Grid { cells = this.n * this.n; constructor(readonly n: number) {} }
          console.log(new Grid(4).cells, which, both);`,
        "loud.ts": 'console.log("loud"); export const unused = 0;',
        "text.ts": 'await `\nmodule.exports = "only text";`;',
        "both.js": 'export default "js";',
        "both.ts": 'export default "ts";',
        "alias.ts": 'export default "alias";',
        "node_modules/shadowed/index.js": 'module.exports = "package";',
        ...COMMONJS,
        ...tsconfig({ target: "ES2017", verbatimModuleSyntax: true, paths: { shadowed: ["./alias.ts"] } }),
      },
      "loud",
      "16 package js",
    ));

  test("is the nearest one, or the one of its references that includes the file", () => {
    const fields = (name) => `class A { x = 1; } class B extends A { x!: number; } console.log("${name}", new B().x);`;
    return expectOutput(
      {
        "src/main.ts": `import "@near/a"; import "../other"; ${fields("referred")}`,
        "near/a.ts": fields("near"),
        "other.ts": fields("in none"),
        "near/tsconfig.json": '{ "compilerOptions": { "target": "ES2020" } }',
        "tsconfig.json": '{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }',
        "tsconfig.app.json": `{ "include": ["src"],
          "compilerOptions": { "useDefineForClassFields": false, "paths": { "@near/*": ["./near/*"] } } }`,
      },
      ...["near 1", "in none undefined", "referred 1"],
    );
  });

  test.each([
    ['{ "extends": "@absent/base" }', /@absent\/base/],
    ['{ "extends": "./broken" }', /CommaExpected at .*broken\.json:2:1/],
  ])("%s is an error", async (text, cause) => {
    const cwd = folderWith({
      "main.ts": "console.log(1);",
      "tsconfig.json": text,
      "broken.json": '{ "a": 1\n"b": 2 }',
    });
    const { code, stdout, stderr } = await runIn(cwd, "main.ts");
    expect([code, stdout, stderr]).toEqual([
      1,
      "",
      expect.stringMatching(/^image 0: Error: cannot read .*tsconfig\.json: /),
    ]);
    expect(stderr).toMatch(cause);
  });

  test("cannot give decorators their metadata, which is an error where the program would get it", async () => {
    const decorated = "@(() => {}) class A {}";
    const cwd = folderWith({
      "main.ts": `import "./without"; console.log("ran"); Reflect.metadata = () => {}; await import("./with");`,
      "without.ts": decorated,
      "with.ts": decorated,
      ...tsconfig({ experimentalDecorators: true, emitDecoratorMetadata: true }),
    });
    const stderr = expect.stringContaining("emitDecoratorMetadata needs type information");
    expect(await runIn(cwd, "main.ts")).toEqual({ code: 1, stdout: "ran\n", stderr });
  });
});

describe("as in Node", () => {
  const esPackage = (name, text) => ({
    [`node_modules/${name}/package.json`]: '{ "type": "module", "main": "index.js" }',
    [`node_modules/${name}/index.js`]: text,
  });

  test("packages run in their turn, their exports are live, and a comment changes nothing", () =>
    expectOutput(
      {
        "main.mjs": `import "./setup.mjs"; import { count, bump } from "counter"; import lib from "lib";
          bump(); /* Do not call lib() here. */ console.log(count, lib.version, import.meta.main);`,
        "setup.mjs": 'process.env.FIRST = "10";',
        ...esPackage("counter", "export let count = +process.env.FIRST; export const bump = () => count++;"),
        "node_modules/lib/index.js": 'exports.__esModule = true; exports.default = () => {}; exports.version = "v1";',
      },
      "11 v1 true",
    ));

  test("a file that is loaded again is read again", () =>
    expectOutput(
      {
        "main.ts": `const { writeFileSync } = require("node:fs");
          for (const k of [1, 2]) {
            writeFileSync("a.mts", "export default " + k); writeFileSync("b.cjs", "module.exports = " + k);
            delete require.cache[require.resolve("./b.cjs")];
            console.log((await import("./a.mts?" + k)).default, require("./b.cjs"));
          }`,
      },
      ...["1 1", "2 2"],
    ));

  test("the images have their caller's --conditions", async () => {
    const cwd = folderWith({
      "main.ts":
        'import a from "#a"; import b from "#b"; await 0; export default [a, b, require("#b").default].join();',
      "package.json": JSON.stringify({
        imports: {
          "#a": { mine: "./mine.js", default: "./other.js" },
          "#b": { mine: "./b.js", default: "./other.js" },
        },
      }),
      "mine.js": 'module.exports = "a";',
      "b.ts": 'export default "b";',
      "other.js": 'module.exports = "other";',
      "caller.mjs": `import { launch } from ${JSON.stringify(INDEX)};
        for (const processes of [1, 2]) console.log(...(await (await launch("main.ts", { images: 2, processes })).done).results);`,
    });
    const result = await start(process.execPath, ["-C", "mine", "caller.mjs"], { cwd }).done;
    expect(result).toEqual({ code: 0, stdout: "a,b,b a,b,b\n".repeat(2), stderr: "" });
  });
});

describe.each(["", "await 0;"])("as after tsc %s", (awaits) => {
  test("a file comes before a folder, TypeScript before JSON, and all is in strict mode", () =>
    expectOutput(
      {
        "main.ts": `import button from "./Button"; import config from "./config"; import strict from "./strict.cjs";
          ${awaits} console.log(button, config, strict, (function () { return this; })(), import.meta.main);`,
        "Button.tsx": 'export default "file";',
        "Button/index.js": 'module.exports = "folder";',
        "config.ts": 'export default "ts";',
        "config.json": '"json"',
        "strict.cts": "export = (function () { return this === undefined; })();",
      },
      "file ts true undefined true",
    ));

  test("a default import is the default of a package that was compiled from ES modules", () =>
    expectOutput(
      {
        "main.ts": `import a from "./a"; import { b } from "./b"; import { c } from "computed"; import * as all from "computed";
          import d from "transpiled"; ${awaits} console.log(a, b, c, all.c, d, Object.keys(all).join());`,
        "a.ts": "export = 1;",
        "b.ts": "exports.b = 2 as number;",
        "node_modules/computed/index.js": 'module.exports = Object.fromEntries([["c", 3]]);',
        "node_modules/transpiled/index.js": "exports.__esModule = true; exports.default = 4;",
      },
      "1 2 3 3 4 default,c",
    ));
});

test("types may be exported again without `type`, from anywhere, in an ES package with top-level await", () =>
  expectOutput(
    {
      "main.ts":
        'import * as all from "./index"; await 0; all.bump(); console.log(Object.keys(all).join(), all.count);',
      "package.json": '{ "type": "module" }',
      "index.ts": `import { Deep, bump } from "./middle"; export { Deep as Renamed, bump };
        export { Type, count, Starred } from "./middle"; export { Loud } from "./loud"; export { Declared } from "./declared";
        export { Team, init } from "coarray"; export { PathLike } from "node:fs";`,
      "middle.ts": 'export { Type, Type as Deep, count, bump } from "./x"; export * from "./x";',
      "x.ts":
        "export interface Type {} export type Starred = 1; export let count = 0; export const bump = () => count++;",
      "loud.ts": 'export type Loud = 1; console.log("loud");',
      "declared.d.ts": "export type Declared = 1;",
    },
    "bump,count,init 1",
  ));

test("an import may leave out what a bundler would find", () =>
  expectOutput(
    {
      "main.ts": `import a from "#own/a"; import b from "old/b"; import c from "old/c"; import d from "./d.cjs";
        import e from "./e"; import { version } from "./package.json";
        console.log(a, b, c, d, e, version);`,
      "package.json": '{ "version": "6", "imports": { "#own/*": "./own/*.js" } }',
      "own/a.ts": "export default 1;",
      "node_modules/old/b.js": "module.exports = 2;",
      "node_modules/old/c/package.json": '{ "main": "main" }',
      "node_modules/old/c/main.js": "module.exports = 3;",
      "d.cts": "export default 4;",
      "e.json": "5",
    },
    "1 2 3 4 5 6",
  ));

describe("CommonJS", () => {
  const SUM = "init().then((world) => { const sum = world.sum(twice(1)); if (world.image === 0) console.log(sum); });";

  test.each([
    ["main.cjs", 'const { init } = require("coarray"), { twice } = require("./twice");', PLACEMENTS[0]],
    ["main.cts", 'import { init } from "coarray"; import { twice } from "./twice";', PLACEMENTS[1]],
  ])("%s is a program", async (name, imports, placement) => {
    const cwd = folderWith({
      [name]: `${imports} if (require.main === module) ${SUM}`,
      "twice.ts": "export const twice = (x: number) => 2 * x;",
    });
    expect(await runIn(cwd, name, placement)).toEqual({ code: 0, stdout: "4\n", stderr: "" });
  });

  test("TypeScript has its names, beside top-level await", async () => {
    const cwd = folderWith({
      "main.ts": `import path = require("node:path"); import own from "./own"; import js from "./js.js";
        await 0;
        console.log(path.basename(__dirname), path.basename(__filename), require.main === module, own, js);`,
      "own.ts": 'const __dirname = "own"; export default [__dirname, require.main === module].join();',
      "js.js": 'export default require("node:path").basename(__filename);',
      ...COMMONJS,
    });
    const stdout = `${basename(cwd)} main.ts true own,false js.js\n`;
    expect(await runIn(cwd, "main.ts")).toEqual({ code: 0, stdout, stderr: "" });
  });

  test("an ES package does not have them", async () => {
    const cwd = folderWith({ "main.ts": "__dirname;", "package.json": '{ "type": "module" }' });
    expect((await runIn(cwd, "main.ts")).stderr).toContain("__dirname is not defined");
  });

  test("a file runs once, whether it is imported or required first", () =>
    expectOutput(
      {
        "main.ts": `import { a } from "./a"; import early from "./early.cjs"; import { b } from "./b";
          import late from "./late"; import { c } from "./c";
          await 0; console.log(early.a === a, early.b === b, late === c, require("./late").default === c);`,
        "early.cjs": 'module.exports = { ...require("./a"), ...require("./b") };',
        "late.ts": 'export default require("./c").c;',
        ...Object.fromEntries([..."abc"].map((x) => [`${x}.ts`, `export const ${x} = {}; console.log("${x}");`])),
      },
      ...[..."abc", "true true true true"],
    ));

  test("a type may be exported again without `type`, and a misspelt import is still an error", async () => {
    const cwd = folderWith({
      "main.ts": 'import { x } from "./index"; console.log(x);',
      "wrong.ts": 'import { y } from "./x"; console.log(y);',
      "index.ts": 'export { Type, x } from "./x";',
      "x.ts": "export interface Type {} export const x = 1;",
    });
    expect(await runIn(cwd, "main.ts")).toEqual({ code: 0, stdout: "1\n", stderr: "" });
    expect((await runIn(cwd, "wrong.ts")).stderr).toContain("does not provide an export named 'y'");
  });

  test("an export that changes is seen to, in a file that is also required", () =>
    expectOutput(
      {
        "main.ts": 'import { count, bump } from "./counter"; import "./old.cjs"; bump(); console.log(count);',
        "old.cjs": 'require("./counter").bump();',
        "counter.ts": "export let count = 0; export const bump = () => count++;",
      },
      "2",
    ));

  test("import() in it finds coarray and TypeScript", () =>
    expectOutput(
      {
        "main.cjs":
          'import("coarray").then(async ({ init }) => console.log((await init()).size, (await import("./a")).a));',
        "a.ts": "export const a: number = await 2;",
      },
      "1 2",
    ));

  test("its exports are the image's result, and a .js program is not `require.main`", async () => {
    const cwd = folderWith({
      "a.cts": 'export default "a";',
      "b.js": "module.exports = require.main === module;",
      "caller.mjs": `import { launch } from ${JSON.stringify(INDEX)};
        for (const name of ["a.cts", "b.js"]) console.log((await (await launch(name, { images: 1 })).done).results);`,
    });
    expect((await start(process.execPath, ["caller.mjs"], { cwd }).done).stdout).toBe("[ 'a' ]\n[ false ]\n");
  });

  test("stacks and syntax errors have the source's places, and functions their text", async () => {
    const cwd = folderWith({
      "main.cts": `type Gone = number;\nconst f = (x: Gone, y: Gone) => 2 * x + y;\nconsole.log(String(f));
        try { require("./bad"); } catch (error) { console.log(error.stack); }\nrequire("./fail");`,
      "bad.ts": "\nconst = 1;",
      "fail.ts": 'interface Gone {}\n\nexport const x: string = __dirname; throw new Error("x");',
    });
    expect(await runIn(cwd, "main.cts")).toEqual({
      code: 1,
      stdout: expect.stringMatching(/^\(x, y\) => 2 \* x \+ y\nSyntaxError: .*\n.*bad\.ts:2:7\n$/),
      stderr: expect.stringMatching(/Error: x\n.*\(fail\.ts:3:43\)\n.*\(main\.cts:5:1\)\n$/),
    });
  });
});
