// That a picture tells the truth, in any browser.

import { beforeAll, describe, expect, test } from "vitest";
import { START } from "./page.js";
import { readerOf } from "./reader.js";

/** Of images 0 to 5. */
const COLORS = ["4c9be8", "f2a03d", "3fbf8f", "e873b0", "a98af0", "d9cb45"].map((hex) => [...Buffer.from(hex, "hex")]);

function imageOf(color) {
  const hue = (rgb) => rgb.map((value) => (value - Math.min(...rgb)) / (Math.max(...rgb) - Math.min(...rgb)));
  const distances = COLORS.map((own) => Math.hypot(...hue(own).map((value, k) => value - hue(color)[k])));
  return distances.indexOf(Math.min(...distances));
}

/** Runs in the page. For each cell of each picture: the readout, the colour, and the frames that hold it whole. */
function readPictures() {
  return [...document.querySelectorAll(".picture")].map((picture) => {
    const canvas = picture.querySelector("canvas");
    const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const box = picture.getBoundingClientRect();
    const frames = [...picture.querySelectorAll(".owners div")].map((frame) => [
      frame.getBoundingClientRect(),
      +frame.firstChild.textContent,
    ]);
    return Array.from({ length: width * height }, (_, k) => {
      const [w, h] = [box.width / width, box.height / height];
      const [x, y] = [box.left + (k % width) * w, box.top + Math.floor(k / width) * h];
      picture.dispatchEvent(new PointerEvent("pointermove", { clientX: x + w / 2, clientY: y + h / 2 }));
      const holds = ([{ left, top, right, bottom }]) =>
        left < x + 1 && top < y + 1 && right > x + w - 1 && bottom > y + h - 1;
      return {
        readout: document.querySelector("#readout").textContent,
        color: [...data.subarray(4 * k, 4 * k + 3)],
        framed: frames.filter(holds).map(([, image]) => image),
      };
    });
  });
}

/** `context` gives a page, and the address of a playground. */
export function describePictures(context) {
  describe("pictures", () => {
    let page, reader;
    beforeAll(async () => {
      reader = readerOf((page = context().page));
      await reader.open(`${context().url}#drafts`);
    });
    async function draw(images, source) {
      await reader.set("#images", images);
      const { status, output } = await reader.run(source);
      expect(status, output).toMatch(/^Finished/);
      return output;
    }

    test.each([3, 4, 6])("on %i images, the owner of each cell is what owner() says", async (images) => {
      let seed = images;
      const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
      const arrays = [1, 2, 2, 3].map((rank, k) => {
        const grid = Array(rank).fill(1);
        for (const factor of { 3: [3], 4: [2, 2], 6: [2, 3] }[images]) grid[below(rank)] *= factor;
        // The third may have fewer indices than blocks, which leaves no room for a halo.
        const shape = grid.map((blocks) => (k === 2 ? 1 : blocks) + below(rank === 3 ? 3 : 8));
        return { name: `u${k}`, shape, grid, halo: k === 2 ? 0 : 1 };
      });
      const output = await draw(
        images,
        `${arrays.map(({ name }) => `// @draw ${name} colors=owner range=-9000..4000\n`).join("")}${START}
        for (const { shape, ...options } of ${JSON.stringify(arrays)}) {
          const u = world.distribute("i32", shape, { ...options, fill: -1 });
          const all = shape.reduce((heads, n) => heads.flatMap((head) => [...Array(n).keys()].map((k) => [...head, k])), [[]]);
          if (world.image === 0) all.forEach((index, k) => u.set(...index, k));
          world.sync();
          if (world.image === 0) console.log(JSON.stringify(all.map((index) => [index.join(", "), u.owner(...index)])));
        }`,
      );
      const wanted = output
        .split("\n")
        .map((line, k) =>
          JSON.parse(line).map(([index, owner], value) => [
            `u${k}[${index}] = ${value} on image ${owner}`,
            owner,
            [owner],
          ]),
        );
      const seen = async () =>
        (await page.evaluate(readPictures)).map((cells) =>
          cells.map(({ readout, color, framed }) => [readout, imageOf(color), framed]),
        );
      expect(await seen()).toEqual(wanted);

      const toggleHalos = () =>
        page.evaluate(() => document.querySelectorAll(".key input").forEach((box) => box.click()));
      await toggleHalos();
      const withHalos = await seen();
      await toggleHalos();
      expect(withHalos.map((cells) => cells.filter(([readout]) => !readout.includes("= -1 in the halo of")))).toEqual(
        wanted,
      );
      expect(withHalos[0].length).toBe(wanted[0].length + 2 * images);
    });

    test("a scalar's label is its value, or says that it is rounded, and is never cut", async () => {
      await draw(
        4,
        `${START}world.allocate("f64", [], { name: "x", fill: [250000, 0.0001, 1 / 3, -1e-300][world.image] });`,
      );
      await reader.until(".owners b").toMatch(/^250000\n0\.0001\n(≈0\.3+|0\.3{16})\n-1e-300$/);
      await draw(12, `${START}for (const name of "abcd") world.allocate("f64", [], { name, fill: 123456789.5 });`);
      for (const label of await reader.texts(".owners b")) expect(label).toMatch(/^(123456789\.5|≈\S+|…)$/);
      const cut = await page.evaluate(
        () =>
          [...document.querySelectorAll(".owners b")].filter((b) => b.offsetWidth > b.parentNode.clientWidth).length,
      );
      expect(cut).toBe(0);
    });

    test("the legend has the range of the finite cells that show", async () => {
      await draw(
        1,
        `// @draw infinite\n// @draw padded halo=1\n// @draw ones\n// @draw clipped range=0..1\n${START}
        const all = { infinite: [1, 2, Infinity, NaN], padded: [1000, 1, 2, 1000], ones: [1, 1, 1, 1], clipped: [0, 1, 2, 3] };
        for (const name in all) world.allocate("f64", 4, { name }).local.set(all[name]);`,
      );
      const legends = () =>
        page.evaluate(() =>
          [...document.querySelectorAll(".scale")].map((scale) =>
            [...scale.querySelectorAll("span")].map((span) => span.textContent),
          ),
        );
      expect(await legends()).toEqual([["1", "2", "Infinity", "NaN"], ["1", "2"], ["all 1"], ["0", "≥ 1"]]);
      const colors = (await page.evaluate(readPictures)).map((cells) => cells.map(({ color }) => color));
      expect(new Set(colors[0].map(String)).size).toBe(4);
      expect(colors[1]).toEqual(colors[0].slice(0, 2));
      expect(Math.max(...colors[2][0])).toBeGreaterThan(100);
      await reader.click("figure:nth-child(2) input");
      expect((await legends())[1]).toEqual(["1", "1000"]);
    });

    test("the keyboard's cursor reads a cell, and Enter sends it", async () => {
      await reader.set("#images", 2);
      await reader.write(`import { takeInput } from "coarray";\n${START}
        world.allocate("i64", [2, 3], { name: "u", fill: 2n ** 62n + BigInt(world.image) });
        let point;
        while (!(point = takeInput())) await new Promise((wake) => setTimeout(wake, 20));
        if (world.image === 0) console.log(point);`);
      await reader.click("#run");
      await reader.until(".scale").toContain("4611686018427387905");
      const press = (...keys) =>
        page.evaluate(
          (keys) =>
            keys.forEach((key) =>
              document.querySelector(".picture").dispatchEvent(new KeyboardEvent("keydown", { key })),
            ),
          keys,
        );
      await press("PageDown", "End", "ArrowUp", "ArrowRight");
      expect(await reader.texts("#readout, #spoken")).toEqual(
        Array(2).fill("u[0, 2] = 4611686018427387905 on image 1"),
      );
      await press("Enter");
      await reader.until("#output .line > :last-child").toBe("{ row: 2, column: 2 }");
    });
  });
}
