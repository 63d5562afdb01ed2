import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, folderWith, processesOf, ROOT, start, until } from "../job/support.js";

const page = readFileSync(join(ROOT, "docs/guide/recipes.md"), "utf8");
const pages = page + readFileSync(join(ROOT, "docs/guide/serving.md"), "utf8");
const files = Object.fromEntries([...pages.matchAll(/^```[jt]s\n\/\/ (.*)\n([^]*?)^```/gm)].map((match) => match.slice(1)));

function project(more) {
  const cwd = folderWith({ ...files, ...more });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/coarray"));
  return cwd;
}

async function startServer(cwd, path = "server.mjs") {
  const server = start(process.execPath, [path], { cwd, env: { PORT: "0" } });
  const [port] = await server.seen(/^\d+(?=\n)/);
  const ask = (path) => fetch(`http://127.0.0.1:${port}/${path}`).then(async (it) => `${it.status} ${await it.text()}`);
  return Object.assign(server, { ask, ready: () => until(async () => (await ask("ready")) === "200 ") });
}

test("the server says when it is ready, sheds load, restarts, and drains", { timeout: 120_000 }, async () => {
  expect(files["server.mjs"].split("\n").length).toBeLessThan(25);
  // The images begin to serve only while the file "go" is there, and hold up a call for 1 until it is gone.
  const gate = `import { existsSync } from "node:fs"; while (!existsSync("go")) await new Promise((go) => setTimeout(go, 10));
    await serve((limit: number) => { while (limit === 1 && existsSync("go")) console.log("held"), Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50); return count(limit); });`;
  const cwd = project({ "count.ts": files["count.ts"].replace("await serve(", "const count = (") + gate });
  const server = await startServer(cwd);
  expect(await server.ask("ready")).toBe("503 ");
  const requests = Array.from({ length: 101 }, () => server.ask(50));
  expect(await Promise.race(requests)).toBe("503 QUEUE_FULL\n");
  writeFileSync(join(cwd, "go"), "");
  expect((await Promise.all(requests)).filter((answer) => answer === "200 8\n").length).toBe(100);
  await server.ready();

  const doomed = server.ask(1);
  await server.seen(/held/);
  process.kill(processesOf(server.child.pid).get(1), "SIGKILL");
  expect([await doomed, await server.ask(50)]).toEqual(["500 FAILED_IMAGE\n", "200 8\n"]);

  server.stdout = "";
  const last = server.ask(1);
  await server.seen(/held/);
  process.kill(-server.child.pid, "SIGTERM");
  rmSync(join(cwd, "go"));
  expect([await last, (await server.done).code]).toEqual(["200 1\n", 0]);
});

test("the server's production build needs no source", async () => {
  const cwd = project({ "package.json": '{ "type": "module" }' });
  execFileSync(join(ROOT, "node_modules/.bin/esbuild"), /^npx esbuild (.*)/m.exec(page)[1].split(" "), { cwd, stdio: "pipe" });
  for (const name of ["server.mjs", "count.ts"]) rmSync(join(cwd, name));
  expect(await (await startServer(cwd, "dist/server.js")).ask(50)).toBe("200 8\n");
});

test("the first example of serving.md", async () => {
  expect(await start(process.execPath, ["caller.mjs"], { cwd: project() }).done).toEqual({ code: 0, stdout: "250\n", stderr: "" });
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
