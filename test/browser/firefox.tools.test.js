// The conformance suite, reports of errors and the demos, in an engine that is not V8.

import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { describeErrors } from "./errors.js";
import { FIREFOX, openFirefox } from "./firefox.js";
import { ending, ISOLATION, serveFolder, startCli } from "./harness.js";
import { describeConformance, launchFolder } from "./launch-page.js";
import { describeMessages } from "./messages.js";
import { describePictures } from "./pictures.js";
import { describeReading } from "./reading.js";
import { describeServing } from "./serving.js";

describe.runIf(needs(FIREFOX))("in Firefox", { timeout: 300_000 }, () => {
  let folder, server, playground, page;
  beforeAll(async () => {
    folder = launchFolder();
    [page, server, playground] = await Promise.all([
      openFirefox(),
      serveFolder(folder.path, ISOLATION),
      startCli("serve", "--port", "0"),
    ]);
  });
  afterAll(async () => {
    await Promise.all([page.close(), playground.stop()]);
    server.close();
    folder.remove();
  });

  describe("launch", () => {
    beforeAll(() => page.goto(server.url));
    describeErrors(() => ({ page, folder }), 1);
    describeConformance(() => page);
  });

  describePictures(() => ({ page, url: playground.url }));
  describeReading(() => ({ page, url: playground.url }));
  describeServing(() => page);
  describeMessages(() => page);

  test.each([
    ["heat", "Finished", /^heat put in: +180000\.000\nheat in the plate: 180000\.000$/],
    ["life", "Finished", /population: \d+/],
    ["transpose", "Finished", /^57600 of 57600 in place$/],
    ["mandelbrot", "Finished", /\d+ points in the set/],
    ["lost-update", "Finished", /^locked: counted (\d+) of \1$/m],
    ["deadlock", "Deadlock", /^deadlock: all 4 running images are waiting[^]* deadlock\.ts:\d+$/m],
    ["waves", "Finished", /\d+/],
  ])("the demo %s runs, and draws", async (demo, verdict, text) => {
    await page.goto(`${playground.url}#${demo}`);
    const { status, output } = await ending(page);
    const colors = await page.evaluate(() => {
      const canvas = document.querySelector("#pictures canvas");
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return new Set(new Uint32Array(data.buffer)).size;
    });
    expect([status, output]).toEqual([expect.stringContaining(verdict), expect.stringMatching(text)]);
    expect(colors).toBeGreaterThan(1);
  });
});
