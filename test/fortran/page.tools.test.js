import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { compile, inRepository } from "../abi/support.js";
import { CHROMIUM, ending, openBrowser, startCli } from "../browser/harness.js";
import { needs } from "../support/tools.js";
import { needsFortran, program } from "./support.js";

describe.runIf(needs(CHROMIUM) && needsFortran())("Fortran in a page", { timeout: 180_000 }, () => {
  let browser;
  beforeAll(async () => void (browser = await openBrowser()));
  afterAll(() => browser.close());

  async function outputOf(source, ...args) {
    const server = await startCli("serve", "-n", "3", "--port", "0", await compile("fc", source), ...args);
    onTestFinished(server.stop);
    const page = await browser.newPage();
    await page.goto(server.url);
    return (await ending(page)).output;
  }

  test("heat has the checksum of its twins", async () => {
    expect(await outputOf(inRepository("examples/heat.f90"))).toBe("heat: 256 x 256, 500 steps, checksum 0795705c");
  });

  test("a report has the user's lines, and counts images from 1", async () => {
    expect(await outputOf(program("endings.f90"), "trap")).toMatch(
      /^image 2: .*divide by zero\s+at divide \(.*endings.f90:78:1\)\s+at endings \(.*endings.f90:57:1\)$/,
    );
  });
});
