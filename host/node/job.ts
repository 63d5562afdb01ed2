import { Placement } from "../../transport/memory/placement.js";
import { channelPair } from "../job/control-channel.js";
import type { CoordinatorHooks } from "../job/coordinator.js";
import type { Binding, FromMember, ToMember } from "../job/messages.js";
import { Roster } from "../job/roster.js";
import { runProcess } from "./process.js";
import type { NetworkSettings, Plan } from "./spec.js";
import type { Station } from "./station.js";

/** A job whose coordinator is on this thread. */
export interface OwnJob {
  readonly roster: Roster;
  /** As `Roster.dismiss`, and resolves when nothing of the job is left here. */
  close(exitCode: number, reason?: string): Promise<void>;
}

/** Starts a job on this host: in this process, or if it has several, in children. */
export async function startJob(plan: Plan, hooks: CoordinatorHooks, network: NetworkSettings): Promise<OwnJob> {
  if (plan.starts.length === 2) return startAsFirst(plan, hooks, Infinity);
  return (await import("./children.js")).startChildren(plan, hooks, network);
}

/** Starts a job of which this process is number 0. Any others are to join at `station`. */
export function startAsFirst(
  plan: Plan,
  hooks: CoordinatorHooks,
  patience: number,
  station?: Station,
  binding?: Binding,
): OwnJob {
  const roster = new Roster(new Placement(plan.starts), hooks, patience);
  const [near, far] = channelPair<FromMember, ToMember>();
  roster.admit(near);
  if (station !== undefined) station.onJoin = (channel) => roster.admit(channel);
  const running = runProcess(far, plan, 0, station, binding);
  return {
    roster,
    async close(exitCode, reason) {
      roster.dismiss(exitCode, reason);
      await running;
      station?.close();
    },
  };
}
