import type { Processes } from "./deadlock.js";

/** If the peer is dead, its control connection says so within this time. */
const GRACE_MS = 100;
const PING_MS = 500;

/**
 * When two processes cannot talk, one has to go: the peer if it does not answer the coordinator either, and otherwise
 * the one with the higher number, since process 0 may hold the coordinator.
 */
export class Arbiter {
  /** Processes that another could not reach, and that have yet to show that they run. */
  private readonly unanswered = new Set<number>();

  constructor(
    private readonly processes: Processes,
    private readonly defer: (milliseconds: number, act: () => void) => void,
    private readonly giveUp: (process: number, cause: string) => void,
  ) {}

  unreachable(process: number, peer: number, cause: string): void {
    const { processes, unanswered } = this;
    const decide = (): void => {
      if (!processes.has(process) || !processes.has(peer)) return;
      const loser = unanswered.has(peer) ? peer : Math.max(process, peer);
      this.giveUp(loser, `lost its connection to process ${loser === peer ? process : peer}: ${cause}`);
    };
    unanswered.add(peer);
    processes.get(peer)?.({ kind: "ping" });
    this.defer(GRACE_MS, () => (unanswered.has(peer) && processes.has(peer) ? this.defer(PING_MS, decide) : decide()));
  }

  answered(process: number): void {
    this.unanswered.delete(process);
  }
}
