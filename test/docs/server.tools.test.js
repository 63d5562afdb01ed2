import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { processesOf, ROOT, start, until } from "../job/support.js";
import { projectWith, readPage } from "./pages.js";

const { files, unnamed } = readPage("docs/guide/serving.md");
const project = (more) => projectWith({ ...files, ...more });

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
  const flags = unnamed
    .find(({ text }) => text.startsWith("npx esbuild"))
    .text.trim()
    .split(" ")
    .slice(2);
  execFileSync(join(ROOT, "node_modules/.bin/esbuild"), flags, { cwd, stdio: "pipe" });
  for (const name of ["server.mjs", "count.ts"]) rmSync(join(cwd, name));
  expect(await (await startServer(cwd, "dist/server.js")).ask(50)).toBe("200 8\n");
});
