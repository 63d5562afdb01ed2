import { expect, test } from "vitest";
import { addElements, forEachRow } from "../../host/tools/check/boxes.ts";
import { Shadow } from "../../host/tools/check/shadow.ts";
import { Layout } from "../../transport/copy/layout.ts";

function generator(seed) {
  return (bound) => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0), Math.floor((seed / 2 ** 32) * bound));
}

const WRITES = [false, true, false, true, true];
const ATOMIC = [false, false, true, true, true];

test("the shadow finds a race exactly when a list of all accesses has one", () => {
  for (let seed = 1; seed <= 200; seed++) {
    const below = generator(seed);
    const shadow = new Shadow(0);
    const clocks = [0, 1, 2].map((image) => Int32Array.from([0, 1, 2], (other) => Number(other === image)));
    const history = [];
    for (let site = 0; site < 40; site++) {
      const [image, from] = [below(3), below(3)];
      if (below(2) === 0 && from !== image) {
        clocks[from].forEach((time, k) => (clocks[image][k] = Math.max(clocks[image][k], time)));
        clocks[from][from]++;
      }
      const unit = 2 ** below(14);
      const low = below(Math.ceil(40_000 / unit)) * unit;
      const [high, access] = [low + (1 + below(3)) * unit, below(5)];
      const rivals = history.filter(
        (old) =>
          old.image !== image &&
          old.time > clocks[image][old.image] &&
          old.low < high &&
          low < old.high &&
          (WRITES[old.access] || WRITES[access]) &&
          !(ATOMIC[old.access] && ATOMIC[access]),
      );
      const found = [];
      const of = (other) => clocks[image][other];
      shadow.access(image, access, site, { of, ofTransfers: of }, low, high, (earlier, offset) =>
        found.push({ ...earlier, offset }),
      );
      expect(found.length > 0, `seed ${seed}`).toBe(rivals.length > 0);
      for (const { site: earlier, offset } of found) {
        expect(
          rivals.some(
            (old) => old.site === earlier && offset >= Math.max(low, old.low) && offset < Math.min(high, old.high),
          ),
        ).toBe(true);
      }
      history.push({ image, access, site, low, high, time: clocks[image][image] });
    }
  }
});

test("a layout becomes the byte ranges of the elements asked for", () => {
  const I32 = 4;
  const rangesOf = (layout, first, count) => {
    const [boxes, ranges] = [[], []];
    addElements(boxes, layout, first, count);
    forEachRow(boxes, (low, high) => ranges.push(low, high));
    return ranges;
  };
  expect(rangesOf(Layout.strided(I32, 100, [3, 2], [-40, 4]), 1, 4)).toEqual([104, 108, 60, 68, 20, 24]);
  expect(rangesOf(Layout.indexed(I32, 8, Uint32Array.of(16, 0, 4), 8, 28), 0, 3)).toEqual([24, 28, 8, 12, 12, 16]);
  expect(rangesOf(Layout.strided(I32, 100, [3, 2], [-40, 4]), 0, 6)).toEqual([100, 108, 60, 68, 20, 28]);
  expect(rangesOf(Layout.runs(I32, 0, Uint32Array.of(0, 40), Uint32Array.of(2, 5)), 1, 3)).toEqual([4, 8, 40, 48]);
});
