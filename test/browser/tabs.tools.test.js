import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { cli } from "../job/support.js";
import { CLI } from "../support/cli.js";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending, folderWith, openBrowser, ROOT, serveFolder, startCli } from "./harness.js";

const SURVIVORS = `import { init } from "coarray";
const world = await init();
const a = world.allocate("f64", [64, 64]);
const [next, previous] = [1, world.size - 1].map((step) => (world.image + step) % world.size);
a.on(next).section(null, 3).put(world.image + 1);
world.sync();
const where: string = "versions" in process ? "node" : "tab";
console.log(\`\${world.image} in \${where} got \${a.at(63, 3) === previous + 1}, sum \${world.sum(world.image)}\`);
try {
  for (;;) {
    world.sync();
    await new Promise((wake) => setTimeout(wake, 20));
  }
} catch (error) {
  const team = world.split(0);
  console.log(\`\${world.image} caught \${error.code}, failed [\${world.failedImages()}], sum \${team.sum(world.image)}\`);
}
`;

const START = 'import { init } from "coarray";\nconst world = await init();\n';
const ENDLESS = `${START}world.sync();\nconsole.log("up", world.image);\nfor (;;) { world.sync(); await new Promise((wake) => setTimeout(wake, 20)); }`;

describe.runIf(needs(CHROMIUM))("tabs in a Node job", { timeout: 300_000 }, () => {
  let browser, folder, job;
  beforeAll(async () => {
    browser = await openBrowser();
    folder = folderWith({ "survivors.ts": SURVIVORS, "endless.ts": ENDLESS });
  });
  afterEach(() => Promise.all([job?.stop(), ...browser.contexts().map((context) => context.close())]));
  afterAll(async () => {
    await browser.close();
    folder.remove();
  });

  async function openTab(url) {
    const page = await browser.newPage();
    await page.goto(url);
    return page;
  }
  const opens = (page, origin) =>
    page.evaluate(
      (url) =>
        new Promise((resolve) => {
          Object.assign(new WebSocket(url), { onopen: () => resolve(true), onerror: () => resolve(false) });
        }),
      origin.replace("http", "ws"),
    );
  const printed = (text) => vi.waitFor(() => expect(job.output()).toContain(text), { timeout: 60_000 });

  test("two tabs and a Node process exchange data, and a closed tab's images have failed", async () => {
    job = await startCli("run", "-n", "6", "--tabs", "2", join(folder.path, "survivors.ts"));
    const link = new URL(job.url);
    expect(link.hostname + link.pathname + link.search).toBe("127.0.0.1/");
    expect(link.hash).toMatch(/^#token=.{20,}/);

    // A tab that leaves while the job waits for more harms nothing.
    const impatient = await openTab(job.url);
    await impatient.getByText("Waiting for 1 more tab").waitFor();
    await impatient.reload();
    await impatient.getByText("Waiting for 1 more tab").waitFor();
    const tabs = [impatient, await openTab(job.url)];
    for (let image = 0; image < 6; image++) await printed(`${image} in ${image < 2 ? "node" : "tab"} got true, sum 15`);
    expect((await ending(await openTab(job.url))).output).toBe("the job has all the tabs that it has room for");
    expect(job.output().match(/^A tab .*/gm)).toEqual([
      "A tab has joined: 1 of 2 tabs",
      "A tab has left: 0 of 2 tabs",
      "A tab has joined: 1 of 2 tabs",
      "A tab has joined: 2 of 2 tabs",
      "A tab was turned away: the job has 2 of 2 tabs already",
    ]);

    await tabs[1].close();
    expect(await job.exited).toBe(0);
    expect(job.output()).toContain("images 4, 5 failed: process 2 was a tab");
    for (let image = 0; image < 4; image++)
      expect(job.output()).toContain(`${image} caught FAILED_IMAGE, failed [4,5], sum 6`);
    const { status, output } = await ending(tabs[0]);
    expect(status).toBe("The job has finished");
    expect(await tabs[0].innerText("#about")).toMatch(
      /^This tab ran images 2, 3 of the 6 in survivors\.ts\s+You can close it\.\s+images 4, 5 failed: process 2 was a tab/,
    );
    expect(
      output
        .split("\n")
        .map((line) => line[0])
        .sort(),
    ).toEqual(["2", "2", "3", "3"]);
  });

  test("a wrong secret and a page of another origin are refused, and the program is not served", async () => {
    const program = folder.write(
      "throws.ts",
      'import { init } from "coarray";\nconst { image } = await init();\n' +
        'if (image === 1) throw new RangeError("in the tab");\n',
    );
    job = await startCli("run", "--tabs", "1", "-n", "2", program);
    const { origin } = new URL(job.url);
    expect((await ending(await openTab(`${origin}/#token=guess`))).output).toContain("wrong secret");
    await printed("refused a connection from 127.0.0.1: wrong secret");
    expect(job.output()).toContain("; so far 0 of 1 tab came");
    expect((await ending(await openTab(origin))).output).toContain("lacks the job's secret");
    for (const name of ["program.js", "throws.ts"]) expect((await fetch(`${origin}/${name}`)).status).toBe(404);

    folder.write("index.html", "");
    const elsewhere = await serveFolder(folder.path);
    expect(await opens(await openTab(elsewhere.url), origin)).toBe(false);
    expect(await opens(await openTab(origin), origin)).toBe(true);
    elsewhere.close();

    expect((await ending(await openTab(job.url))).status).toBe("The job ended with exit code 1");
    expect(await job.exited).toBe(1);
    expect(job.output()).toMatch(/image 1: RangeError: in the tab\n +at throws\.ts:3:/);
  });

  test("all images run one version, whatever is edited while the job waits", async () => {
    const write = (version) => {
      folder.write("edited/lib/a.ts", `export const a: number = ${version};`);
      folder.write("edited/b.json", `${version}`);
      folder.write("edited/c.cjs", `exports.c = ${version};`);
      folder.write("edited/late.js", `export default ${version};`);
      return folder.write(
        "edited/main.ts",
        `${START}import { a } from "./lib/a.js"; import b from "./b.json"; import { c } from "./c.cjs";
        console.log("versions", ${version}, a, b, c, (await import("./late.js")).default);`,
      );
    };
    job = await startCli("run", "-n", "3", "--procs", "2", "--tabs", "1", write(1));
    write(2);
    await openTab(job.url);
    expect([await job.exited, job.output().match(/^versions.*/gm)]).toEqual([0, Array(3).fill("versions 1 1 1 1 1")]);
    expect(job.output()).toContain("main.ts has changed: all images run the program as it was");
  });

  test("a package that changes while the job waits ends it", async () => {
    const write = (version) => folder.write("packed/node_modules/p/index.js", `exports.version = ${version};`);
    write(1);
    job = await startCli("run", "-n", "2", "--tabs", "1", folder.write("packed/main.ts", 'import "p";'));
    write(2);
    const cause = "node_modules/p/index.js has changed or gone while the job waited";
    expect((await ending(await openTab(job.url))).output).toContain(cause);
    expect([await job.exited, job.output()]).toEqual([1, expect.stringContaining(cause)]);
  });

  test.each([
    ['import "node:fs";', `cannot import "node:fs": a page has none of Node's modules\n    at lib/main.ts:2:8`],
    [
      'export { nothing } from "coarray";',
      'No matching export in "coarray" for import "nothing"\n    at lib/main.ts:2:10',
    ],
    ["let a = = 1;", 'Unexpected "="\n    at lib/main.ts:2:9'],
  ])("a program with `%s` is refused before any tab comes", (line, cause) => {
    folder.write("refused/lib/main.ts", `\n${line}`);
    const main = folder.write("refused/main.ts", 'export * from "./lib/main.ts";');
    const ran = spawnSync(process.execPath, [CLI, "run", "--tabs", "1", main], { encoding: "utf8", timeout: 60_000 });
    expect([ran.status, ran.stderr]).toEqual([1, `coarray: ${cause}\n`]);
  });

  test("Node's modules may be imported where no tab runs the import", async () => {
    folder.write("lazy/io.ts", 'export { EOL } from "node:os";');
    folder.write("lazy/node_modules/p/package.json", '{ "type": "module", "main": "index.js", "sideEffects": false }');
    folder.write("lazy/node_modules/p/index.js", 'export * from "./io.js"; export const one = 1;');
    folder.write("lazy/node_modules/p/io.js", 'export { EOL } from "node:os";');
    const main = `${START}import { Stats } from "node:fs"; import { one } from "p";
      let unused: Stats, text = \`\nimport { nothing } from "coarray";\n\`;
      if (world.image === 0) console.log("got", (await import("./io.ts")).EOL.length, (await import("node:path")).sep);
      world.sum(one);`;
    job = await startCli("run", "-n", "2", "--tabs", "1", folder.write("lazy/main.ts", main));
    await openTab(job.url);
    expect([await job.exited, job.output()]).toEqual([0, expect.stringContaining("got 1 /")]);
  });

  describe("every tab says what has ended the job", () => {
    async function begin(program = join(folder.path, "endless.ts")) {
      job = await startCli("run", "-n", "3", "--tabs", "2", program);
      const first = await openTab(job.url);
      await first.getByText("Waiting for 1 more tab").waitFor();
      const tabs = [first, await openTab(job.url)];
      for (const image of [1, 2]) await printed(`up ${image}`);
      return tabs;
    }
    async function expectReport(tab, report) {
      expect((await ending(tab)).output).toMatch(report);
      expect(await tab.innerText("#about")).not.toMatch(/Keep it open|runs image/);
    }

    test("a deadlock", async () => {
      const tabs = await begin(folder.write("stuck.ts", ENDLESS.replace(/for \(.*/, "world.event().wait();")));
      for (const tab of tabs) await expectReport(tab, /deadlock: all 3 running images are waiting[^]* stuck\.ts:5$/);
    });

    test.each([
      ["SIGINT", /interrupted by Ctrl-C/],
      ["SIGKILL", /lost its connection to the job/],
    ])("%s", async (signal, report) => {
      const tabs = await begin();
      job.kill(signal);
      for (const tab of tabs) await expectReport(tab, report);
    });

    test("Ctrl-C before the start", async () => {
      job = await startCli("run", "-n", "3", "--tabs", "2", join(folder.path, "endless.ts"));
      const tab = await openTab(job.url);
      await tab.getByText("Waiting for 1 more tab").waitFor();
      job.kill("SIGINT");
      await expectReport(tab, /ended before it began\n.*interrupted by Ctrl-C/);
    });

    test("a reload, after which the server is gone before the page's script has come", async () => {
      const tabs = await begin();
      // The page comes while the job runs, and its script does not.
      await tabs[1].route("**/join.js", (route) => job.exited.then(() => route.continue()));
      await tabs[1].reload();
      await expectReport(tabs[0], /FAILED_IMAGE[^]*image 2 failed: process 2 was a tab, which was closed/);
      expect((await ending(tabs[1])).status).toBe("Not in the job");
      expect(await tabs[1].innerText("#about")).toContain("The job has ended");
    });

    test("a reload that the others outlive", async () => {
      const tabs = await begin(folder.write("idle.ts", ENDLESS.replace(/for \(.*/, "setInterval(() => {}, 1000);")));
      await tabs[1].reload();
      await expectReport(tabs[1], /ran image 2 of the 3 in idle\.ts, and has left the job by a reload/);
      await tabs[0].getByText("image 2 failed: process 2 was a tab").waitFor();
      expect(await tabs[0].textContent("#status")).toBe("Running");
    });
  });

  test.each([
    ["--timeout", 124, "timeout: the job has run for 0.5 s\n  no image has begun: 0 of 2 tabs came\n"],
    ["--join-timeout", 1, "coarray: 0 of 2 tabs came within 0.5 s\n"],
  ])("%s before the start says how many tabs came", async (flag, exitCode, report) => {
    const { code, stderr } = await cli(["run", "-n", "6", "--tabs", "2", flag, "0.5", join(folder.path, "endless.ts")])
      .done;
    // On a busy machine the time may run out before the link is printed.
    expect([code, stderr.replace(/^The job begins.*\n.*\n/m, "")]).toEqual([exitCode, report]);
  });

  test("a tab joins through a tunnel from another port, and a page of another origin does not", async () => {
    job = await startCli(
      "run",
      "-n",
      "2",
      "--tabs",
      "1",
      folder.write("sum.ts", `${START}console.log(world.sum(21));`),
    );
    const link = new URL(job.url);
    const { port } = link;
    const tunnel = createServer((near) => {
      const far = connect(port, "127.0.0.1");
      for (const socket of [near, far]) socket.on("error", () => [near, far].forEach((end) => end.destroy()));
      near.pipe(far).pipe(near);
    });
    await once(tunnel.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void tunnel.close());
    link.host = `localhost:${tunnel.address().port}`;

    folder.write("index.html", "");
    const elsewhere = await serveFolder(folder.path);
    onTestFinished(elsewhere.close);
    expect(await opens(await openTab(elsewhere.url), link.origin)).toBe(false);
    await printed("its origin is not allowed");

    expect(await ending(await openTab(link.href))).toEqual({ status: "The job has finished", output: "42" });
    expect(await job.exited).toBe(0);
  });

  test.runIf(needs("openssl"))("a compiled program runs in a tab and two Node processes, over HTTPS", async () => {
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(folder.path, name));
    execFileSync(
      "openssl",
      [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-keyout",
        key,
        "-out",
        cert,
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
      ],
      { stdio: "ignore" },
    );
    const program = join(ROOT, "test/abi/fixtures/v1.wasm");
    job = await startCli(
      "run",
      "-n",
      "4",
      "--procs",
      "2",
      "--tabs",
      "1",
      "--tls-cert",
      cert,
      "--tls-key",
      key,
      program,
    );
    expect(job.url).toMatch(/^https:/);
    await (await browser.newPage({ ignoreHTTPSErrors: true })).goto(job.url);
    expect([await job.exited, job.output().match(/^ok$/gm)], job.output()).toEqual([0, ["ok", "ok", "ok"]]);
  });
});
