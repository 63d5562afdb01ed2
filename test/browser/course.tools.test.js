import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { cli } from "../job/support.js";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending, exerciseText, folderWith, ISOLATION, ROOT, serveFolder } from "./harness.js";
import { playground, soon, START, write } from "./page.js";

const EXERCISES = readdirSync(join(ROOT, "examples/course")).map((name) => name.replace(/^\d+-|\.md$/g, ""));
const exercise = (...parts) => exerciseText(...parts, "2, 5");

describe.runIf(needs(CHROMIUM))("the course", { timeout: 180_000 }, () => {
  const open = playground();
  async function check(page, answer) {
    if (answer !== undefined) await write(page, answer);
    await page.click("#verify");
    return ending(page);
  }

  test.each(EXERCISES)("%s: the starting program fails, and the solution passes", async (id) => {
    const page = await open(`#exercise=${id}`);
    expect(await page.textContent("#hint-text")).toMatch(/\w{4}/);
    expect((await check(page)).status).toMatch(/^(Not yet right|Data race)$/);
    expect(await page.locator(".passed").count()).toBe(0);
    expect((await check(page, await page.textContent("#solution-text"))).status).toMatch(/^Passed on \d, \d/);
    await soon(() => page.locator("[aria-current=page] .passed").count()).toBe(1);
  });

  test("a teacher's own folder is exported, in its order, and checks answers on a static host", async () => {
    const sum = `${START}console.log(world.sum(1));`;
    const folder = folderWith({
      "mine/2 sums.md": exercise("Sums", START, sum),
      // It passes under Node, where the export checks it.
      "mine/10-broken.md": exercise(
        "Broken",
        "",
        "if (!globalThis.process.pid) throw new Error('oops');\nconsole.log(1);",
      ),
      "mine/README.md": "For colleagues.",
    });
    onTestFinished(folder.remove);
    expect(await cli(["serve", "--export", "www/class", "mine"], { cwd: folder.path }).done).toMatchObject({ code: 0 });
    const server = await serveFolder(join(folder.path, "www"), ISOLATION);
    onTestFinished(server.close);
    const page = await open(`${server.url}class/`);
    expect(await page.locator("#demos a").allTextContents()).toEqual(["1. Sums", "2. Broken"]);
    expect(await page.innerText("#task")).toBe("Add <b>up</b>.");

    expect((await check(page)).output).toBe("On 2 images, image 0 did not print:\n  2");
    const { output } = await check(page, "console.log(2);");
    expect(output).toContain("On 5 images, image 0 printed:\n  2\nin the place of:\n  5");
    expect(await page.inputValue("#images")).toBe("5");
    expect((await check(page, `${sum}\nconsole.log("");`)).output).toContain("printed a line too many");
    expect((await check(page, sum)).status).toBe("Passed on 2 and 5 images, with no race");

    await page.click("#next");
    await page.getByText("2. Broken").nth(1).waitFor();
    expect((await check(page)).output).toMatch(/^The exercise is at fault: its solution fails on 2 images.\n.*oops/);
    // The course opens at the first exercise that has not been passed.
    await page.goto(`${server.url}class/`);
    await soon(() => page.textContent("#exercise-title")).toBe("2. Broken");
  });
});
