import { readdirSync, readFileSync } from "node:fs";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { compile, inRepository, needsClang, overSockets, run } from "../abi/support.js";
import { CHROMIUM, ending, openBrowser, startCli } from "../browser/harness.js";
import { needs } from "../support/tools.js";

const sources = readdirSync(inRepository("test/mpi/chapters"))
  .filter((name) => name.endsWith(".c"))
  .map((name) => inRepository(`test/mpi/chapters/${name}`));
const cases = sources.flatMap((path) => readFileSync(path, "utf8").match(/^CASE\(/gm) ?? []);
const PASSED = `${cases.length} cases have passed`;

describe.runIf(needsClang())("every chapter of MPI", { timeout: 180_000 }, () => {
  let program;
  beforeAll(async () => void (program = await compile("cc", ...sources)));

  test.each([
    [3, 1],
    [6, 2],
    [5, overSockets(2)],
    [4, overSockets(4)],
  ])("on %i ranks with --procs %s", async (ranks, processes) => {
    expect(await run(program, ranks, processes)).toMatchObject({ stderr: "", code: 0, lines: [PASSED] });
  });

  test.runIf(needs(CHROMIUM))("in a page", async () => {
    const browser = await openBrowser();
    onTestFinished(() => browser.close());
    // One case keeps two windows of some 90 MiB at a time.
    const server = await startCli("serve", "-n", "3", "--port", "0", "--heap", "512M", program);
    onTestFinished(server.stop);
    const page = await browser.newPage();
    await page.goto(server.url);
    expect((await ending(page)).output).toBe(PASSED);
  });
});
