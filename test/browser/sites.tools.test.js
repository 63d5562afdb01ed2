// The ways in which a page comes to a browser: `coarray serve`, its export, and Vite.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { CLI } from "../support/cli.js";
import { readPage } from "../docs/pages.js";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending, folderWith, ISOLATION, openBrowser, ROOT, serveFolder, startCli } from "./harness.js";

const FILES = {
  "app/lib/triple.ts":
    "export function triple(n: number): number {\n  if (n < 0) throw new Error(`${n} is negative`);\n  return 3 * n;\n}\n",
  "app/main.ts": `import { init } from "coarray";
import { triple } from "./lib/triple.js";
const world = await init();
world.allocate("f64", [2, 3], { name: "u", fill: world.image });
const total = world.sum(triple(Number(process.argv[2])));
if (world.image === 0) console.log("total", total);
export default total;`,
  "app/private.txt": "not part of the program",
};

const VITE_APP = {
  "index.html": '<script type="module" src="./page.ts"></script>',
  "single.ts": 'import { init } from "coarray";\nconst one: number = 1;\nexport default (await init()).sum(one);',
  "page.ts": `import { launch } from "coarray";
import bundled from "./main.ts?worker&url";
const results = [];
for (const program of [new URL("./single.ts", import.meta.url), bundled]) {
  const job = await launch(program, { images: 2, args: ["5"] });
  results.push(await job.done);
}
document.body.innerHTML = "<pre></pre>";
document.body.firstChild.textContent = JSON.stringify(results);`,
};

describe.runIf(needs(CHROMIUM))("sites", { timeout: 240_000 }, () => {
  let browser, folder;
  beforeAll(async () => {
    browser = await openBrowser();
    folder = folderWith(FILES);
  });
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  afterAll(async () => {
    await browser.close();
    folder.remove();
  });

  const coarray = (...args) => spawnSync(process.execPath, [CLI, ...args], { cwd: folder.path, encoding: "utf8" });
  async function visit(url, requests = []) {
    const page = await browser.newPage();
    page.setDefaultTimeout(90_000);
    page.context().on("request", (request) => requests.push(request.url()));
    await page.goto(url);
    return page;
  }

  test("serve runs a user's program as it is on disk, and serves nothing else", async () => {
    const server = await startCli("serve", "-n", "5", "--port", "0", join(folder.path, "app/main.ts"), "2");
    onTestFinished(server.stop);
    const page = await visit(server.url);
    expect((await ending(page)).output).toBe("total 30");
    expect(await page.locator(".owners span").count()).toBe(5);

    const rerun = async (triple, report) => {
      folder.write("app/lib/triple.ts", triple);
      await page.click("#run");
      await page.getByText(report).waitFor();
    };
    await rerun(
      FILES["app/lib/triple.ts"].replace("<", ">"),
      /Error: 2 is negative\s+at triple \(lib\/triple\.ts:2:\d+\)\s+at main\.ts:5:/,
    );
    await rerun("\nexport function (", /Expected identifier.*\s+at lib\/triple\.ts:2:/);
    await rerun(FILES["app/lib/triple.ts"], "total 30");

    const { port } = new URL(server.url);
    const ask = (path, headers) =>
      new Promise((resolve) =>
        get({ host: "127.0.0.1", port, path, headers }, (response) => resolve(response.resume())),
      );
    const { headers } = await ask("/");
    for (const [name, value] of Object.entries(ISOLATION)) expect(headers[name.toLowerCase()]).toBe(value);
    for (const path of ["/private.txt", "/app/private.txt", "/../cli.js", "/%2e%2e/cli.js"])
      expect((await ask(path)).statusCode).toBe(404);
    expect((await ask("/program.js", { host: "example.test" })).statusCode).toBe(403);
    expect(coarray("serve", "--port", port)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`cannot listen on port ${port}`),
    });
  });

  test("serve refuses what it cannot do, and then writes nothing", () => {
    folder.write("broken.ts", "let = = 1");
    expect(coarray("serve", "absent.ts")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("cannot find the program"),
    });
    expect(coarray("serve", "-n", "0").status).toBe(2);
    expect(coarray("serve", "--export", "out", "broken.ts")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("broken.ts:1:"),
    });
    expect(existsSync(join(folder.path, "out"))).toBe(false);
  });

  test("exported sites work under any path of a server with no special headers, and need no other origin", async () => {
    expect(coarray("serve", "--export", "www/some/where").status).toBe(0);
    expect(coarray("serve", "--export", "www/own", "-n", "2", "app/main.ts", "7").status).toBe(0);
    const server = await serveFolder(join(folder.path, "www"));
    onTestFinished(server.close);
    const requests = [];
    const page = await visit(`${server.url}some/where/#transpose`, requests);
    await page.getByText("57600 of 57600 in place").waitFor();
    expect(requests.filter((url) => /binaryen/.test(url))).toEqual([]);
    await page.click("text=AssemblyScript");
    await page.locator("figcaption", { hasText: "height" }).waitFor();
    expect(requests.filter((url) => !url.startsWith(`${server.url}some/where/`) && !url.startsWith("blob:"))).toEqual(
      [],
    );
    await page.close();
    await (await visit(`${server.url}own/`)).getByText("total 42").waitFor();
  });

  describe("a Vite app, with the packed package", () => {
    let vite, config;
    beforeAll(async () => {
      vite = await import("vite");
      const root = join(folder.path, "app"),
        installed = join(root, "node_modules/coarray");
      for (const [name, text] of Object.entries(VITE_APP)) folder.write(`app/${name}`, text);
      mkdirSync(installed, { recursive: true });
      const packed = execFileSync("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder.path], {
        cwd: ROOT,
        encoding: "utf8",
      });
      execFileSync("tar", [
        "xzf",
        join(folder.path, packed.trim().split("\n").at(-1)),
        "-C",
        installed,
        "--strip-components=1",
      ]);
      const text = readPage("docs/guide/browser.md").files["vite.config.js"];
      const { default: given } = await import(folder.write("vite.config.mjs", text));
      const server = { ...given.server, host: "127.0.0.1", port: 0 };
      config = { ...given, root, server, configFile: false, logLevel: "error" };
    }, 240_000);

    const resultsAt = async (url) => JSON.parse(await (await visit(url)).textContent("pre"));
    const RIGHT = [
      { exitCode: 0, results: [2, 2] },
      { exitCode: 0, results: [30, 30] },
    ];

    test("in development", async () => {
      const server = await (await vite.createServer(config)).listen();
      onTestFinished(() => server.close());
      expect(await resultsAt(server.resolvedUrls.local[0])).toEqual(RIGHT);
    });

    test("built for production", async () => {
      await vite.build(config);
      const server = await serveFolder(join(config.root, "dist"), ISOLATION);
      onTestFinished(server.close);
      expect(await resultsAt(server.url)).toEqual(RIGHT);
    });
  });
});
