// In Chromium, the tests of the playground that Firefox runs too, and those that need a screen of some size.

import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { readPage } from "../docs/pages.js";
import { folderWith, start } from "../job/support.js";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending, ISOLATION, openBrowser, ROOT, serveFolder, startCli } from "./harness.js";
import { describeMessages } from "./messages.js";
import { START } from "./page.js";
import { describePictures } from "./pictures.js";
import { readerOf } from "./reader.js";
import { describeReading } from "./reading.js";
import { describeServing } from "./serving.js";

describe.runIf(needs(CHROMIUM))("in Chromium", { timeout: 240_000 }, () => {
  let browser, server, page, reader;
  beforeAll(async () => {
    [browser, server] = await Promise.all([openBrowser(), startCli("serve", "--port", "0")]);
    reader = readerOf((page = await browser.newPage({ viewport: { width: 1366, height: 650 } })));
  });
  afterAll(() => Promise.all([browser.close(), server.stop()]));

  describePictures(() => ({ page, url: server.url }));
  describeReading(() => ({ page, url: server.url }));
  describeServing(() => page);
  describeMessages(() => page);

  test("the manual's picture has the colours of its four owners", async () => {
    await reader.open(`${server.url}#drafts`);
    await reader.set("#images", "4");
    expect((await reader.run(readPage("docs/teaching/pictures.md").files["table.ts"])).status).toMatch(/^Finished/);
    expect([await reader.texts(".owners span"), await reader.text("#note")]).toEqual([["0", "1", "2", "3"], ""]);
  });

  test("a new AssemblyScript draft runs, and its errors are marked under any name", async () => {
    await reader.open(`${server.url}#drafts`);
    await reader.click("#new");
    await reader.until("#file").toMatch(/^Untitled-\d/);
    await reader.set("#language", "assemblyscript");
    expect((await reader.run()).output).toMatch(/^image \d of \d/);
    await reader.run("absent();");
    await reader.set("#name", "renamed");
    expect([(await reader.run()).output, await reader.marked()]).toEqual([
      expect.stringContaining("renamed.ts:1"),
      ["absent();"],
    ]);
  });

  test("CommonJS runs in a tab of a Node job", async () => {
    const source = 'require("coarray").init().then((world) => console.log(world.sum(world.image)));';
    const job = await startCli("run", "-n", "2", "--tabs", "1", join(folderWith({ "main.js": source }), "main.js"));
    onTestFinished(job.stop);
    await page.goto(job.url);
    expect([(await ending(page)).output, await job.exited]).toEqual(["1", 0]);
  });

  test("an export without assemblyscript says how to install it, and advises no command when its host is down", async () => {
    const cwd = folderWith({ "package.json": '{ "type": "module" }', "node_modules/.keep": "" });
    cpSync(join(ROOT, "dist"), join(cwd, "dist"), { recursive: true });
    const packages = readdirSync(join(ROOT, "node_modules")).filter((name) => name !== "assemblyscript");
    for (const name of ["examples", ...packages.map((name) => `node_modules/${name}`)])
      symlinkSync(join(ROOT, name), join(cwd, name));
    expect(await start(process.execPath, ["dist/cli.js", "serve", "--export", "www"], { cwd }).done).toMatchObject({
      code: 0,
    });
    const host = await serveFolder(join(cwd, "www"), ISOLATION);
    onTestFinished(host.close);
    await reader.open(`${host.url}#waves`);
    expect((await ending(page)).output).toContain("npm install --save-dev assemblyscript");
    await reader.click("[href='#deadlock']");
    await reader.until("#status").toBe("Deadlock");
    host.close();
    await reader.click("[href='#course']");
    await reader.until("#output").toContain("Cannot load course.json from this site. Check your connection");
  });

  describe.each([1366, 390])("at %i pixels", (width) => {
    /** Whether a click would reach the element at each of its corners, or at those of its top `height` pixels. */
    const isInView = (selector, height = Infinity) =>
      page.$eval(
        selector,
        (target, height) => {
          const { left, top, right, bottom } = target.getBoundingClientRect();
          const corners = [
            [left + 6, top + 6],
            [right - 6, Math.min(bottom, top + height) - 6],
          ];
          return corners.every((point) => target.contains(document.elementFromPoint(...point)));
        },
        height,
      );
    const expectInView = (...args) => expect.poll(() => isInView(...args), { timeout: 20_000 }).toBe(true);
    async function open(route) {
      await page.setViewportSize({ width, height: 650 });
      await page.evaluate(() => localStorage.clear()).catch(() => undefined);
      await reader.open(`${server.url}#${route}`);
    }

    test("the reason for a failed check, and an opened solution, are in view", async () => {
      await open("exercise=arrays");
      await reader.check("");
      await expectInView("#output .report");
      await reader.click("#solution summary");
      await expectInView("#solution-text", 200);
    });

    test("a long name hides no button, and Run shows the picture in the place of the reference", async () => {
      await open("drafts");
      await reader.set("#name", "W".repeat(80));
      for (const button of ["#download", "#new", "#open", "#delete", "#share"]) await expectInView(button);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      await reader.click("#show-reference");
      await reader.write(`${START}world.allocate("f64", [2, 16], { name: "u" });`);
      await reader.click("#run");
      await ending(page);
      await expectInView(".picture");
    });
  });
});
