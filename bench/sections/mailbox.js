// The rows are in typescript/histogram.ts.
import { contest } from "../harness/contest.js";
import { figure, ratio, table } from "../harness/format.js";
import { PLACEMENTS } from "../harness/placements.js";

export const mailbox = {
  about: "a histogram through a mailbox, against buckets and allToAll",
  title: "A histogram of 10 million keys on two images",
  rows: ["keys"],
  run(commands) {
    const [budget, keys] = commands.options.quick ? ["0", "1e5"] : ["600", "1e7"];
    const lines = commands.options.placements.map((name) => {
      const placement = PLACEMENTS[name];
      const way = (row) => () => [...commands.typescript("histogram", placement), budget, row, keys];
      const best = contest(commands, { mailbox: way("mailbox"), buckets: way("buckets") });
      const [ours, theirs] = [best.mailbox.mailbox, best.buckets.buckets];
      return [placement.name, figure(ours / 1e6), figure(theirs / 1e6), ratio(ours / theirs)];
    });
    return { text: table(["placement", "mailbox, ms", "by hand, ms", "ratio"], lines) };
  },
};
