// `coarray serve --export`, as far as it needs no browser.

import { existsSync, linkSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exportSite } from "../../host/cli/export.ts";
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

  test("without its manifest replaces and removes nothing", async () => {
    const cwd = folderWith({ "main.ts": "" });
    await exportIn(cwd, "main.ts");
    rmSync(join(cwd, "out/coarray-export.json"));
    for (const name of ["page.css", "chunk-ABCD1234.js"]) writeFileSync(join(cwd, "out", name), "mine");
    expect(await exportIn(cwd, "main.ts")).toMatchObject({ code: 1, stderr: expect.stringContaining("page.css is") });
    expect([read(cwd, "page.css"), read(cwd, "chunk-ABCD1234.js")]).toEqual(["mine", "mine"]);
  });

  describe("into a folder", () => {
    const write = (cwd, files) =>
      exportSite(new Map(Object.entries(files).map(([name, text]) => [name, () => text])), join(cwd, "out"));
    /** Format 1, of a.js with the text "old". */
    const MANIFEST =
      '{"version":1,"files":{"a.js":"cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4"}}';

    test("replaces what a stored manifest lists, and leaves a hard link to it alone", async () => {
      const cwd = folderWith({ "out/a.js": "old", "out/coarray-export.json": MANIFEST });
      linkSync(join(cwd, "out/a.js"), join(cwd, "backup.js"));
      await write(cwd, { "a.js": "new" });
      expect([read(cwd, "a.js"), read(cwd, "../backup.js")]).toEqual(["new", "old"]);
    });

    test.each([
      ["a.js", "../absent"],
      ["a.js", "../old"],
      ["b.js", "../absent"],
      ["coarray-export.json", "../absent"],
      ["coarray-export.json", "../manifest"],
    ])("refuses a link from %s to %s", async (name, target) => {
      const cwd = folderWith({ old: "old", manifest: MANIFEST, "out/coarray-export.json": MANIFEST });
      rmSync(join(cwd, "out", name), { force: true });
      symlinkSync(target, join(cwd, "out", name));
      await expect(write(cwd, { "a.js": "new", "b.js": "new" })).rejects.toThrow(`${name} is there`);
      expect([existsSync(join(cwd, "absent")), read(cwd, "../old"), read(cwd, "../manifest")]).toEqual([
        false,
        "old",
        MANIFEST,
      ]);
    });

    test.each(['{"version":1}', '{"version":1,"files":null}', '{"version":2,"files":{}}', "null"])(
      "refuses the manifest %s",
      async (text) => {
        const cwd = folderWith({ "out/coarray-export.json": text });
        await expect(write(cwd, { "a.js": "" })).rejects.toThrow("coarray-export.json is there");
      },
    );
  });

  test.each([
    [["--export", "mine"], "`coarray serve --export site mine`"],
    [["--export", "main.ts"], "`coarray serve --export site main.ts`"],
    [["main.ts", "7", "--export", "out"], "`coarray serve --export out main.ts`"],
    [["mine", "--export=out"], "`coarray serve --export out mine`"],
  ])("refuses %j, with the right spelling", async (args, spelling) => {
    const cwd = folderWith({ "main.ts": "", "mine/a.md": "# A\n## Start\n## Solution\n" });
    expect(await cli(["serve", ...args], { cwd }).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(spelling),
    });
    expect(readdirSync(cwd, { recursive: true }).sort()).toEqual(["main.ts", "mine", "mine/a.md"]);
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
