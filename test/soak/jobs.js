// The kinds of soak job. A seed decides a job's placement, its programs and its faults. Each kind gives
// `{ title, programs, faults, run }`, and `run` resolves to the WatchedJob.

import { setTimeout as delay } from "node:timers/promises";
import { Dice } from "../conformance/random/dice.js";
import { growth, usageOf } from "./processes.js";
import { WatchedJob } from "./watched-job.js";

export const PROGRAMS_PER_JOB = 250;

const describe = ({ images, processes, heap }) => `-n ${images} --procs ${processes}${heap ? ` --heap ${heap}` : ""}`;
const firstProgram = (seed) => seed * 1000;

/** Random programs, now and then with a process that stalls. `only` picks out one program by its seed. */
export function programJob(seed, most, { only, verbose }) {
  const dice = new Dice(seed);
  const images = dice.pick([2, 2, 3, 3, 4, 5, 7]);
  const processes = [1, images, Math.min(images - 1, dice.between(2, 3))][seed % 3];
  const placement = { images, processes, heap: dice.chance(0.25) ? "1500M" : undefined };
  const programs = only === undefined ? Math.min(most, PROGRAMS_PER_JOB) : 1;
  const run = async () => {
    const job = new WatchedJob(placement, { first: only ?? firstProgram(seed), programs, verbose }, async (pids) => {
      job.expect("a program to finish");
      if (processes === 1 || !dice.chance(0.05)) return;
      const pid = dice.pick(pids);
      job.signal(pid, "SIGSTOP");
      await delay(dice.below(40));
      job.signal(pid, "SIGCONT");
    });
    await job.finishWell(images);
    return job;
  };
  return { title: describe(placement), programs, faults: 0, run };
}

const SIGNALS = { kill: "SIGKILL", cut: "SIGUSR2", freeze: "SIGSTOP" };

/** Processes fail one after the other, and the survivors go on with programs that must still be right. */
function recoveryJob(dice, seed, most, { verbose }) {
  const planned = dice.between(2, 4);
  const [processes, each] = [planned + dice.between(1, 2), dice.chance(0.3) ? 2 : 1];
  const kinds = Array.from({ length: planned }, () => (dice.chance(0.03) ? "freeze" : dice.pick(["kill", "cut"])));
  kinds.length = Math.min(planned, most);
  const placement = { images: each * processes, processes };
  const survivors = each * (processes - kinds.length);
  const run = async () => {
    const victims = [];
    let calm = 0;
    const strike = async (pids) => {
      // The first program of each team is left in peace.
      if (pids.length !== processes - victims.length || calm++ === 0) return;
      calm = 0;
      victims.forEach(({ kind, pid }) => {
        if (kind !== "cut" && pids.includes(pid)) job.problems.push(`a ${kind} was blamed on another process`);
      });
      const kind = kinds[victims.length];
      job.expect(kind ? `the survivors of a ${kind}` : "the job to end");
      if (!kind) return;
      const pid = dice.pick(pids);
      victims.push({ kind, pid });
      await job.midway(dice);
      job.signal(pid, SIGNALS[kind]);
    };
    const environment = kinds.includes("freeze") ? { COARRAY_PEER_TIMEOUT: "3" } : {};
    const job = new WatchedJob(placement, { first: firstProgram(seed), survivors, verbose }, strike, environment);
    await job.finishWell(survivors);
    return job;
  };
  return {
    title: `${describe(placement)}, recovering from ${kinds.join(", ")}`,
    programs: 0,
    faults: kinds.length,
    run,
  };
}

/** One fault that nobody catches, in programs over all features, or the launcher's own death. */
function fatalJob(dice, seed, _, { verbose }) {
  const processes = dice.between(2, 3);
  const placement = { images: processes + dice.below(3), processes };
  const kind = dice.pick(["kill", "kill", "cut", "cut", "kill of the launcher"]);
  const run = async () => {
    const round = dice.between(2, 3);
    const job = new WatchedJob(placement, { first: firstProgram(seed), verbose }, async (pids) => {
      if (job.rounds !== round) return;
      job.expect(`the end of the job after a ${kind}`);
      await job.midway(dice);
      job.signal(SIGNALS[kind] ? dice.pick(pids) : job.job.pid, SIGNALS[kind] ?? "SIGKILL");
    });
    const exitCode = await job.finish();
    const named = !SIGNALS[kind] || verbose || /FAILED_IMAGE/.test(job.lines.join("\n"));
    if (exitCode === 0 || !named) job.problems.push(`exit code ${exitCode}, and no report of FAILED_IMAGE`);
    return job;
  };
  return { title: `${describe(placement)}, ended by a ${kind}`, programs: 0, faults: 1, run };
}

export function faultJob(seed, most, options) {
  return (seed % 4 === 3 ? fatalJob : recoveryJob)(new Dice(seed), seed, most, options);
}

/** Programs for so many seconds, in which no process may grow. */
export function longJob(seed, seconds) {
  const placement = { images: 4, processes: 2 };
  const run = async () => {
    const job = new WatchedJob(placement, { first: firstProgram(seed), seconds }, () =>
      job.expect("a program to finish"),
    );
    const samples = new Map();
    const sampler = setInterval(() => {
      for (const pid of job.rounds > 0 ? [job.job.pid, ...job.pids] : []) {
        const usage = usageOf(pid);
        if (usage) (samples.get(pid) ?? samples.set(pid, []).get(pid)).push(usage);
      }
    }, 250);
    await job.finishWell(placement.images).finally(() => clearInterval(sampler));
    for (const [pid, usages] of samples) {
      const { text, flat } = growth(pid === job.job.pid ? "the launcher" : `process ${pid}`, usages);
      console.log(`  ${text}`);
      if (!flat) job.problems.push(`growth in ${text}`);
    }
    return job;
  };
  return { title: `${describe(placement)}, for ${seconds} s`, programs: 0, faults: 0, run };
}
