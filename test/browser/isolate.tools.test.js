// isolate.js, on a host that sends no headers.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { needs } from "../support/tools.js";
import { CHROMIUM, folderWith, openBrowser, ROOT, serveFolder } from "./harness.js";

const PAGE = '<script src="isolate.js"></script>';

describe.runIf(needs(CHROMIUM))("isolate.js", () => {
  let browser, folder, server;
  beforeAll(async () => {
    folder = folderWith({
      "frame.html": '<iframe src="a/"></iframe>',
      "other/index.html": '<script>navigator.serviceWorker.register("worker.js")</script>',
      "other/worker.js": "",
    });
    for (const site of ["a", "b", "other/c"]) {
      folder.write(`${site}/index.html`, PAGE);
      folder.write(`${site}/isolate.js`, readFileSync(join(ROOT, "dist/web/isolate.js")));
    }
    [browser, server] = await Promise.all([openBrowser(), serveFolder(folder.path)]);
  });
  afterAll(async () => {
    await browser.close();
    server.close();
    folder.remove();
  });

  async function newPage() {
    const page = await browser.newPage();
    onTestFinished(() => page.context().close());
    return page;
  }
  const isolation = (page) => page.waitForFunction(() => crossOriginIsolated).then((value) => value.jsonValue());
  /** No user leaves a page sooner, and the script allows for clocks that are this far out. */
  const glance = (page) => page.waitForTimeout(300);

  test("isolates two sites of one origin in one tab, and again after each hard reload", async () => {
    const page = await newPage();
    const session = await page.context().newCDPSession(page);
    for (const site of ["a/", "b/", "a/"]) {
      await page.goto(server.url + site, { waitUntil: "commit" });
      expect(await isolation(page)).toBe(true);
      for (let k = 0; k < 2; k++) {
        await glance(page);
        await Promise.all([page.waitForEvent("framenavigated"), session.send("Page.reload", { ignoreCache: true })]);
        expect(await isolation(page)).toBe(true);
      }
      await glance(page);
    }
  });

  test("isolates a site under the service worker of another", async () => {
    const page = await newPage();
    await page.goto(`${server.url}other/`);
    await page.evaluate(() => navigator.serviceWorker.ready.then(() => undefined));
    await page.goto(`${server.url}other/c/`, { waitUntil: "commit" });
    expect(await isolation(page)).toBe(true);
  });

  test("reloads only once where that cannot help", async () => {
    const page = await newPage();
    let loads = 0;
    page.on("framenavigated", (frame) => (loads += frame.url().endsWith("/a/")));
    await page.goto(`${server.url}frame.html`);
    await expect.poll(() => loads, { timeout: 30_000 }).toBe(2);
    await page.waitForTimeout(1000);
    expect(loads).toBe(2);
  });
});
