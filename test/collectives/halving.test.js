import { expect, test } from "vitest";
import { leadsTo, planHalving } from "../../host/collectives/halving.ts";
import { range, total } from "../conformance/kit/helpers.js";
import { alongTree } from "../conformance/kit/operators.js";

const SIZES = [...range(40, (k) => k + 1), 63, 64, 65, 100, 129];
const LENGTHS = [0, 1, 2, 7, 33, 131];

/** Shows how the operands were grouped. The built-in operators commute, so their order within a pair is free. */
const pair = (a, b) => (a < b ? `(${a} ${b})` : `(${b} ${a})`);

/** In each round every image sends, and then receives. Messages between two images keep their order. */
function exchange(data, sends, receives, merge) {
  const queues = data.map(() => data.map(() => []));
  data.forEach((own, image) => {
    for (const { peer, low, high } of sends(image)) queues[image][peer].push({ low, values: own.slice(low, high) });
  });
  data.forEach((own, image) => {
    for (const { peer, low, high } of receives(image)) {
      const message = queues[peer][image].shift();
      if (message?.low !== low || message.values.length !== high - low) throw new Error(`${image} misreads ${peer}`);
      message.values.forEach((value, k) => (own[low + k] = merge(own[low + k], value)));
    }
  });
  if (queues.flat(2).length > 0) throw new Error("a message was never received");
}

function run(size, length, root) {
  const data = range(size, (image) => range(length, (element) => `${element}@${image}`));
  const plans = range(size, (image) => planHalving(image, size, length));
  const moves = (round, kind) => (image) => plans[image][round][kind];
  for (const round of range(plans[0].length)) exchange(data, moves(round, "given"), moves(round, "kept"), pair);
  for (const round of range(plans[0].length).reverse()) {
    const { width } = plans[0][round];
    const sends = (image) => moves(round, "kept")(image).filter(({ rank }) => leadsTo(root, rank ^ width, width));
    const receives = (image) => moves(round, "given")(image).filter(({ rank }) => leadsTo(root, rank, width));
    exchange(data, sends, receives, (_, arrived) => arrived);
  }
  return data.map(String);
}

test.each(LENGTHS)("a reduction of %i elements follows the one tree, on every image", (length) => {
  for (const size of SIZES) {
    const expected = range(length, (element) =>
      alongTree(
        range(size, (image) => `${element}@${image}`),
        pair,
      ),
    );
    expect(new Set(run(size, length, -1)), `${size} images`).toEqual(new Set([String(expected)]));
  }
});

test("with a root, the way back leads to that image, and to no other", () => {
  for (const size of SIZES.slice(0, 19)) {
    const [expected] = run(size, 33, -1);
    for (const root of range(size)) {
      const data = run(size, 33, root);
      expect([data.indexOf(expected), data.lastIndexOf(expected)], `root ${root} of ${size}`).toEqual([root, root]);
    }
  }
});

test("there are log N rounds, in which an image gives away no more than its data, and to others alone", () => {
  const length = 4096;
  for (const size of SIZES) {
    for (const image of range(size)) {
      const rounds = planHalving(image, size, length);
      const given = rounds.flatMap((round) => round.given);
      expect(rounds.map(({ width }) => width)).toEqual(range(Math.ceil(Math.log2(size)), (k) => 2 ** k));
      expect(total(given.map(({ low, high }) => high - low))).toBeLessThanOrEqual(length);
      expect(given.filter(({ peer }) => peer === image || peer >= size)).toEqual([]);
    }
  }
});
