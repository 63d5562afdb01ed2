// The rows are in typescript/records.ts.
import { contest } from "../harness/contest.js";
import { figure, ratio, table } from "../harness/format.js";

const CALLS = { recordAt: ["at", "fieldAt"], recordSet: ["set", "fieldSet"] };

export const records = {
  about: "at and set of a record, against those of one field",
  title: "A record of five numbers, on another thread",
  rows: Object.keys(CALLS),
  run(commands, chosen) {
    const names = chosen.flatMap((row) => [CALLS[row][1], row]);
    const budget = commands.options.quick ? "20" : "300";
    const { ours } = contest(commands, { ours: () => [...commands.typescript("records"), budget, ...names] });
    const lines = chosen.map((row) => {
      const [call, field] = CALLS[row];
      return [call, figure(ours[row]), figure(ours[field]), ratio(ours[row] / ours[field])];
    });
    return { text: table(["call", "record, ns", "field, ns", "ratio"], lines) };
  },
};
