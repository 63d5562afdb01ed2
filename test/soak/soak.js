import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { faultJob, longJob, programJob } from "./jobs.js";
import { launchMany } from "./launches.js";

const HELP = `Usage: npm run soak -- [OPTIONS]

  --programs N   random programs to check against the model
  --faults N     killed or frozen processes and cut connections
  --long S       one job of S seconds, in which memory and descriptors must stay flat
  --launches N   jobs launched from one process, with the same check
                 (with none of these four: --programs 1000 --faults 50)
  --seed N       of the first job (default: from the clock)
  --only SEED    run just this program of that job
  --parallel N   jobs at once (default: the number of cores)
  --verbose      print each step of each image

COARRAY_TRANSPORT chooses the transport, as for any job.`;

function readOptions() {
  const numbers = ["programs", "faults", "long", "launches", "seed", "only", "parallel"];
  const { verbose, help, ...given } = parseArgs({
    options: {
      ...Object.fromEntries(numbers.map((name) => [name, { type: "string" }])),
      verbose: { type: "boolean" },
      help: { type: "boolean" },
    },
  }).values;
  for (const [name, text] of Object.entries(given)) {
    if (!/^\d+$/.test(text) || (name === "parallel" && text < 1)) throw new Error(`--${name} ${text} is not a count`);
    given[name] = Number(text);
  }
  const work = numbers.slice(0, 4).some((name) => name in given)
    ? { programs: 0, faults: 0 }
    : { programs: 1000, faults: 50 };
  return { seed: Date.now() % 1_000_000, parallel: availableParallelism(), ...work, ...given, verbose, help };
}

function planJobs(options) {
  const jobs = [];
  let { seed } = options;
  for (const [flag, make] of [
    ["programs", programJob],
    ["faults", faultJob],
  ]) {
    for (let left = options[flag]; left > 0; seed++) {
      const job = make(seed, left, options);
      jobs.push({ ...job, seed, flags: `--seed ${seed} --${flag} ${job[flag]}` });
      left -= job[flag];
      if (options.only !== undefined) return jobs;
    }
  }
  if (options.long) jobs.push({ ...longJob(seed, options.long), seed, flags: `--seed ${seed} --long ${options.long}` });
  return jobs;
}

function report(problems, flags, lines = []) {
  process.exitCode = 1;
  for (const text of [...problems.slice(0, 5), ...lines.slice(-30)]) console.log(text.replace(/^/gm, "    "));
  const program = flags.includes("--programs") && /seed (\d+)/.exec(problems[0]);
  console.log(`  to reproduce: npm run soak -- ${flags}`);
  if (program) console.log(`  that program alone: npm run soak -- ${flags} --only ${program[1]} --verbose`);
}

async function soak(options) {
  const jobs = planJobs(options);
  const totals = { programs: 0, faults: 0, failures: 0 };
  const begun = Date.now();
  const work = async () => {
    for (let job; (job = jobs.shift());) {
      const { problems, lines, rounds } = await job.run();
      console.log(`${problems.length > 0 ? "FAILED" : "ok"}  seed ${job.seed}: ${job.title}, ${rounds} programs`);
      totals.programs += job.faults > 0 ? 0 : rounds;
      totals.faults += job.faults;
      if (problems.length === 0) continue;
      totals.failures++;
      report(problems, job.flags, lines);
    }
  };
  await Promise.all(Array.from({ length: options.parallel }, work));
  const problems = options.launches ? await launchMany(options.launches) : [];
  if (problems.length > 0) {
    totals.failures++;
    report(problems, `--launches ${options.launches}`);
  }
  const { programs, faults, failures } = totals;
  const seconds = Math.round((Date.now() - begun) / 1000);
  console.log(
    `${programs} programs, ${faults} faults, ${options.launches ?? 0} launches in ${seconds} s: ${failures} failed`,
  );
}

let options;
try {
  options = readOptions();
} catch (error) {
  console.error(`${error.message}\n\n${HELP}`);
  process.exit(2);
}
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
if (options.help) console.log(HELP);
else await soak(options);
