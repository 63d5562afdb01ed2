// A page whose server has a program or a course of the user's own, in any browser.

import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ending, exerciseText, folderWith, startCli } from "./harness.js";
import { readerOf } from "./reader.js";

const COMMON_JS = `const { init } = require("coarray");
if (require.main === module) init().then((world) => world.image || console.log(world.size, ...process.argv.slice(2)));`;
const LIBRARY = 'if (require.main === module) console.log("main");\nmodule.exports = __filename;';
const MIXED = `import "coarray";\n${COMMON_JS.replace("slice(2)", 'slice(2), require("./lib/name.cjs")')}`;

/** `context` gives a page. */
export function describeServing(context) {
  /** Returns the files' folder, and what starts `coarray serve` there, each time in the place of the last. */
  function project(files) {
    const folder = folderWith(files);
    let server;
    onTestFinished(async () => (await server?.stop(), folder.remove()));
    const serve = async (flags, name, ...args) => {
      await server?.stop();
      const port = server ? new URL(server.url).port : "0";
      return (server = await startCli(
        "serve",
        "--port",
        port,
        ...flags,
        ...(name ? [join(folder.path, name)] : []),
        ...args,
      )).url;
    };
    return { folder, serve, page: context(), reader: readerOf(context()) };
  }

  describe("a server", () => {
    test("runs CommonJS, and after a restart its new program and arguments", async () => {
      const { serve, page, reader } = project({ "main.cjs": COMMON_JS, "other.ts": MIXED, "lib/name.cjs": LIBRARY });
      await reader.open(await serve(["-n", "1"], "main.cjs", "old"));
      expect((await ending(page)).output).toBe("1 old");
      await serve(["-n", "2"], "other.ts", "new");
      expect([(await reader.run()).output, await reader.text("#file")]).toEqual(["2 new /lib/name.cjs", "other.ts"]);
    });

    test("keeps answers by course, shows a change of an exercise, and says when the course is done", async () => {
      const put = (start, solution) => exerciseText("Mine", start, `console.log(${solution});`, "1");
      const { folder, serve, reader } = project({ "mine/put.md": put("// first", 1) });
      const url = `${await serve([])}#exercise=put`;
      const state = async () => (
        await reader.open(url),
        Promise.all([".cm-line", ".passed", "#news"].map(reader.text))
      );
      await reader.open(url);
      await reader.write("// of the built-in course");

      await serve([], "mine");
      expect(await state()).toEqual(["// first\n", "", ""]);
      await reader.check("console.log(1);");
      expect(await state()).toEqual(["console.log(1);", " ✓", expect.stringContaining("the course is done")]);
      folder.write("mine/put.md", put("// first", 2));
      expect(await state()).toEqual(["console.log(1);", "", expect.stringContaining("has changed")]);
      folder.write("mine/put.md", put("// second", 2));
      expect(await state()).toEqual(["// second\n", "", expect.stringContaining("has changed")]);
      await reader.click("#reset");
      expect(await state()).toEqual(["console.log(1);", "", ""]);

      await serve([]);
      expect(await state()).toEqual(["// of the built-in course", "", ""]);
    });
  });
}
