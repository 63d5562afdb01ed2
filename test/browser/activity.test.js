import { expect, test } from "vitest";
import { Activity, BINS } from "../../host/browser/activity.ts";

const ORIGIN = 1e6;
const at = (kind, time, peer, message) => ({ kind, start: ORIGIN + time, end: ORIGIN + time, peer, message });

/** Each batch is `[image, its end, events, dropped]`. */
function activityOf(...batches) {
  const activity = new Activity(2);
  for (const [image, end, events, dropped = 0] of batches) {
    const sums = { communicating: 0, waiting: 0, traffic: [] };
    activity.add(image, { start: ORIGIN, end: ORIGIN + end, events, dropped, ...sums });
  }
  return activity;
}

/** With times in milliseconds since the job began. */
function arrowsOf({ arrows, offset, binMs }) {
  const time = (bin) => (bin === null ? null : +(offset + bin * binMs).toFixed(3));
  return arrows && arrows.map(({ from, to, start, end }) => [from, to, time(start), time(end)]);
}
const ended = (activity) => arrowsOf(activity.view(() => false));

const sends = [0, 300, [at("send", 200, 1, "a"), at("send", 201, 1, "b"), at("send", 202, 1, "c")]];
const receives = [1, 300, [at("receive", 200.5, 0, "b"), at("receive", 204, 0, "a")]];
const PAIRED = [
  [0, 1, 200, 204],
  [0, 1, 201, 201],
  [0, 1, 202, null],
];

test("a message's two ends are paired whichever image reports first, and no arrow runs backwards", () => {
  expect([ended(activityOf(sends, receives)), ended(activityOf(receives, sends))]).toEqual([PAIRED, PAIRED]);
});

test("a close-up spreads the same arrows over most of the timeline", () => {
  const view = activityOf(sends, receives).closeUp();
  expect(arrowsOf(view)).toEqual(PAIRED);
  expect([view.arrows[0].start > 0, view.arrows[0].end < BINS]).toEqual([true, true]);
  expect(view.arrows[0].end - view.arrows[0].start).toBeGreaterThan(0.8 * BINS);
  expect(activityOf([0, 300, [at("send", 1, 1, "a"), at("send", 299, 1, "b")]]).closeUp()).toBeUndefined();
});

test("a message whose receive may have been dropped is not shown as unreceived", () => {
  expect(ended(activityOf([1, 300, [], 5], sends))).toBeNull();
  expect(ended(activityOf([1, 300, [], 5], sends, [0, 9000, [at("send", 8000, 1, "d")]]))).toEqual([
    [0, 1, 8000, null],
  ]);
});

test("too many messages get no arrows, and an old one that nobody took keeps its own", () => {
  const many = Array.from({ length: 151 }, (_, k) => at("send", k, 1, String(k)));
  expect([ended(activityOf([0, 300, many])), activityOf([0, 300, many]).closeUp()]).toEqual([null, undefined]);
  expect(ended(activityOf(sends, receives, [1, 9000, []]))).toEqual([[0, 1, 202, null]]);
});
