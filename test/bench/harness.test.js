import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { chart } from "../../bench/harness/chart.js";
import { Commands } from "../../bench/harness/commands.js";
import { contest } from "../../bench/harness/contest.js";
import { updateDocument } from "../../bench/harness/document.js";
import { geometricMean, ratio, table } from "../../bench/harness/format.js";
import { sizeChart } from "../../bench/harness/size-chart.js";
import { sweepTable } from "../../bench/sections/sweep.js";

const printing = (text, status = 0) => ["sh", "-c", `echo "${text}"; exit ${status}`];

afterEach(() => {
  process.exitCode = undefined;
  vi.restoreAllMocks();
});

test("contenders take turns, and each keeps its least value", () => {
  const order = [],
    values = [5, 9, 3, 8, 4, 10];
  const contender = (name) => () => printing(`result put8 ${values[order.push(name) - 1]}`);
  const best = contest(new Commands({ rounds: 3 }), { ours: contender("ours"), peer: contender("peer") });
  expect(order).toEqual(["ours", "peer", "ours", "peer", "ours", "peer"]);
  expect([best.ours.put8, best.peer.put8]).toEqual([3, 8]);
});

test("a contender that fails in any round has no figures, and fails the run", () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  let round = 0;
  const best = contest(new Commands({ rounds: 2 }), { ours: () => printing("result put8 1", round++) });
  expect(best).toEqual({ ours: {} });
  expect(process.exitCode).toBe(1);
});

test("a row that was not measured gives no mean", () => {
  expect(geometricMean([0.5, 8])).toBeCloseTo(2);
  expect(ratio(geometricMean([0.5, NaN]))).toBe("–");
});

test("a table is Markdown, with numbers to the right", () => {
  expect(table(["row", "ns"], [["put8", "12"], ["x"]])).toBe(
    "| row  |  ns |\n| ---- | --: |\n| put8 |  12 |\n| x    |     |",
  );
});

test("a document keeps its prose and the sections that were not run", () => {
  const folder = mkdtempSync(join(tmpdir(), "coarray-bench-")),
    path = join(folder, "performance.md");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const part = (name, body) => `<!-- bench ${name} -->\n\n${body}\n\n<!-- /bench -->\n`;
  writeFileSync(path, `${part("shared", "old")}Prose.\n${part("tcp", "kept")}`);
  updateDocument(path, { shared: "new $&", guest: "added" });
  const expected = `${part("shared", "new $&")}Prose.\n${part("tcp", "kept")}\n${part("guest", "added")}`;
  expect(readFileSync(path, "utf8")).toBe(expected);
});

test("the chart has a bar for each measured ratio, on its side of 1", () => {
  const svg = chart([
    {
      title: "Shared",
      bars: [
        ["put8", 0.25],
        ["get8", NaN],
        ["sum1", 4],
      ],
    },
  ]);
  const bars = [...svg.matchAll(/<rect x="(\d+)" y="\d+" width="(\d+)" height="14" class="(\w+)"/g)];
  const [faster, slower] = bars.map(([, x, width]) => ({ x: Number(x), width: Number(width) }));
  expect(bars.map((bar) => bar[3])).toEqual(["faster", "slower"]);
  expect(faster.x + faster.width).toBe(slower.x);
  expect(Math.abs(faster.width - slower.width)).toBeLessThanOrEqual(1);
});

test("the size chart draws the measured points of both sides, with the slower one higher", () => {
  const points = [
    { size: 8, ours: 100, peer: 1000 },
    { size: 64, ours: 1000, peer: undefined },
  ];
  const svg = sizeChart([{ call: "put", placement: "threads", points }]);
  const curve = (side) =>
    [...svg.matchAll(new RegExp(`points="([^"]*)" class="${side}"`, "g"))]
      .at(-1)[1]
      .split(" ")
      .map((point) => point.split(",").map(Number));
  const [ours, peer] = [curve("ours"), curve("peer")];
  expect(peer).toEqual([[ours[0][0], ours[1][1]]]);
  expect(ours[1][0]).toBeGreaterThan(ours[0][0]);
  expect(ours[1][1]).toBeLessThan(ours[0][1]);
});

test("a cliff is twice the least time of the same family, size and layout", () => {
  const times = {
    "put/8/typed": 10,
    "put/8/local": 19,
    "put/8/strided": 90,
    "put/128/typed": 50,
    "accumulate/8/typed": 35,
    "get/8/typed": 70,
  };
  const marked = sweepTable("ns", times, [8, 128]).match(/^.*\*\*.*$/gm);
  expect(marked).toEqual([expect.stringMatching(/accumulate, typed +\| \*\*35\*\* ×3 \|/)]);
});
