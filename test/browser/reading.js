// What the playground keeps, marks and advises, in any browser.

import { describe, expect, test } from "vitest";
import { ending } from "./harness.js";
import { START } from "./page.js";
import { readerOf } from "./reader.js";

/** `context` gives a page, and the address of a playground. */
export function describeReading(context) {
  async function open(route) {
    const { page, url } = context();
    const reader = readerOf(page);
    await reader.open(`${url}#drafts`);
    await page.evaluate(() => localStorage.clear());
    await page.evaluate((hash) => void (location.hash = hash), route);
    await reader.until("#file").toBe(route.startsWith("exercise") ? `${route.slice(9)}.ts` : "Untitled.ts");
    return { page, reader };
  }

  describe("the reader", () => {
    test("finds the controls as they were left, and each exercise as its text assumes", async () => {
      const { page, reader } = await open("exercise=sync");
      expect((await reader.check("")).status).toBe("Not yet right");
      expect(await reader.controls()).toEqual([1, true]);
      await reader.click("#demos a:nth-child(4)");
      await reader.until("#file").toBe("race.ts");
      expect(await reader.controls()).toEqual([4, false]);

      await reader.write("setInterval(() => {}, 1000);");
      await reader.click("#verify");
      await reader.until("#status").toBe("Checking on 2 images");
      await reader.click("#stop");
      await reader.until("#status").toBe("Stopped");
      expect(await reader.controls()).toEqual([4, false]);

      await reader.set("#images", 3);
      await reader.set("#check", true);
      await reader.open(await page.evaluate(() => location.href));
      expect(await reader.controls()).toEqual([3, true]);
      await page.evaluate(() => document.querySelector("#demos a").focus());
      await reader.click("#demos a");
      await reader.until("#file").toBe("hello.ts");
      expect(await reader.controls()).toEqual([4, false]);
      expect(await page.evaluate(() => document.activeElement.textContent)).toBe("1. Hello");
    });

    test("sees a race marked when it is found, and the mark follows its text", async () => {
      const { reader } = await open("drafts");
      await reader.set("#images", 2);
      await reader.set("#check", true);
      const racy = "u.on(0).set(0, 1);";
      await reader.write(`${START}const u = world.allocate("i32", 1);\n${racy}\nsetInterval(() => {}, 1000);`);
      await reader.click("#run");
      await reader.write("// one\n", 0);
      await expect.poll(reader.marked, { timeout: 60_000 }).toEqual([racy]);
      expect(await reader.text("#status")).toMatch(/^Running/);
      await reader.write("// two\n// three\n", 0);
      await reader.click("#stop");
      await reader.until("#status").not.toMatch(/^Running/);
      expect(await reader.marked()).toEqual([racy]);
    });

    test("is advised of no command when the heap is full", async () => {
      const { reader } = await open("drafts");
      const { output } = await reader.run(`${START}world.allocate("f64", 2 ** 24);`);
      expect(output).toContain("this page gives each image 64 MiB");
      expect(output).not.toContain("--heap");
    });

    test("keeps the good file beside a refused one", async () => {
      const { page, reader } = await open("drafts");
      await page.evaluate(() => {
        const chosen = new DataTransfer();
        for (const name of ["a.f90", "good.ts"]) chosen.items.add(new File(["// text"], name));
        Object.assign(document.querySelector("#files"), { files: chosen.files }).dispatchEvent(new Event("change"));
      });
      expect([(await ending(page)).output, await reader.text("#file")]).toEqual([
        expect.stringContaining("a.f90"),
        "good.ts",
      ]);
    });
  });
}
