// `job.call` on two images, against two tasks on a pool of two workers.
import { join } from "node:path";
import { root } from "../harness/commands.js";
import { contest } from "../harness/contest.js";
import { figure, ratio, table } from "../harness/format.js";

const ROWS = { small: "a number in and out", copied: "8 MiB in and out", shared: "the same in a SharedArrayBuffer" };

export const calls = {
  about: "calls to a running job, against piscina",
  title: "Calls to two images, against piscina",
  rows: Object.keys(ROWS),
  run(commands, chosen) {
    const { node, quick } = commands.options;
    const caller = (peer) => () => [node, join(root, "bench/calls/caller.js"), peer, quick ? "20" : "1500", ...chosen];
    const { ours, theirs } = contest(commands, { ours: caller("coarray"), theirs: caller("piscina") });
    const lines = chosen.map((row) => [
      ROWS[row],
      figure(ours[row] / 1e3),
      figure(theirs[row] / 1e3),
      ratio(ours[row] / theirs[row]),
    ]);
    return { text: table(["call", "coarray, µs", "piscina, µs", "ratio"], lines) };
  },
};
