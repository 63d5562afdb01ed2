import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { folderWith, PRELUDE, ROOT, start } from "./support.js";

/** Bundles a caller of `launch` as index.js, which is the name of the package's own module too, and runs it. */
async function runBundled(format, external) {
  const cwd = folderWith({
    "package.json": JSON.stringify({ type: format === "esm" ? "module" : "commonjs" }),
    "caller.ts": 'import { launch } from "coarray"; launch("main.ts", { images: 1 });',
    "main.ts": `${PRELUDE} console.log(size);`,
  });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/coarray"));
  const options = { bundle: true, platform: "node", format, external, outfile: "index.js", logLevel: "error" };
  await build({ ...options, absWorkingDir: cwd, entryPoints: ["caller.ts"] });
  return start(process.execPath, ["index.js"], { cwd }).done;
}

test.each(["esm", "cjs"])("a caller that is bundled as %s is told to mark coarray external", async (format) => {
  const stderr = expect.stringMatching(/Error: coarray cannot be bundled for Node: mark it external/);
  expect(await runBundled(format, [])).toEqual({ code: 1, stdout: "", stderr });
});

test("with coarray external, it runs", async () => {
  expect(await runBundled("esm", ["coarray"])).toEqual({ code: 0, stdout: "1\n", stderr: "" });
});
