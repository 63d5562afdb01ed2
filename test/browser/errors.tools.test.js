// Errors in the playground, and in a program that `coarray serve` bundles, as the page shows them.

import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending, folderWith, openBrowser, startCli } from "./harness.js";

const MAIN = 'import { f } from "./lib/main.ts";\nf();\n';
const EARLY_END = "Unexpected end of file: a closing bracket or quote may be missing";

describe.runIf(needs(CHROMIUM))("errors in a page", { timeout: 120_000 }, () => {
  let browser, folder, server, page;
  beforeAll(async () => {
    folder = folderWith({ "main.ts": MAIN });
    const serve = ["serve", "-n", "1", "--port", "0", join(folder.path, "main.ts")];
    [browser, server] = await Promise.all([openBrowser(), startCli(...serve)]);
    page = await browser.newPage();
  });
  afterAll(async () => {
    await Promise.all([browser.close(), server.stop()]);
    folder.remove();
  });

  const markedLines = (page) => page.locator(".cm-line:has(.cm-lintRange-error)").allTextContents();

  test.each([
    [
      "a throw",
      'export function f() { throw new Error("no"); }',
      "image 0: Error: no\n    at f (lib/main.ts:1:29)\n    at main.ts:2:1",
    ],
    [
      "a throw in a file with an odd name",
      'export { f } from "../größe 100%.ts";',
      "image 0: Error: odd\n    at f (größe 100%.ts:1:29)\n    at main.ts:2:1",
    ],
    ["a syntax error", '\nlet a = "größe" = = 1;', 'Unexpected "="\n    at lib/main.ts:2:19'],
    ["a missing brace", "export function f() {\n  f();\n\n", `${EARLY_END}\n    at lib/main.ts:2:6`],
    [
      "a missing export",
      "export const g = 1;",
      'No matching export in "lib/main.ts" for import "f"\n    at main.ts:1:10',
    ],
    [
      "a name that the package lacks",
      'import { init, nothing } from "coarray";\nexport const f = () => nothing(init);',
      'No matching export in "coarray" for import "nothing"\n    at lib/main.ts:1:16',
    ],
    ...["node:fs", "fs"].map((name) => [
      `an import of ${name}`,
      `\nexport { readFileSync as f } from "${name}";`,
      `cannot import "${name}": a page has none of Node's modules\n    at lib/main.ts:2:35`,
    ]),
    [
      "a late require of node:fs",
      'export function f() { require("node:fs"); }',
      `image 0: Error: cannot import "node:fs": a page has none of Node's modules\n    at f (lib/main.ts:1:23)\n    at main.ts:2:1`,
    ],
  ])("of a served program: %s", async (_, library, report) => {
    folder.write("größe 100%.ts", 'export function f() { throw new Error("odd"); }');
    folder.write("lib/main.ts", library);
    await page.goto(server.url);
    expect((await ending(page)).output).toBe(report);
    if (report.startsWith("image 0")) expect(await markedLines(page)).not.toContain(MAIN.split("\n")[0]);
  });

  test("of a program in the editor are marked", async () => {
    const playground = await startCli("serve", "-n", "2", "--port", "0");
    onTestFinished(playground.stop);
    await page.goto(`${playground.url}#deadlock`);
    await ending(page);
    for (const [source, report, marked] of [
      ["for (;;) {\nconsole.log(1);\n\n", /end of file.*\n {4}at deadlock\.ts:2:15$/, "console.log(1);"],
      [
        'import { nothing } from "coarray";\nnothing();',
        /module 'coarray' .*'nothing'\n {4}at deadlock\.ts:1:10$/,
        'import { nothing } from "coarray";',
      ],
    ]) {
      await page.locator(".cm-content").focus();
      await page.keyboard.press("ControlOrMeta+a");
      await page.keyboard.insertText(source);
      await page.keyboard.press("ControlOrMeta+Enter");
      await expect.poll(async () => (await ending(page)).output, { timeout: 60_000 }).toMatch(report);
      expect(await markedLines(page)).toContain(marked);
    }
  });
});
