import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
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

describe.runIf(needs(CHROMIUM))("tabs in a Node job", { timeout: 300_000 }, () => {
  let browser, folder, job;
  beforeAll(async () => {
    browser = await openBrowser();
    folder = folderWith({ "survivors.ts": SURVIVORS });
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

    await tabs[1].close();
    expect(await job.exited).toBe(0);
    expect(job.output()).toContain("images 4, 5 failed: process 2 was a tab");
    for (let image = 0; image < 4; image++)
      expect(job.output()).toContain(`${image} caught FAILED_IMAGE, failed [4,5], sum 6`);
    const { status, output } = await ending(tabs[0]);
    expect(status).toBe("The job has finished");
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
    expect((await ending(await openTab(origin))).output).toContain("lacks the job's secret");
    for (const name of ["program.js", "throws.ts"]) expect((await fetch(`${origin}/${name}`)).status).toBe(404);

    folder.write("index.html", "");
    const elsewhere = await serveFolder(folder.path);
    const opens = (page) =>
      page.evaluate(
        (url) =>
          new Promise((resolve) => {
            Object.assign(new WebSocket(url), { onopen: () => resolve(true), onerror: () => resolve(false) });
          }),
        origin.replace("http", "ws"),
      );
    expect(await opens(await openTab(elsewhere.url))).toBe(false);
    expect(await opens(await openTab(origin))).toBe(true);
    elsewhere.close();

    expect((await ending(await openTab(job.url))).status).toBe("The job ended with exit code 1");
    expect(await job.exited).toBe(1);
    expect(job.output()).toMatch(/image 1: RangeError: in the tab\n +at throws\.ts:3:/);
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
