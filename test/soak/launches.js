import { launch } from "coarray";
import { growth, isAlive, usageOf } from "./processes.js";

const PROGRAM = new URL("short-job.js", import.meta.url);
const EXIT_CODES = { stop: 0, errorStop: 3, throw: 1, terminate: undefined };

/** Launches job after job from this process, ending in every way. Resolves to the problems found. */
export async function launchMany(count) {
  const problems = [];
  const samples = [];
  for (let k = 0; k < count && problems.length === 0; k++) {
    const ending = Object.keys(EXIT_CODES)[k % 4];
    const processes = k % 5 === 4 ? 2 : 1;
    const pids = [];
    const onOutput = (_, line) => {
      if (line.startsWith("pid ") && pids.push(Number(line.slice(4))) === 2 && ending === "terminate") job.terminate();
    };
    const job = await launch(PROGRAM, { images: 2, processes, args: [ending], onOutput });
    const { exitCode, results } = await job.done;
    const wrong = ending === "terminate" ? exitCode === 0 : exitCode !== EXIT_CODES[ending];
    if (wrong || (ending === "stop" && String(results) !== "3,3")) {
      problems.push(`launch ${k} (${ending}): exit code ${exitCode}, results [${results}]`);
    }
    if (pids.some((pid) => pid !== process.pid && isAlive(pid)))
      problems.push(`launch ${k} (${ending}) left an orphan`);
    samples.push(usageOf(process.pid));
  }
  const { text, flat } = growth(`${samples.length} launches`, samples);
  console.log(`  ${text}`);
  return flat ? problems : [...problems, `growth in ${text}`];
}
