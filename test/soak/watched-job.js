import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { MARK } from "../conformance/kit/image-side.js";
import { startJob } from "../support/cli.js";
import { isAlive } from "./processes.js";

const PROGRAM = fileURLToPath(new URL("image.js", import.meta.url));
const CUTTER = fileURLToPath(new URL("cut-connection.cjs", import.meta.url));
const PATIENCE_MS = 60_000;

// A frozen process would not notice that the soak has gone.
const running = new Set();
process.on("exit", () => running.forEach((job) => job.kill()));

/** One job of image.js, watched for wrong values, hangs and orphans. */
export class WatchedJob {
  problems = [];
  lines = [];
  /** Every process that has run an image. */
  pids = new Set();
  rounds = 0;
  finishers = 0;
  ended = false;
  #awaited = "a program to finish";
  #since = Date.now();
  #roundBegun = Date.now();
  #roundMs = 0;

  /** `onRound` gets the processes that are still at work, as each program begins. */
  constructor(placement, order, onRound, environment = {}) {
    const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --require ${JSON.stringify(CUTTER)}`;
    const env = { ...process.env, ...(placement.processes > 1 && { NODE_OPTIONS }), ...environment };
    this.job = startJob(
      PROGRAM,
      placement,
      [JSON.stringify(order)],
      (line) => {
        if (!line.startsWith(MARK)) return void (order.verbose ? console.log(line) : this.lines.push(line));
        const { pids, seed, failure, finished, image } = JSON.parse(line.slice(MARK.length));
        if (failure) this.problems.push(`image ${image}: ${failure}`);
        if (finished) this.finishers++;
        if (!pids) return;
        this.rounds++;
        this.#roundMs = Date.now() - this.#roundBegun;
        this.#roundBegun = Date.now();
        this.seed = seed;
        for (const pid of pids) this.pids.add(pid);
        onRound(pids, this);
      },
      { env },
    );
    running.add(this);
  }

  /** Waits for a random moment of the program that has just begun, going by how long the last one took. */
  midway(dice) {
    return delay((Math.min(this.#roundMs, 1000) * dice.below(100)) / 100);
  }

  kill() {
    for (const pid of [this.job.pid, ...this.pids]) this.signal(pid, "SIGKILL");
  }

  /** Starts the clock again: the job has hung if this is not called for too long. */
  expect(what) {
    this.#awaited = what;
    this.#since = Date.now();
  }

  signal(pid, name) {
    if (this.ended || !isAlive(pid)) return;
    try {
      process.kill(pid, name);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }

  /** Resolves to the exit code, when the job and all its processes have ended. */
  async finish() {
    const watchdog = setInterval(() => {
      if (Date.now() - this.#since < PATIENCE_MS) return;
      this.problems.push(`hang: waited ${PATIENCE_MS / 1000} s for ${this.#awaited}, at seed ${this.seed}`);
      this.expect("the job to end");
      this.job.terminate();
      setTimeout(() => this.kill(), 4000).unref();
    }, 1000);
    const { exitCode } = await this.job.done.finally(() => clearInterval(watchdog));
    for (let tries = 0; tries < 100 && [...this.pids].some(isAlive); tries++) await delay(50);
    for (const pid of [...this.pids].filter(isAlive)) {
      this.problems.push(`orphan: process ${pid} outlived its job`);
      this.signal(pid, "SIGKILL");
    }
    this.ended = true;
    running.delete(this);
    return exitCode;
  }

  /** As `finish`, for a job in which so many images must come to a good end. */
  async finishWell(images) {
    const exitCode = await this.finish();
    if (exitCode !== 0 || this.finishers !== images) {
      this.problems.push(`exit code ${exitCode} at seed ${this.seed}; ${this.finishers} of ${images} images finished`);
    }
  }
}
