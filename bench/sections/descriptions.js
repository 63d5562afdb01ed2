// What it costs to describe a transfer one way rather than another. The rows are in typescript/sections.ts.
import { contest } from "../harness/contest.js";
import { figure, table } from "../harness/format.js";

const EXTRA = { unit: "ns more", of: (time, baseline) => time - baseline };
const RATIO = { unit: "times", of: (time, baseline) => time / baseline };
const COMPARISONS = {
  inloop16: { what: "section of 16 made in the loop", baseline: "kept16", measure: EXTRA },
  datatype16: { what: "vector datatype of 16", baseline: "kept16", measure: RATIO },
  datatype4096: { what: "vector datatype of 4096", baseline: "kept4096", measure: RATIO },
};

export const sections = {
  about: "a section made inside a loop, and a datatype, against a kept section",
  title: "Ways to describe a transfer",
  rows: Object.keys(COMPARISONS),
  run(commands, chosen) {
    const names = new Set(chosen.flatMap((row) => [COMPARISONS[row].baseline, row]));
    const budget = commands.options.quick ? "20" : "300";
    const { ours } = contest(commands, { ours: () => [...commands.typescript("sections"), budget, ...names] });
    const lines = chosen.map((row) => {
      const { what, baseline, measure } = COMPARISONS[row];
      const cost = measure.of(ours[row], ours[baseline]);
      const times = [ours[row], ours[baseline]].map(figure);
      return [what, ...times, `${figure(cost)} ${measure.unit}`];
    });
    return { text: table(["put of a column", "ns", "kept section, ns", "cost"], lines) };
  },
};
