import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, folderWith, ROOT, start } from "../job/support.js";

const page = readFileSync(join(ROOT, "docs/recipes.md"), "utf8");
const files = Object.fromEntries([...page.matchAll(/^```[jt]s\n\/\/ (.*)\n([^]*?)^```/gm)].map((match) => match.slice(1)));

function project(more) {
  const cwd = folderWith({ ...files, ...more });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/coarray"));
  return cwd;
}

test("the server", async () => {
  const [port] = await start(process.execPath, ["server.mjs"], { cwd: project(), env: { PORT: "0" } }).seen(/^\d+(?=\n)/);
  expect(await (await fetch(`http://127.0.0.1:${port}/50`)).text()).toBe("8\n");
});

test("the test", async () => {
  const { code, stdout } = await start(process.execPath, ["count.test.mjs"], { cwd: project() }).done;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/pass 2/)]);
});

test.each([
  ["a b\r\n\nété c d\nlast", "4 lines, 6 words\n"],
  [`${"word ".repeat(30_000)}\n`.repeat(3), "3 lines, 90000 words\n"],
])("the reader: %#", async (text, counts) => {
  const { stdout } = await cli(["run", "-n", 5, "lines.ts", "text"], { cwd: project({ text }) }).done;
  expect(stdout).toBe(counts);
});

test("async I/O", async () => {
  expect((await cli(["run", "-n", 3, "sizes.ts", "text"], { cwd: project({ text: "four" }) }).done).stdout).toBe("12\n");
});
