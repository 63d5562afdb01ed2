// The playground, as its reader sees it.

import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { openBrowser, startCli } from "./harness.js";

export const START = 'import { init } from "coarray";\nconst world = await init();\n';

/**
 * Serves the playground to the tests of a suite. A page that throws fails its test. The language service takes seconds
 * to start in each page, so it is there only with `help`.
 */
export function playground() {
  let browser,
    server,
    errors = [];
  beforeAll(async () => {
    [browser, server] = await Promise.all([openBrowser(), startCli("serve", "--port", "0")]);
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(errors.splice(0)).toEqual([]);
  });
  afterAll(() => Promise.all([browser.close(), server.stop()]));
  /** `address` is relative to the server's. `options` are those of a new context, or `beside` a page that shares one. */
  return async function open(address, { beside, before, help, ready = "#file:not(:empty)", ...options } = {}) {
    const page = await (beside?.context() ?? (await browser.newContext(options))).newPage();
    page.on("pageerror", (error) => errors.push(error.message)).setDefaultTimeout(90_000);
    if (!help) await page.addInitScript(withoutLanguageService);
    if (before) await page.addInitScript(before);
    await page.goto(new URL(address, server.url).href);
    await page.locator(ready).waitFor();
    return page;
  };
}

function withoutLanguageService() {
  globalThis.Worker = class extends Worker {
    constructor(url, options) {
      super(url === "language.js" ? "absent.js" : url, options);
    }
  };
}

export async function write(page, source) {
  await page.locator(".cm-content").focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(source);
}

export async function run(page, source) {
  await write(page, source);
  await page.keyboard.press("ControlOrMeta+Enter");
}

/** Of a program that fits on the screen. */
export const textOf = async (page) => (await page.locator(".cm-line").allTextContents()).join("\n");
export const markedLines = (page) => page.locator(".cm-line:has(.cm-lintRange-error)").allTextContents();
export const soon = (read) => expect.poll(read, { timeout: 60_000 });
