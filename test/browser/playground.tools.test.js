import { describe, expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending } from "./harness.js";
import * as reader from "./page.js";

/** The colours of images 0 to 3. */
const COLORS = [
  [76, 155, 232],
  [242, 160, 61],
  [63, 191, 143],
  [232, 115, 176],
];
const { START } = reader;

/** A canvas, as a function from a row and a column to a colour. */
async function pixelsOf(canvas) {
  const { width, height, bytes } = await canvas.evaluate((element) => {
    const { width, height, data } = element.getContext("2d").getImageData(0, 0, element.width, element.height);
    return { width, height, bytes: btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join("")) };
  });
  const data = Buffer.from(bytes, "base64");
  const at = (row, column) => [...data.subarray(4 * (row * width + column), 4 * (row * width + column) + 3)];
  const map = (f) =>
    Array.from({ length: width * height }, (_, k) =>
      f(at(Math.floor(k / width), k % width), Math.floor(k / width), k % width),
    );
  return { width, height, at, map };
}

const isLit = (color) => Math.max(...color) > 40;
const count = (values) => values.filter(Boolean).length;

/** The image whose colour this is a shade of, or -1 for the dark ground. */
function imageOf(color) {
  const hue = (rgb) => rgb.map((value) => (value - Math.min(...rgb)) / (Math.max(...rgb) - Math.min(...rgb)));
  const distances = COLORS.map((own) => Math.hypot(...hue(own).map((value, k) => value - hue(color)[k])));
  return isLit(color) ? distances.indexOf(Math.min(...distances)) : -1;
}

describe.runIf(needs(CHROMIUM))("the playground", { timeout: 240_000 }, () => {
  const openPage = reader.playground();
  let page;
  const open = async (...args) => (page = await openPage(...args));
  const run = (source) => reader.run(page, source);
  const picture = (k = 0) => pixelsOf(page.locator(".picture canvas").nth(k));
  const markedLines = () => reader.markedLines(page);
  const traffic = () =>
    page.$$eval("#traffic td", (cells) => cells.map((cell) => parseInt(cell.title.replaceAll(",", "") || "0")));

  test("heat starts by itself, takes a click, and conserves heat across the halos", async () => {
    await open("");
    await page.locator(".picture").click({ position: { x: 30, y: 30 } });
    const { status, output } = await ending(page);
    // Three torches in each of 12,000 steps, and one click, on 25 cells each.
    expect([status, output]).toEqual([
      expect.stringMatching(/^Finished/),
      "heat put in:       185000.000\nheat in the plate: 185000.000",
    ]);
    const plate = await picture();
    expect([plate.width, plate.height]).toEqual([512, 512]);
    expect(await page.locator(".owners span").allTextContents()).toEqual(["0", "1", "2", "3"]);
    for (const border of [128, 256, 384]) {
      const steps = Array.from({ length: 512 }, (_, x) =>
        Math.abs(plate.at(border, x)[0] - plate.at(border - 1, x)[0]),
      );
      expect(Math.max(...steps)).toBeLessThan(40);
      expect(count(steps.map((_, x) => isLit(plate.at(border, x))))).toBeGreaterThan(100);
    }
    const edge = 12_000 * 514 * 8;
    expect(await traffic()).toEqual([0, edge, 0, edge, edge, 0, edge, 0, 0, edge, 0, edge, edge, 0, edge, 0]);
  });

  test("Life draws what a sequential run gives, in the owners' colours", async () => {
    await open("#life");
    const n = 96;
    let board = Array.from({ length: n * n }, (_, cell) => (cell * cell * 31 + cell) % 1009 < 350);
    for (let generation = 0; generation < 300; generation++) {
      board = board.map((alive, cell, old) => {
        let around = -alive;
        for (let k = 0; k < 9; k++)
          around += old[((Math.floor(cell / n) + n + (k % 3) - 1) % n) * n + ((cell + n + Math.floor(k / 3) - 1) % n)];
        return around === 3 || (alive && around === 2);
      });
    }
    expect((await ending(page)).output).toContain(`population: ${count(board)}`);
    const owner = (cell) => 2 * (cell >= (n * n) / 2) + (cell % n >= n / 2);
    expect((await picture()).map(imageOf)).toEqual(board.map((alive, cell) => (alive ? owner(cell) : -1)));
  });

  test("the transposed picture is the first one, mirrored", async () => {
    await open("#transpose");
    expect((await ending(page)).output).toBe("57600 of 57600 in place");
    const [a, b] = [await picture(0), await picture(1)];
    expect(count(a.map((color, row) => imageOf(color) === Math.floor(row / 60)))).toBe(57_600);
    expect(count(b.map((color, row, column) => String(color) === String(a.at(column, row))))).toBe(57_600);
    expect(await traffic()).toEqual(Array.from({ length: 16 }, (_, k) => (k % 5 === 0 ? 0 : 60 * 60 * 4)));
  });

  test("Mandelbrot's rows are each drawn once, by the image that says so", async () => {
    await open("#mandelbrot");
    const { output } = await ending(page);
    const inside = Number(/(\d+) points in the set/.exec(output)[1]);
    // The area of the set is 1.5066.
    expect(inside * (2.6 / 480) ** 2).toBeCloseTo(1.507, 1.7);
    const drawn = await picture();
    expect(count(drawn.map((color) => !isLit(color)))).toBe(inside);
    const painters = Array.from({ length: 480 }, (_, row) => imageOf(drawn.at(row, 479)));
    for (const image of [0, 1, 2, 3]) {
      await page.selectOption("#filter", `${image}`);
      const shown = await page.locator("#output .line:visible > :last-child").allTextContents();
      expect(shown[0]).toBe(`drew ${count(painters.map((painter) => painter === image))} rows`);
    }
    expect(painters).not.toContain(-1);
  });

  test("updates are lost without the lock, and the checker marks the lines", async () => {
    await open("#lost-update");
    await page.check("#check");
    await page.click("#run");
    const { status, output } = await ending(page);
    expect(status).toBe("Data race");
    expect(Number(/^unlocked: counted (\d+) of 144$/m.exec(output)[1])).toBeLessThan(144);
    expect(output).toMatch(/^locked: counted 144 of 144$/m);
    expect(output).not.toMatch(/of locked/);
    expect(await markedLines()).toEqual(
      expect.arrayContaining(["    const ticket = counter.at(0);", "    counter.set(0, ticket + 1);"]),
    );
    expect(count((await picture(0)).map(isLit))).toBeLessThan(144);
    const signatures = (await picture(1)).map(imageOf);
    expect([0, 1, 2, 3].map((image) => count(signatures.map((signer) => signer === image)))).toEqual([36, 36, 36, 36]);
  });

  test.each([
    ["heat", START + 'const u = world.allocate("f64", 4);'],
    ["waves", START.replace("await ", "") + "const u = world.allocate<f64>([4]);"],
  ])("the checker marks a load through local, in the language of %s", async (demo, start) => {
    await open(`#${demo}`);
    await page.check("#check");
    const put = "if (world.image == 0) u.on(1).put(u);";
    const read = "if (world.image == 1) console.log(u.local[0].toString());";
    await run([start, put, "world.sync();", read].join("\n"));
    expect((await ending(page)).status).toMatch(/with no race$/);
    await run([start, put, read].join("\n"));
    await page.getByText("Data race", { exact: true }).first().waitFor();
    expect(await markedLines()).toEqual([put, read]);
  });

  test("the deadlock is reported at its line, on a phone too", async () => {
    await open("#deadlock", { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    const { status, output } = await ending(page);
    expect([status, output]).toEqual([
      "Deadlock",
      expect.stringContaining("deadlock: all 4 running images are waiting"),
    ]);
    expect((await picture()).map(imageOf)).toEqual([0, 1, 2, 3]);
    await page.locator("#output button").first().click();
    expect(await page.locator(".cm-activeLine").textContent()).toBe("forks.acquire(second);");
    expect(await markedLines()).toEqual(["forks.acquire(second);"]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  test.each([
    ["deadlock", "A philosopher alone waits for nobody"],
    ["lost-update", "One image loses nothing"],
  ])("on one image, %s says why it shows nothing", async (demo, line) => {
    await open(`#${demo}`);
    await page.selectOption("#images", "1");
    await page.click("#run");
    expect(await ending(page)).toEqual({
      status: expect.stringMatching(/^Finished/),
      output: expect.stringContaining(line),
    });
  });

  test("AssemblyScript is compiled in the page, and its errors are marked", async () => {
    await open("#waves");
    const [before, after] = (await ending(page)).output.match(/\d+/g).map(Number);
    expect(before).toBeGreaterThan(1000);
    expect(Math.abs(after - before)).toBeLessThanOrEqual(1);
    const water = await picture();
    expect(new Set(water.map(String)).size).toBeGreaterThan(200);
    expect(count(water.map((color, row) => imageOf(color) === Math.floor(row / 96)))).toBeGreaterThan(0.95 * 384 * 384);

    await run('import { init } from "coarray";\nconst size: string = init().size;\n');
    expect(await ending(page)).toEqual({
      status: "Does not compile",
      output: expect.stringContaining("in waves.ts:2:"),
    });
    expect(await markedLines()).toEqual(["const size: string = init().size;"]);

    await run('import { init } from "coarray";\nconst world = init();\nworld.syncImages([world.size]);\n');
    expect((await ending(page)).output).toMatch(/INVALID_IMAGE\)\n +at waves\.ts:3:\d+\s*$/);
    expect(await markedLines()).toEqual(["world.syncImages([world.size]);"]);
  });

  test("a distributed array is drawn whole and without halos, each block in its owner's colour", async () => {
    await open("#deadlock");
    await run(`${START}// @draw u colors=owner range=0..1
      const u = world.distribute("f32", [9, 7], { grid: [2, 0], halo: 2, fill: 1, name: "u" });
      u.generate((i, j) => (i === j ? 0 : 0.7));`);
    await ending(page);
    const { width, height, map } = await picture();
    expect([width, height]).toEqual([7, 9]);
    expect(map(imageOf)).toEqual(map((_, i, j) => (i === j ? -1 : 2 * (i > 4) + (j > 3))));
  });

  test("output stays text, an error is marked, and all works by keyboard", async () => {
    await open("#deadlock");
    await run(
      `${START}if (world.image === 0) console.log("<img src=x onerror=alert(1)>");\nworld.sync();\nif (world.image === 2) null.x;\n`,
    );
    const { status, output } = await ending(page);
    expect([status, output]).toEqual([
      "Ended by an error",
      expect.stringMatching(/^<img src=x .*\nimage 2: TypeError.*\n.*deadlock\.ts:5:/),
    ]);
    expect(await page.locator("#output img").count()).toBe(0);
    expect(await markedLines()).toEqual(["if (world.image === 2) null.x;"]);

    await run(`${START}for (;;) console.log("again");`);
    await page.getByText("earlier lines are not shown").waitFor();
    await page.keyboard.press("ControlOrMeta+.");
    await page.getByText("Stopped").waitFor();
    for (const key of ["Escape", "Tab"]) await page.keyboard.press(key);
    expect(await page.evaluate(() => document.activeElement.id)).toBe("filter");
  });

  test("slowing down stretches transfers, which the timeline shows", async () => {
    await open("#deadlock", { colorScheme: "light" });
    await page.selectOption("#images", "2");
    await page.locator("#slow").press("End");
    await run(`${START}const a = world.allocate("u8", 1), began = Date.now();
if (world.image === 0) { for (let k = 0; k < 4; k++) a.on(1).set(0, k); console.log(Date.now() - began); }
world.sync();`);
    expect(Number((await ending(page)).output)).toBeGreaterThanOrEqual(990);
    const timeline = await pixelsOf(page.locator("#timeline"));
    const rowsOf = (wanted) => timeline.map((color, row) => String(color) === wanted && row).filter(Boolean);
    const [moving, waiting] = [rowsOf("31,98,201"), rowsOf("246,201,138")];
    expect(Math.min(moving.length, waiting.length)).toBeGreaterThan(500);
    expect(Math.max(...moving)).toBeLessThan(timeline.height / 2);
    expect(Math.max(...waiting)).toBeGreaterThan(timeline.height / 2);
    expect(await traffic()).toEqual([0, 4, 0, 0]);
  });

  test("a shared program arrives whole, and runs only when the reader says so", async () => {
    await open("#deadlock");
    await page.selectOption("#images", "3");
    await run(`${START}if (world.image === 0) console.log("größe ≠", world.size);`);
    await page.click("#share");
    await page.locator("#link").waitFor();
    const { hash } = new URL(await page.inputValue("#link"));
    await page.context().close();

    await open(hash);
    await page.getByText("A shared program").waitFor();
    await page.waitForTimeout(500);
    expect([await page.textContent("#status"), page.workers().length]).toEqual(["Ready", 0]);
    await page.click("#run");
    expect((await ending(page)).output).toBe("größe ≠ 3");

    await page.goto(page.url().slice(0, -12));
    await page.getByText("cut short").waitFor();
  });
});
