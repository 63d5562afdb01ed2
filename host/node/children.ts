import { spawn, type ChildProcess } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Placement } from "../../transport/placement.js";
import type { CoordinatorHooks } from "../job/coordinator.js";
import { Roster } from "../job/roster.js";
import { createSecret } from "./cluster/rendezvous.js";
import type { OwnJob } from "./job.js";
import type { NetworkSettings, Plan } from "./spec.js";
import { Station } from "./station.js";

/** What a child is told, over a pipe: a command line or an environment would show the secret. */
export interface Orders {
  readonly plan: Plan;
  readonly rank: number;
  readonly url: string;
  readonly secret: string;
  readonly network: NetworkSettings;
}

/** How long a child's exit may follow the loss of its connection, and still be taken as the cause. */
const EXPLAIN_MS = 100;

/** Starts a job whose processes are all children of this one, which only coordinates. */
export async function startChildren(plan: Plan, hooks: CoordinatorHooks, network: NetworkSettings): Promise<OwnJob> {
  const secret = createSecret();
  const station = new Station(secret, network);
  await station.open({ host: "127.0.0.1" });
  const placement = new Placement(plan.starts);
  const children: { child: ChildProcess; ended: Promise<string> }[] = [];
  const expel = (rank: number): void => void children[rank].child.kill("SIGKILL");
  const roster = new Roster(placement, { ...hooks, expel }, network.patience);
  station.onJoin = (channel) =>
    roster.admit(channel, (rank) => Promise.race([children[rank].ended, delay(EXPLAIN_MS, undefined, { ref: false })]));

  for (let rank = 0; rank < placement.processes; rank++) {
    const child = spawn(process.execPath, [...engineFlags(), fileURLToPath(new URL("./child.js", import.meta.url))], {
      stdio: [rank === 0 && plan.spec.input ? "inherit" : "ignore", "inherit", "inherit", "ipc"],
    });
    const ended = new Promise<string>((resolve) => {
      child.on("error", (error) => child.pid === undefined && resolve(`could not be started: ${error.message}`));
      child.on("exit", (code, signal) => resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`));
    });
    // A child that is gone already is dealt with through `ended`.
    child.send?.({ plan, rank, url: station.url, secret, network } satisfies Orders, () => undefined);
    // Once it has joined, its connection may still hold output, and says when it is over.
    void ended.then((cause) => roster.missing.includes(rank) && roster.lost(rank, cause));
    children.push({ child, ended });
  }
  return {
    roster,
    async close(exitCode) {
      // Their images are gone and their output is here, so there is nothing to wait for.
      for (const { child } of children) child.kill("SIGKILL");
      roster.dismiss(exitCode);
      station.close();
      await Promise.all(children.map(({ ended }) => ended));
    },
  };
}

/** Those of this process's flags that its images would have had as threads. */
function engineFlags(): string[] {
  return process.execArgv.filter((flag) => /^--(max[-_]|stack[-_]|expose[-_]gc|perf[-_]|(no-|disable-)?wasm)/.test(flag));
}
