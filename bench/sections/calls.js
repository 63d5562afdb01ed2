// `job.call` on two images, against two tasks on a pool of two workers.
import { join } from "node:path";
import { root } from "../harness/commands.js";
import { contest } from "../harness/contest.js";
import { figure, ratio, table } from "../harness/format.js";

const ROWS = {
  small: "a number in and out",
  copied: "8 MiB in and out",
  shared: "the same in a SharedArrayBuffer",
  abort: "an abort of a busy call rejects, at worst",
};
const PLACEMENTS = { threads: "threads", processes: "two processes" };

export const calls = {
  about: "calls to a running job, against piscina",
  title: "Calls to two images, against piscina",
  rows: Object.keys(ROWS),
  run(commands, chosen) {
    const { node, quick } = commands.options;
    // Only threads can write into the caller's SharedArrayBuffer.
    const rowsOf = (peer) => chosen.filter((row) => row !== "shared" || peer !== "processes");
    const caller = (peer) => () => [
      node,
      join(root, "bench/calls/caller.js"),
      peer,
      quick ? "20" : "1500",
      ...rowsOf(peer),
    ];
    const peers = [...Object.keys(PLACEMENTS), "piscina"];
    const best = contest(commands, Object.fromEntries(peers.map((peer) => [peer, caller(peer)])));
    const lines = Object.entries(PLACEMENTS).flatMap(([peer, placement]) =>
      rowsOf(peer).map((row) => {
        const [ours, theirs] = [best[peer][row], best.piscina[row]];
        return [ROWS[row], placement, figure(ours / 1e3), figure(theirs / 1e3), ratio(ours / theirs)];
      }),
    );
    return { text: table(["call", "images on", "coarray, µs", "piscina, µs", "ratio"], lines) };
  },
};
