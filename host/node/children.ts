import { spawn, type ChildProcess } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Placement } from "../../transport/memory/placement.js";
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
  const children = new Children({ plan, secret, network });
  const roster = new Roster(placement, { ...hooks, expel: (rank) => children.kill(rank) }, network.patience);
  children.start(roster, station, 0, placement.processes);
  return {
    roster,
    async close(exitCode) {
      // Their images are gone and their output is here, so there is nothing to wait for.
      const gone = children.killAll();
      roster.dismiss(exitCode);
      station.close();
      await gone;
    },
  };
}

/** Processes of a job that this one starts. */
export class Children {
  private readonly byRank = new Map<number, { child: ChildProcess; ended: Promise<string> }>();

  constructor(private readonly orders: Omit<Orders, "rank" | "url">) {}

  /** Starts the processes from `first` up to `end`, which join `roster` at `station`. */
  start(roster: Roster, station: Station, first: number, end: number): void {
    station.onJoin = (channel) =>
      roster.admit(channel, (rank) =>
        Promise.race([this.byRank.get(rank)?.ended, delay(EXPLAIN_MS, undefined, { ref: false })]),
      );
    for (let rank = first; rank < end; rank++) {
      const child = spawn(process.execPath, [...engineFlags(), fileURLToPath(new URL("./child.js", import.meta.url))], {
        stdio: [rank === 0 && this.orders.plan.spec.input ? "inherit" : "ignore", "inherit", "inherit", "ipc"],
      });
      const ended = new Promise<string>((resolve) => {
        child.on("error", (error) => child.pid === undefined && resolve(`could not be started: ${error.message}`));
        child.on("exit", (code, signal) => resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`));
      });
      // A child that is gone already is dealt with through `ended`.
      child.send?.({ ...this.orders, rank, url: station.url } satisfies Orders, () => undefined);
      // Once it has joined, its connection may still hold output, and says when it is over.
      void ended.then((cause) => roster.missing.includes(rank) && roster.lost(rank, cause));
      this.byRank.set(rank, { child, ended });
    }
  }

  kill(rank: number): void {
    this.byRank.get(rank)?.child.kill("SIGKILL");
  }

  async killAll(): Promise<void> {
    for (const rank of this.byRank.keys()) this.kill(rank);
    await Promise.all([...this.byRank.values()].map(({ ended }) => ended));
  }
}

/** Those of this process's flags that its images would have had as threads. */
function engineFlags(): string[] {
  const engine = /^--(max[-_](old|semi)|stack[-_]|expose[-_]gc|perf[-_]|(no-|disable-)?wasm)/;
  return process.execArgv.filter((flag) => engine.test(flag));
}
