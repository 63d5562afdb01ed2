// COARRAY_NEWEST_NODE is the path of the newest Node, which .ci/run installs.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { CLI } from "../support/cli.js";
import { needs } from "../support/tools.js";
import { EVERY_REACH, folder, inRepository, needsClang, run, save } from "./support.js";

const node = process.env.COARRAY_NEWEST_NODE ?? "$COARRAY_NEWEST_NODE";
const PROGRAM = inRepository("test/abi/fixtures/v1.wasm");

describe.runIf(needs(node))("the newest Node", () => {
  test.each(EVERY_REACH)("runs a compiled program with --procs %s", async (processes) => {
    const result = await run(PROGRAM, 4, processes, [], { node });
    expect(result).toMatchObject({
      code: 0,
      stderr: "image 3 failed: it called failImage()\n",
      lines: ["ok", "ok", "ok"],
    });
  });

  test.runIf(needsClang())("runs a C program, which takes it longer to compile", async () => {
    const result = await run(inRepository("test/abi/programs/shmem.c"), 3, 1, [], { node });
    expect(result).toMatchObject({ code: 0, stderr: "", lines: ["ok", "ok", "ok"] });
  });

  test.each([
    ["it", node],
    ["this one", process.execPath],
  ])("%s has V8's flags as before, once the program is compiled", (_, executable) => {
    // The tag is a hash of the flags.
    const script = `import { cachedDataVersionTag as tag } from "node:v8";
      import { launch } from ${JSON.stringify(CLI.replace("cli.js", "index.js"))};
      const before = tag();
      await launch(${JSON.stringify(PROGRAM)}, { images: 4, onOutput() {} });
      console.log(tag() === before);`;
    expect(execFileSync(executable, [save("flags.mjs", script)], { cwd: folder, encoding: "utf8" })).toBe("true\n");
  });
});
