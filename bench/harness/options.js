import { parseArgs } from "node:util";

export const usage = (sections) => `usage: npm run bench -- [OPTIONS]

Runs coarray and its peers in turn, and prints our best time over theirs. Lower is better.

Sections (default: all):
${Object.entries(sections)
  .map(([name, { about }]) => `  --${name.padEnd(16)}${about}`)
  .join("\n")}

Options:
  --rows A,B        only these rows, such as put8,barrier or heat
  --quick           one short round at small sizes: shows that everything runs, and measures little
  --rounds N        rounds for each program (default 3)
  --node PATH       the Node that runs coarray (default: this one)
  --peer-flags F    compiler flags for the peers, as --peer-flags="-O3 -march=native" (default -O2)
  --markdown FILE   write each section into FILE, between <!-- bench NAME --> and <!-- /bench -->
  --chart FILE      draw the ratios as SVG
  --verbose         print each command`;

export function parseOptions(args, sectionNames) {
  const flags = [...sectionNames, "quick", "verbose", "help"].map((name) => [name, { type: "boolean" }]);
  const texts = ["rows", "rounds", "node", "peer-flags", "markdown", "chart"].map((name) => [name, { type: "string" }]);
  const { values } = parseArgs({ args, options: Object.fromEntries([...flags, ...texts]) });
  const rounds = Number(values.rounds ?? (values.quick ? 1 : 3));
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error(`--rounds takes a count, not ${values.rounds}`);
  const chosen = sectionNames.filter((name) => values[name]);
  return {
    ...values,
    rounds,
    sections: chosen.length > 0 ? chosen : sectionNames,
    rows: values.rows?.split(","),
    node: values.node ?? process.execPath,
    peerFlags: (values["peer-flags"] ?? "-O2").split(/\s+/).filter(Boolean),
  };
}
