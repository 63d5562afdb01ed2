// `coarray serve --export`, as far as it needs no browser.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, folderWith } from "./support.js";

const exportIn = (cwd, ...args) => cli(["serve", "--export", "out", ...args], { cwd }).done;
const read = (cwd, name) => readFileSync(join(cwd, "out", name), "utf8");

describe("an export", () => {
  test.each(["index.html", "program.js", "coarray-export.json"])("refuses to write over one's own %s", async (name) => {
    const cwd = folderWith({ "main.ts": "", [`out/${name}`]: "mine" });
    expect(await exportIn(cwd, "main.ts")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`${name} is there`),
    });
    expect([readdirSync(join(cwd, "out")), read(cwd, name)]).toEqual([[name], "mine"]);
  });

  test("replaces an earlier one under a new address, and leaves all else", async () => {
    const cwd = folderWith({ "main.ts": "console.log(1);", "out/notes.txt": "mine" });
    expect((await exportIn(cwd)).code).toBe(0);
    expect((await exportIn(cwd, "main.ts")).code).toBe(0);
    const first = JSON.parse(read(cwd, "program.json"));
    writeFileSync(join(cwd, "main.ts"), "console.log(2);");
    expect((await exportIn(cwd, "main.ts")).code).toBe(0);
    const second = JSON.parse(read(cwd, "program.json"));
    expect([second.source, second.url === first.url]).toEqual(["console.log(2);", false]);
    expect([read(cwd, "notes.txt"), existsSync(join(cwd, "out/binaryen.js"))]).toEqual(["mine", false]);

    writeFileSync(join(cwd, "out/page.css"), "/* my colours */");
    expect(await exportIn(cwd, "main.ts")).toMatchObject({ code: 1, stderr: expect.stringContaining("page.css is") });
  });

  test("replaces one of the first release, which has no manifest", async () => {
    const settings = '{"images":4,"heap":1,"program":{"file":"a.ts","url":"program.js","args":[]}}';
    const cwd = folderWith({
      "main.ts": "",
      "out/index.html": `<script id="settings" type="application/json">${settings}</script>\n<script src="playground.js">`,
      "out/playground.js": "old",
      "out/program.js": "old",
      "out/chunk-ABCD2345.js": "old",
      "out/long.js": "mine",
    });
    expect((await exportIn(cwd, "main.ts")).code).toBe(0);
    expect([existsSync(join(cwd, "out/chunk-ABCD2345.js")), read(cwd, "long.js")]).toEqual([false, "mine"]);
  });

  test.each([
    [["junk.wasm"], "cannot run junk.wasm: it is not valid WebAssembly"],
    [["--heap", "9G"], "give --heap at most"],
    [["--heap", "9G", "main.ts"], "give --heap at most"],
    [["empty"], "empty has no exercises"],
  ])("refuses %j, and writes nothing", async (args, cause) => {
    const cwd = folderWith({ "main.ts": "", "junk.wasm": "junk", "empty/notes.txt": "" });
    const { code, stderr } = await exportIn(cwd, ...args);
    expect([code > 0, stderr, existsSync(join(cwd, "out"))]).toEqual([true, expect.stringContaining(cause), false]);
  });
});

describe("an exercise", () => {
  const FILE =
    "# Größe\n\nDo `it`.\n\n## Start\n\n```ts\nstart();\n```\n\n## Hint\n\nThink.\n\n## Solution\n\n```ts\nsolve();\n```\n\n## Check\n\nImages: 2, 3\n";

  test("reads alike however it was saved or typed", async () => {
    const forms = [
      FILE,
      `\ufeff${FILE.replaceAll("\n", "\r\n")}`,
      FILE.replace(/^## (\w+)$/gm, (_, name) => `### ${name.toUpperCase()}: `).trim(),
      FILE.replaceAll("\n\n", "\n").replaceAll("```", "~~~").replace("Images: 2, 3", "images 2 and 3."),
      `<!-- coarray exercise 1 -->\n${FILE}`,
    ];
    const cwd = folderWith(Object.fromEntries(forms.map((text, k) => [`course/${k}-form${k}.md`, text])));
    expect((await exportIn(cwd, "course")).code).toBe(0);
    const parts = { title: "Größe", task: "<p>Do <code>it</code>.</p>\n", hint: "<p>Think.</p>\n", counts: [2, 3] };
    expect(JSON.parse(read(cwd, "course.json"))).toEqual(
      forms.map((_, k) => ({ id: `form${k}`, ...parts, start: "start();\n", solution: "solve();\n" })),
    );
  });

  test("keeps markup as text", async () => {
    const task = "Is a <script>b<img src=x> & [c](javascript:d) <code><b>e";
    const cwd = folderWith({ "course/a.md": FILE.replace("Do `it`.", task) });
    expect((await exportIn(cwd, "course")).code).toBe(0);
    expect(JSON.parse(read(cwd, "course.json"))[0].task.match(/<[^>]*>/g)).toEqual(["<p>", "</p>"]);
  });

  test.each([
    [FILE.replace("# Größe", ""), "it has no title"],
    [FILE.replace("## Solution", "## Soluton"), '"Soluton" is none of the headings'],
    [FILE.replace("```ts\nstart();\n```", "start();"), 'it needs a heading "## Start", with one block of code'],
    [FILE.replace("2, 3", "0"), '"Check" takes a line such as'],
    [`${FILE}## Hint\n`, 'it has two headings "Hint"'],
    [`<!-- coarray exercise 2 -->\n${FILE}`, "it has format 2"],
  ])("with a mistake is refused by name: %#", async (text, cause) => {
    const { code, stderr } = await exportIn(folderWith({ "course/a.md": text }), "course");
    expect([code, stderr]).toEqual([1, expect.stringContaining(`course/a.md: ${cause}`)]);
  });
});
