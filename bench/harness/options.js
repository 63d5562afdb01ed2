import { parseArgs } from "node:util";
import { PLACEMENTS } from "./placements.js";

export const usage = (sections) => `usage: npm run bench -- [OPTIONS]

Runs coarray and its peers in turn, and prints our best time over theirs. Lower is better.

Sections (default: all):
${Object.entries(sections)
  .map(([name, { about }]) => `  --${name.padEnd(16)}${about}`)
  .join("\n")}

Options:
  --rows A,B        only these rows, such as put8,barrier or heat; "operations" and "patterns" name all of theirs
  --placements A,B  for --sizes, --sweep and --mpi, only these of ${Object.keys(PLACEMENTS).join(", ")}
  --bytes A,B       for --sizes and --sweep, these sizes: powers of two from 8 to 8M, such as 64,4K
  --budget MS       the time for each row, where the peer is Open MPI and in --sweep
  --quick           one short round at small sizes: shows that everything runs, and measures little
  --rounds N        rounds for each program (default 3)
  --node PATH       the Node that runs coarray (default: this one)
  --peer-flags F    compiler flags for the peers, as --peer-flags="-O3 -march=native" (default -O2)
  --markdown FILE   write each section into FILE, between <!-- bench NAME --> and <!-- /bench -->
  --chart FILE      draw the ratios as SVG
  --size-chart FILE draw --sizes as SVG
  --verbose         print each command`;

const TEXTS = [
  "rows",
  "placements",
  "bytes",
  "budget",
  "rounds",
  "node",
  "peer-flags",
  "markdown",
  "chart",
  "size-chart",
];

function parseSize(text) {
  const [, digits, unit] = /^(\d+)([KM]?)$/i.exec(text) ?? [];
  const bytes = digits * { "": 1, K: 2 ** 10, M: 2 ** 20 }[unit?.toUpperCase()];
  if (bytes >= 8 && bytes <= 2 ** 23 && Number.isInteger(Math.log2(bytes))) return bytes;
  throw new Error(`--bytes takes powers of two from 8 to 8M, not "${text}"`);
}

function parsePlacement(name) {
  if (Object.hasOwn(PLACEMENTS, name)) return name;
  throw new Error(`there is no placement "${name}"; choose from ${Object.keys(PLACEMENTS).join(", ")}`);
}

export function parseOptions(args, sectionNames) {
  const flags = [...sectionNames, "quick", "verbose", "help"].map((name) => [name, { type: "boolean" }]);
  const texts = TEXTS.map((name) => [name, { type: "string" }]);
  const { values } = parseArgs({ args, options: Object.fromEntries([...flags, ...texts]) });
  const rounds = Number(values.rounds ?? (values.quick ? 1 : 3));
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error(`--rounds takes a count, not ${values.rounds}`);
  if (values.budget !== undefined && !(Number(values.budget) > 0 && Number(values.budget) < Infinity)) {
    throw new Error(`--budget takes milliseconds, not ${values.budget}`);
  }
  const chosen = sectionNames.filter((name) => values[name]);
  return {
    ...values,
    rounds,
    sections: chosen.length > 0 ? chosen : sectionNames,
    rows: values.rows?.split(","),
    placements: values.placements?.split(",").map(parsePlacement) ?? Object.keys(PLACEMENTS),
    bytes: values.bytes?.split(",").map(parseSize) ?? (values.quick ? [8, 2 ** 15] : undefined),
    node: values.node ?? process.execPath,
    peerFlags: (values["peer-flags"] ?? "-O2").split(/\s+/).filter(Boolean),
  };
}
