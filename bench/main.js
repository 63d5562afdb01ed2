import { writeFileSync } from "node:fs";
import { chart } from "./harness/chart.js";
import { Commands } from "./harness/commands.js";
import { updateDocument } from "./harness/document.js";
import { describeMachine } from "./harness/machine.js";
import { parseOptions, usage } from "./harness/options.js";
import { sections } from "./sections/descriptions.js";
import { footprint, growth } from "./sections/footprint.js";
import { fortran } from "./sections/fortran.js";
import { messages } from "./sections/messages.js";
import { observers } from "./sections/observers.js";
import { guest, shared, tcp } from "./sections/operations.js";
import { programs, speedup } from "./sections/programs.js";

// A section is { about, title, rows, run(commands, rows) }; `run` returns a table, and perhaps bars for the chart.
const SECTIONS = { shared, tcp, guest, programs, fortran, speedup, sections, footprint, growth, observers, messages };

function readOptions() {
  try {
    const options = parseOptions(process.argv.slice(2), Object.keys(SECTIONS));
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
    panels = [];
  console.log(parts.machine);
  for (const name of options.sections) {
    const { title, rows, run } = SECTIONS[name];
    const chosen = rows.filter((row) => options.rows?.includes(row) ?? true);
    if (chosen.length === 0) continue;
    console.log(`\n${title} (--${name})\n`);
    const { text, bars = [] } = run(commands, chosen);
    console.log(text);
    parts[name] = text;
    panels.push({ title, bars });
  }
  if (options.markdown) updateDocument(options.markdown, parts);
  if (options.chart) writeFileSync(options.chart, chart(panels));
}

const options = readOptions();
if (options.help) console.log(usage(SECTIONS));
else benchmark(options);
