import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { describe, expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending, ROOT } from "./harness.js";
import { markedLines, playground, run, soon, START, write } from "./page.js";

const PHONE = { viewport: { width: 360, height: 740 } };

describe.runIf(needs(CHROMIUM))("help in the page", { timeout: 180_000 }, () => {
  const open = playground();

  test("the editor completes, explains a call, and marks type errors, from the package's declarations", async () => {
    const page = await open("#drafts", { help: true });
    await write(page, `${START}const u = world.allocate("f64", 4);\nu.on(1).putt(3);\nconst fine = process.argv[2];\n`);
    await soon(() => markedLines(page)).toEqual(["u.on(1).putt(3);"]);
    await page.hover(".cm-lintRange-error");
    await page.getByText("Did you mean 'put'").waitFor();
    await page.keyboard.type("world.dist");
    await soon(() => page.locator(".cm-completionLabel").allTextContents()).toEqual(["distribute"]);
    // The list ignores keys for a moment after it opens.
    await page.waitForTimeout(200);
    await page.keyboard.press("Tab");
    await page.keyboard.type('("f64", ');
    await soon(() => page.locator(".explanation b").allTextContents()).toEqual([expect.stringMatching(/^shape:/)]);
    await write(page, `${START}world.sync();`);
    await soon(() => markedLines(page)).toEqual([]);
  });

  test("no demo and no exercise has a type error", async () => {
    const page = await open("#drafts", { help: true });
    const texts = (folder) =>
      readdirSync(join(ROOT, folder)).flatMap((name) =>
        name.includes(".") ? readFileSync(join(ROOT, folder, name), "utf8") : [],
      );
    const blocks = texts("examples/course").flatMap((text) => [...text.matchAll(/^```ts\n([^]*?)^```/gm)]);
    const programs = [...texts("web/demos"), ...blocks.map(([, code]) => code)].filter((text) => text.includes("init"));
    expect(programs.length).toBeGreaterThan(20);
    for (const program of programs) {
      // Its one error shows that the answer has come. The list of errors has also those off the screen.
      await write(page, `missing${programs.indexOf(program)};\n${program}`);
      await page.keyboard.press("ControlOrMeta+Shift+M");
      await soon(() => page.locator(".cm-panel-lint .cm-diagnosticText").allTextContents()).toEqual([
        `Cannot find name 'missing${programs.indexOf(program)}'.`,
      ]);
    }
  });

  test("the language service loads after the first picture", async () => {
    const page = await open("", {
      help: true,
      before: () => {
        globalThis.Worker = class extends Worker {
          constructor(url, options) {
            super(url, options);
            if (url === "language.js")
              globalThis.picturesByThen = document.querySelectorAll("figure:not([hidden])").length;
          }
        };
      },
    });
    await soon(() => page.evaluate(() => globalThis.picturesByThen)).toBe(1);
  });

  test("the reference covers @draw, can be searched, and its links stay in it", async () => {
    const page = await open("#drafts");
    const address = page.url();
    await page.click("#show-reference");
    await page.fill("#search", "@draw HALO");
    await soon(() => page.locator("#reference section:visible > :first-child").allTextContents()).toEqual([
      "@draw",
      "Pictures",
    ]);
    for (const [word, text] of [
      ["lock", /^.*\block/i],
      ["barrier", /\bsync\(/],
    ]) {
      await page.fill("#search", word);
      expect(await page.locator("#reference section:visible").first().textContent()).toMatch(text);
    }
    await page.fill("#search", "");
    await page.click("#reference >> text=Distributed arrays");
    expect([page.url(), await page.$eval("#reference-text", (text) => text.scrollTop > 1000)]).toEqual([address, true]);
    const dead = await page.$$eval("#reference a[href^='#']", (links) =>
      links.map(({ hash }) => hash).filter((hash) => !document.getElementById(hash.slice(1))),
    );
    expect(dead).toEqual([]);
  });

  test("a missing picture is put down to its true cause", async () => {
    const page = await open("#drafts");
    const named = `${START}const u = world.allocate("f64", 4, { name: "u" });`;
    for (const [source, note] of [
      [`// @draw v\n${named}`, /^@draw asks for v, but no coarray has that name. The program has u.$/],
      [`// @draw u colours=owner\n${named}`, /^@draw has no colours=owner\./],
      [`// @draw u\n${named}\nif (true) {`, /^The program ended before it had a coarray to draw.$/],
      [`${START}world.allocate("f64", 4);`, /if it has a name/],
      [`${START}for (const name of ["a", "b"]) world.allocate("f64", 4, { name });`, /^$/],
    ]) {
      await run(page, source);
      await ending(page);
      expect(await page.textContent("#note")).toMatch(note);
    }
    expect(await page.locator("figcaption b").allTextContents()).toEqual(["a", "b"]);
  });

  test("a syntax error and an unknown import are marked at their lines", async () => {
    const page = await open("#drafts");
    await run(page, `${START}if (world.image) {\n  world.sync();\n`);
    expect((await ending(page)).output).toMatch(/Untitled\.ts:[34]:/);
    expect(await markedLines(page)).toHaveLength(1);
    await run(page, '\nimport { innit } from "coarray";\ninnit();');
    expect((await ending(page)).output).not.toContain("blob:");
    expect(await markedLines(page)).toEqual(['import { innit } from "coarray";']);
    expect(await page.textContent("#keys")).toContain("did not load");
  });

  test("one image has a timeline while it runs", async () => {
    const page = await open("#drafts", { colorScheme: "light" });
    await page.selectOption("#images", "1");
    await run(page, `${START}for (;;);`);
    const busyPixels = (canvas) =>
      new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer).filter(
        (pixel) => pixel === 0xffbdd89f,
      ).length;
    await soon(() => page.$eval("#timeline", busyPixels)).toBeGreaterThan(200);
  });

  test("on a phone, eight images have figures, a timeline below their picture, and a report with whole rows", async () => {
    const page = await open("#deadlock", PHONE);
    await page.selectOption("#images", "8");
    await run(
      page,
      `${START}const u = world.allocate("f64", [4, 64], { name: "u" });
u.on((world.image + 1) % 8).section(0).put(1);
world.sync([(world.image + 1) % 8]);`,
    );
    expect((await ending(page)).status).toBe("Deadlock");
    const boxes = (selector) =>
      page.$$eval(selector, (all) => all.map((each) => each.getBoundingClientRect().toJSON()));
    const [[data], [timeline]] = [await boxes("#data"), await boxes("#timeline-card")];
    expect(timeline.top - data.bottom).toBeCloseTo(10, 0);
    expect(await page.locator("#traffic td:not(:empty)").allInnerTexts()).toEqual(Array(8).fill("512"));
    expect(await page.$$eval("#traffic td", (cells) => cells.filter((td) => td.scrollWidth > td.clientWidth))).toEqual(
      [],
    );
    expect(await page.$eval("#traffic td", (td) => getComputedStyle(td).fontSize)).toBe("11px");
    const rows = await boxes(".report .unbroken");
    expect(rows.map(({ height }) => height < 24)).toEqual(Array(8).fill(true));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  test.each([
    ["a laptop, light", { colorScheme: "light" }],
    ["a phone, dark", { ...PHONE, colorScheme: "dark" }],
  ])("axe finds nothing serious on %s", async (_, options) => {
    const page = await open("#deadlock", { ...options, help: true });
    await page.evaluate(axe.source);
    const audit = async () => {
      const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
    };
    await ending(page);
    await audit();
    await run(page, `${START}world.allocate("f64", 4, { name: "u" }).on((world.image + 1) % world.size).put(1);`);
    await ending(page);
    await audit();
    await page.click("text=Course");
    await page.click("#verify");
    await ending(page);
    for (const id of ["#hint", "#solution"]) await page.click(`${id} summary`);
    await audit();
    await page.click("text=My programs");
    await page.click("#show-reference");
    await page.locator("#docs-api").waitFor();
    await audit();
  });
});
