// In Chromium, the tests of the playground that Firefox runs too, and those that need a screen of some size.

import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending, openBrowser, startCli } from "./harness.js";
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
