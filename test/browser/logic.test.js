// The parts of a page that need no browser.

import { transformSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { stripTypes } from "../../host/browser/strip-types.ts";
import { Cells } from "../../web/cells.ts";
import { drawingOf } from "../../web/drawing.ts";
import { exactText, fittedText } from "../../web/numbers.ts";
import { Scale } from "../../web/scale.ts";
import { search } from "../../web/search.ts";

describe("TypeScript in a page", () => {
  function outputOf(code) {
    const output = [];
    new Function("out", code)((...values) => void output.push(values));
    return output;
  }

  test.each([
    "namespace T { export type A = 1; export interface B { x: `${A}` }; namespace U.V { type C = 2 } }\nout(1)",
    "declare namespace D { namespace E { const x: number } } declare global { namespace F { let y: 1 } } out(1)",
    "let namespace = 1, module = 2; type O = { module: { a: 1 }; namespace: 2 }; out(namespace, module)",
    'enum E { A = "a", B = A, C = `c`, D = "d" + 1, F = 2, G, H = F * 4 } out(E)',
    "function f() { enum E { A } return E } function g() { enum E { B } return E } out(f(), g())",
    "let a = out\ntype T = 1\n(3)\nout(2)",
    "let a = out\ninterface I {}\n[4].forEach((x) => out(x))",
    "let a = out as any\n(4)\nlet b = 1 as number\n+ 2\nout(b)",
    "let a = 1\ndeclare const z: 1\n-1\nout(a)",
  ])("means what it does under Node: %s", (source) => {
    expect(outputOf(stripTypes(source).code)).toEqual(outputOf(transformSync(source, { loader: "ts" }).code));
  });

  test.each([
    ["namespace N { out(1) }", "namespace", 0],
    ["export namespace A.B { export const x = 1 }", "namespace", 7],
    ["module M { export enum E { A } }", "namespace", 0],
    ["namespace A { namespace B { out(1) } }", "namespace", 14],
    ["enum E { A } { enum E { B } }", "two enums", 15],
  ])("or is refused at its place: %s", (source, cause, pos) => {
    expect(() => stripTypes(source)).toThrow(expect.objectContaining({ message: expect.stringContaining(cause), pos }));
  });
});

describe("a value's text", () => {
  test.each([
    [250000, "f64", 6, "250000"],
    [250000, "f64", 5, "2.5e5"],
    [250000, "f64", 4, "≈3e5"],
    [250000, "f64", 3, "…"],
    [0.0001, "f64", 6, "0.0001"],
    [0.0001, "f64", 4, "1e-4"],
    [Math.fround(0.1), "f32", 20, "0.1"],
    [1 / 3, "f64", 6, "≈0.333"],
    [Number.MAX_VALUE, "f64", 6, "≈2e308"],
    [2n ** 63n - 1n, "i64", 19, "9223372036854775807"],
    [10n ** 18n + 1n, "i64", 5, "≈1e18"],
    [-Infinity, "f64", 9, "-Infinity"],
    [-Infinity, "f64", 8, "-∞"],
  ])("%s as %s in %i characters is %s", (value, type, room, text) => {
    expect(fittedText(value, type, room)).toBe(text);
  });

  test("is the value, or is marked as near it", () => {
    for (let k = 1; k < 500; k++) {
      const value = Math.sin(k) * 10 ** ((k % 41) - 20);
      const text = fittedText(value, "f64", k % 26);
      if (text.startsWith("≈")) expect(Math.abs(Number(text.slice(1)) / value - 1)).toBeLessThanOrEqual(1 / 3);
      else if (text !== "…") expect(Number(text)).toBe(value);
      expect(Math.fround(Number(exactText(Math.fround(value), "f32")))).toBe(Math.fround(value));
    }
  });
});

describe("the cells of a coarray", () => {
  const snapshotOf = (shape, coshape, images, valueAt) => ({
    type: "f64",
    shape,
    coshape,
    images,
    parts: images.map((image) =>
      Float64Array.from({ length: shape.reduce((a, b) => a * b, 1) }, (_, k) => valueAt(image, k)),
    ),
  });

  test.each([
    [[], [3], 0, [1, 3]],
    [[5], [3], 1, [1, 9]],
    [[4, 5], [3], 1, [6, 3]],
    [[1, 5], [2, 2], 1, [2, 6]],
    [[3, 4, 5], [2, 2], 1, [4, 6]],
  ])("of shape %j and coshape %j show each element once, but for the halo", (shape, coshape, halo, size) => {
    const snapshot = snapshotOf(shape, coshape, [7, 5, 2], (image, k) => 1000 * image + k);
    for (const withHalos of [false, true]) {
      const cells = new Cells(snapshot, halo, withHalos);
      const all = Array.from({ length: cells.rows.count * cells.columns.count }, (_, k) =>
        cells.at(snapshot, Math.floor(k / cells.columns.count), k % cells.columns.count),
      ).filter(Boolean);
      for (const { image, index, value, inHalo } of all) {
        expect(value).toBe(1000 * image + index.reduce((offset, at, axis) => offset * shape[axis] + at, 0));
        expect(inHalo).toBe(
          index.some((at, axis) => shape[axis] > 2 * halo && (at < halo || at >= shape[axis] - halo)),
        );
      }
      const visited = [];
      cells.forEachRun(snapshot, (values, from, to) => visited.push(...values.slice(from, to)));
      expect(visited.sort()).toEqual([...new Set(all.map(({ value }) => value))].sort());
      if (withHalos) expect(all.length).toBe(3 * snapshot.parts[0].length);
      else expect([cells.rows.count, cells.columns.count]).toEqual(size);
    }
  });

  test("have colours that differ, however far apart their values are", () => {
    const values = [-1.7e308, 0, 1.7e308, NaN, Infinity, -Infinity];
    const snapshot = snapshotOf([6], [1], [0], (_, k) => values[k]);
    const scale = new Scale(drawingOf("u"), new Cells(snapshot, 0, false), snapshot);
    const pixels = new Uint32Array(6);
    scale.paint(pixels, 0, values, 0, Int32Array.from(values.keys()));
    expect([scale.low, scale.high, new Set(pixels).size]).toEqual([-1.7e308, 1.7e308, 6]);
  });
});

test.each(["halo 1", "v", "range=..1", "range=0..Infinity", "range=0..1..2"])("@draw u %s is a mistake", (options) => {
  expect(drawingOf("u", options).mistakes).not.toEqual([]);
});

test("a search finds whole words and their synonyms, and headings first", () => {
  const texts = { Blocks: "a block", Atomics: "see tryLock", Locks: "a lock", Sync: "world.sync()" };
  const sections = Object.entries(texts).map(([heading, text]) => ({ heading, text }));
  const headings = (query) => search(sections, query).map(({ heading }) => heading);
  expect(["lock", "Barriers", "world.sync", "a lock", "", "constructor"].map(headings)).toEqual([
    ["Locks", "Atomics"],
    ["Sync"],
    ["Sync"],
    ["Locks", "Atomics"],
    Object.keys(texts),
    [],
  ]);
});
