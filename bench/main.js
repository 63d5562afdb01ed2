import { writeFileSync } from "node:fs";
import { chart } from "./harness/chart.js";
import { Commands } from "./harness/commands.js";
import { updateDocument } from "./harness/document.js";
import { describeMachine } from "./harness/machine.js";
import { parseOptions, usage } from "./harness/options.js";
import { PLACEMENTS } from "./harness/placements.js";
import { sizeChart } from "./harness/size-chart.js";
import { arrays } from "./sections/arrays.js";
import { calls } from "./sections/calls.js";
import { computations } from "./sections/computations.js";
import { computing } from "./sections/computing.js";
import { sections } from "./sections/descriptions.js";
import { footprint, growth } from "./sections/footprint.js";
import { fortran } from "./sections/fortran.js";
import { mailbox } from "./sections/mailbox.js";
import { messages } from "./sections/messages.js";
import { observers } from "./sections/observers.js";
import { GROUPS, guest, procs, shared, summaryTable, tcp } from "./sections/operations.js";
import { programs, speedup } from "./sections/programs.js";
import { cold, crowd } from "./sections/short.js";
import { records } from "./sections/records.js";
import { mpi, shmem, statements } from "./sections/same-source.js";
import { sizes } from "./sections/sizes.js";
import { sweep } from "./sections/sweep.js";

// A section is { about, title, rows, run(commands, rows) }. One that is `placed` runs once for each placement, which is
// then a third argument. `run` returns `text`, and perhaps `bars` or `curves` for a chart, or a line of the `summary`.
const SECTIONS = {
  shared,
  procs,
  tcp,
  cold,
  crowd,
  sizes,
  sweep,
  guest,
  shmem,
  mpi,
  programs,
  fortran,
  statements,
  computations,
  arrays,
  computing,
  calls,
  mailbox,
  speedup,
  sections,
  records,
  footprint,
  growth,
  observers,
  messages,
};

function readOptions() {
  try {
    const options = parseOptions(process.argv.slice(2), Object.keys(SECTIONS));
    options.rows &&= options.rows.flatMap((row) => (Object.hasOwn(GROUPS, row) ? GROUPS[row] : row));
    const known = new Set(options.sections.flatMap((name) => SECTIONS[name].rows));
    const unknown = options.rows?.find((row) => !known.has(row));
    if (unknown !== undefined) throw new Error(`there is no row "${unknown}"; choose from ${[...known].join(", ")}`);
    return options;
  } catch (error) {
    console.error(`bench: ${error.message}\nSee npm run bench -- --help`);
    process.exit(2);
  }
}

function benchmark(options) {
  const commands = new Commands(options);
  const parts = { machine: describeMachine(commands) },
    results = [];
  console.log(parts.machine);
  for (const name of options.sections) {
    const { title, rows, placed, run } = SECTIONS[name];
    const chosen = rows.filter((row) => options.rows?.includes(row) ?? true);
    if (chosen.length === 0) continue;
    console.log(`\n${title} (--${name})`);
    for (const placement of placed ? options.placements : [undefined]) {
      const result = run(commands, chosen, PLACEMENTS[placement]);
      console.log(`\n${result.text}`);
      parts[placed ? `${name} ${placement}` : name] = result.text;
      results.push({ title, bars: [], curves: [], ...result });
    }
  }
  const summaries = results.map(({ summary }) => summary).filter(Boolean);
  if (summaries.length > 0) console.log(`\nOur time over Open MPI's\n\n${summaryTable(summaries)}`);
  if (summaries.length === Object.keys(PLACEMENTS).length) parts.summary = summaryTable(summaries);
  if (options.markdown) updateDocument(options.markdown, parts);
  if (options.chart) writeFileSync(options.chart, chart(results));
  const curves = results.flatMap((result) => result.curves);
  if (options["size-chart"] && curves.length > 0) writeFileSync(options["size-chart"], sizeChart(curves));
}

const options = readOptions();
if (options.help) console.log(usage(SECTIONS));
else benchmark(options);
