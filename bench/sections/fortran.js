// The programs of bench/fortran, from the same source under `coarray fc` and under OpenCoarrays.
import { join } from "node:path";
import { root } from "../harness/commands.js";
import { contest } from "../harness/contest.js";
import { figure, geometricMean, ratio, table } from "../harness/format.js";
import { PORTABLE } from "./operations.js";
import { programs } from "./programs.js";

/** Nanoseconds for each result of a program, as `{ ours, theirs }`. */
function compare(commands, program, budget, rows = []) {
  const args = [commands.options.quick ? "20" : budget, ...rows];
  return contest(commands, {
    ours: () => [...commands.fortranGuest(program), ...args],
    theirs: () => [...commands.fortran(program), ...args],
  });
}

/** `results` are `[name, ours, theirs]`. */
function tabulate(what, unit, results) {
  const ratios = results.map(([name, ours, theirs]) => [name, ours / theirs]);
  const mean = geometricMean(ratios.map(([, over]) => over));
  const lines = results.map(([name, ours, theirs]) => [name, figure(ours), figure(theirs), ratio(ours / theirs)]);
  const columns = [what, `coarray fc, ${unit}`, `OpenCoarrays, ${unit}`, "ratio"];
  return { text: table(columns, [...lines, ["**geometric mean**", "", "", ratio(mean)]]), bars: ratios };
}

function timeOperations(commands, rows) {
  const { ours, theirs } = compare(commands, "operations", "600", rows);
  const results = rows.map((row) => [row, ours[row], theirs[row]]);
  return tabulate("operation", "ns", results);
}

function timePrograms(commands, names) {
  const results = names.map((name) => {
    const { ours, theirs } = compare(commands, name, "400");
    return [name, ours[name] / 1e6, theirs[name] / 1e6];
  });
  return tabulate("one iteration", "ms", results);
}

/** The best of several rounds, so with a warm cache. */
function timeBuild(commands) {
  const command = commands.fc([join(root, "examples", "heat.f90"), "-o", "heat-example.wasm"]);
  const { build } = contest(commands, { build: () => command }, commands.options.rounds + 1);
  return { text: `\`coarray fc examples/heat.f90\` takes ${figure(build.wall)} s.`, bars: [] };
}

export const fortran = {
  about: "coarray Fortran from one source, under coarray fc and OpenCoarrays",
  title: "Coarray Fortran on two images, against OpenCoarrays",
  rows: [...PORTABLE, ...programs.rows, "build"],
  run(commands, chosen) {
    const parts = [
      [timeOperations, PORTABLE],
      [timePrograms, programs.rows],
      [timeBuild, ["build"]],
    ].flatMap(([time, all]) => {
      const rows = all.filter((row) => chosen.includes(row));
      return rows.length === 0 ? [] : [time(commands, rows)];
    });
    return { text: parts.map(({ text }) => text).join("\n\n"), bars: parts.flatMap(({ bars }) => bars) };
  },
};
