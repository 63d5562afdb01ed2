import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending } from "./harness.js";
import { playground, run, soon, START, textOf, write } from "./page.js";

/** In the first release's format: `console.log("kept")` on 3 images. */
const RELEASED_LINK = "#v=1&language=typescript&images=3&code=eJxLzs8rzs9J1cvJT9dQyk4tKFHSBABINQat";

describe.runIf(needs(CHROMIUM))("the reader's own work", { timeout: 120_000 }, () => {
  const open = playground();
  const menu = (page) => page.locator("#demos a").allTextContents();
  const choose = (page, name, text) =>
    page.setInputFiles("#files", { name, mimeType: "text/plain", buffer: Buffer.from(text) });
  async function linkOf(page) {
    await page.click("#share");
    await page.locator("#link").waitFor();
    return new URL(await page.inputValue("#link")).hash;
  }

  test("edits of a demo outlast a reload, and do not run by themselves", async () => {
    const page = await open("#deadlock");
    await write(page, "for (;;);");
    await page.reload();
    await soon(() => textOf(page)).toBe("for (;;);");
    expect(await page.textContent("#status")).toBe("Ready");
  });

  test("a reset can be undone, by key or after a reload, and later edits do not lose what it set aside", async () => {
    const page = await open("#deadlock");
    await write(page, "// mine");
    await page.click("text=Undo my edits");
    expect(await textOf(page)).toContain("forks");
    await page.locator(".cm-content").press("ControlOrMeta+z");
    expect(await textOf(page)).toBe("// mine");
    await page.click("text=Undo my edits");
    await page.reload();
    await page.click("text=Restore my edits");
    expect(await textOf(page)).toBe("// mine");
    await page.click("text=Undo my edits");
    await write(page, "// other");
    await page.click("text=My programs");
    await soon(() => menu(page)).toEqual(["Deadlock, earlier"]);
    expect(await textOf(page)).toBe("// mine");
  });

  test("drafts have names, run, outlast a reload, and go only when deleted", async () => {
    const page = await open("#drafts");
    await page.click("#run");
    expect((await ending(page)).output.split("\n").sort()).toEqual([0, 1, 2, 3].map((k) => `image ${k} of 4`));
    await page.fill("#name", "Übung <b>1</b>");
    await run(page, `${START}throw new Error("mine");`);
    expect((await ending(page)).output).toMatch(/at Übung-b-1-b\.ts:3:7/);
    await page.click("#new");
    await soon(() => menu(page)).toEqual(["Übung <b>1</b>", "Untitled"]);
    await write(page, "// second");
    await page.reload();
    await soon(() => textOf(page)).toBe("// second");
    page.once("dialog", (dialog) => dialog.dismiss());
    await page.click("#delete");
    expect(await menu(page)).toHaveLength(2);
    page.once("dialog", (dialog) => dialog.accept());
    await page.click("#delete");
    await soon(() => menu(page)).toEqual(["Übung <b>1</b>"]);
    expect(await textOf(page)).toContain('new Error("mine")');
  });

  test("drafts and edits in their first format open", async () => {
    const page = await open("#draft=a-b", {
      before: () => {
        localStorage["coarray-draft-v1:draft=a-b"] = '{"name":"Old","language":"assemblyscript","source":"// old"}';
        localStorage["coarray-draft-v1:draft=damaged"] = "{";
        localStorage["coarray-edits-v1:/#exercise=put"] = '{"source":"// answer","passed":true}';
      },
    });
    expect([await menu(page), await textOf(page)]).toEqual([["Old"], "// old"]);
    expect(await page.inputValue("#language")).toBe("assemblyscript");
    await page.click("text=Course");
    await page.click("text=2. Put ✓");
    await soon(() => textOf(page)).toBe("// answer");
  });

  test("a file opens as Windows saves it, and downloads again", async () => {
    const page = await open("#drafts");
    await choose(page, "my sum.ts", `\ufeff${START}console.log("größe");\n`.replaceAll("\n", "\r\n"));
    await soon(() => page.inputValue("#name")).toBe("my sum");
    await page.selectOption("#language", "assemblyscript");
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
    const text = readFileSync(await download.path(), "utf8");
    expect([download.suggestedFilename(), text]).toEqual(["my-sum.as.ts", `${START}console.log("größe");\n`]);
    await choose(page, "my-sum.as.ts", text);
    await soon(() => page.inputValue("#name")).toBe("my-sum");
    expect(await page.inputValue("#language")).toBe("assemblyscript");
    await choose(page, "photo.ts", "\0\0\x01");
    await page.getByText("photo.ts is not text").waitFor();
    expect(await menu(page)).toEqual(["Untitled", "my sum", "my-sum"]);
  });

  test("two tabs do not write over each other", async () => {
    const first = await open("#drafts");
    const second = await open(first.url(), { beside: first });
    await write(first, "// one");
    await soon(() => textOf(second)).toBe("// one");
    await write(second, "// one, two");
    await soon(() => textOf(first)).toBe("// one, two");
  });

  test("where storage is full, the page says so, and keeps the work while it is open", async () => {
    const page = await open("#deadlock", {
      before: () => {
        Storage.prototype.setItem = () => {
          throw new DOMException("full", "QuotaExceededError");
        };
      },
    });
    await write(page, "// mine");
    await page.getByText("storage is full").waitFor();
    await page.click("text=Course");
    await page.locator("#exercise").waitFor();
    await page.goBack();
    await soon(() => textOf(page)).toBe("// mine");
  });

  test("a link carries every setting, and goes from the screen when one changes", async () => {
    const page = await open("#drafts");
    for (const change of [
      () => page.selectOption("#images", "6"),
      () => page.check("#check"),
      () => page.locator("#slow").press("End"),
      () => write(page, "// shared"),
    ]) {
      await linkOf(page);
      await change();
      expect(await page.isVisible("#link")).toBe(false);
    }
    const other = await open(await linkOf(page));
    const settings = [other.inputValue("#images"), other.isChecked("#check"), other.inputValue("#slow"), textOf(other)];
    expect(await Promise.all(settings)).toEqual(["6", true, "4", "// shared"]);
  });

  test("a released link runs, and edits of it outlast a look at a demo", async () => {
    const page = await open(RELEASED_LINK);
    await page.click("#run");
    expect((await ending(page)).output).toBe("kept\nkept\nkept");
    await write(page, "// edited");
    await page.click("text=Demos");
    await page.getByText("Heat with halos").waitFor();
    await page.goBack();
    await soon(() => textOf(page)).toBe("// edited");
  });
});
