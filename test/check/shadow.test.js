import { expect, test } from "vitest";
import { addElements, forEachRun, joinRuns, runOf } from "../../host/tools/check/boxes.ts";
import { FreedBlocks } from "../../host/tools/check/freed.ts";
import { Shadow } from "../../host/tools/check/shadow.ts";
import { Layout } from "../../transport/copy/layout.ts";
import { generator } from "./support.js";

function forEachRow(boxes, visit) {
  forEachRun(boxes, ({ offset, bytes, count, stride }) => {
    for (let k = 0; k < count; k++) visit(offset + k * stride, offset + k * stride + bytes);
  });
}

const WRITES = [false, true, false, true, true];
const ATOMIC = [false, false, true, true, true];

test("the shadow finds a race exactly when a list of all accesses has one", () => {
  for (let seed = 1; seed <= 200; seed++) {
    const below = generator(seed);
    const shadow = new Shadow();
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
      const [bytes, count, stride] = [(1 + below(3)) * unit, [1, 1, 2, 9][below(4)], below(6) * unit + below(2) * 40];
      const pieces = Array.from({ length: count }, (_, k) => [low + k * stride, low + k * stride + bytes]);
      const has = (all, from, to) => all.some(([start, end]) => start < to && from < end);
      const access = below(5);
      const rivals = history.filter(
        (old) =>
          old.image !== image &&
          old.time > clocks[image][old.image] &&
          pieces.some((piece) => has(old.pieces, ...piece)) &&
          (WRITES[old.access] || WRITES[access]) &&
          !(ATOMIC[old.access] && ATOMIC[access]),
      );
      const found = [];
      const of = (other) => clocks[image][other];
      const onRace = (earlier, offset) => found.push({ ...earlier, offset });
      shadow.access({ image, access, site }, { of }, [1, low, bytes, count, stride], onRace);
      expect(found.length > 0, `seed ${seed}`).toBe(rivals.length > 0);
      for (const { site: earlier, offset } of found) {
        expect(
          rivals.some(
            (old) => old.site === earlier && [pieces, old.pieces].every((all) => has(all, offset, offset + 1)),
          ),
        ).toBe(true);
      }
      history.push({ image, access, site, pieces, time: clocks[image][image] });
    }
  }
});

test("a long run is still found once there are too many to keep whole", () => {
  const [shadow, found] = [new Shadow(), []];
  const clockOf = (image) => ({ of: (other) => Number(other === image) });
  for (let site = 0; site < 5000; site++)
    shadow.access({ image: 0, access: 1, site }, clockOf(0), [1, 512 * site, 64, 2, 256]);
  const boxes = [7, 4999].flatMap((site) => [0, 512 * site + 64, 192, 0, 512 * site + 300, 1]);
  shadow.access({ image: 1, access: 0, site: 0 }, clockOf(1), boxes, ({ site }, offset) => found.push([site, offset]));
  expect(found).toEqual([7, 4999].map((site) => [site, 512 * site + 300]));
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
  expect(rangesOf(Layout.strided(I32, 100, [3, 2], [-40, 4]), 0, 6)).toEqual([20, 28, 60, 68, 100, 108]);
  expect(rangesOf(Layout.runs(I32, 0, Uint32Array.of(0, 40), Uint32Array.of(2, 5)), 1, 3)).toEqual([4, 8, 40, 48]);
});

/** The bytes of `count` pieces. */
const bytesOf = (offset, bytes, count, stride) =>
  Array.from({ length: count * bytes }, (_, k) => offset + Math.floor(k / bytes) * stride + (k % bytes));

test("runs that are joined have the same bytes as before", () => {
  for (let seed = 1; seed <= 300; seed++) {
    const below = generator(seed);
    const [boxes, wanted, got] = [[], new Set(), new Set()];
    for (let k = 0; k < 12; k++) {
      const run = [100 + 2 * below(below(2) ? 8 : 200), 2 << below(2), 1 + 2 * below(2), 8 * below(4) - 8];
      const [offset, bytes, count, stride] = run;
      const [rows, rowStride] = [1 + below(2), [-40, 0, 4, 40][below(4)]];
      joinRuns(boxes, { offset: offset - 7, bytes, count, stride, rows, rowStride }, 7);
      for (let row = 0; row < rows; row++) for (const byte of bytesOf(...run)) wanted.add(byte + row * rowStride);
    }
    forEachRow(boxes, (low, high) => bytesOf(low, high - low, 1, 0).forEach((byte) => got.add(byte)));
    expect([...got].sort(), `seed ${seed}`).toEqual([...wanted].sort());
  }
});

test("a run is a use after free exactly when one of its bytes has been freed", () => {
  for (let seed = 1; seed <= 500; seed++) {
    const below = generator(seed);
    let found;
    const freed = new FreedBlocks((site, block, address) => (found = address));
    const blocks = [3, 0, 2, 1].map((k) => ({ low: 40 * k + below(20), high: 40 * k + 20 + below(3) }));
    for (const block of blocks) freed.add(block);
    freed.remove(blocks[2].low, blocks.splice(2, 1)[0].low + 1);
    const run = [below(160), 1 + below(4), 1 + below(4), 4 * below(15)];
    freed.check(0, runOf(...run));
    expect(found).toBe(bytesOf(...run).find((byte) => blocks.some(({ low, high }) => byte >= low && byte < high)));
  }
});
