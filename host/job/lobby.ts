// Tabs wait here until there are enough of them, so that one which is closed or reloaded meanwhile harms no job.

import type { ControlChannel } from "./control-channel.js";
import type { FromMember, JobSpec, ToMember } from "./messages.js";
import type { Roster } from "./roster.js";

/** The purpose with which a tab dials its job. */
export const TAB = "tab";

/** All that a tab needs to be a process of the job. The program comes this way, which needs the secret. */
export interface Seat {
  readonly kind: "seat";
  readonly process: number;
  readonly starts: readonly number[];
  readonly spec: JobSpec;
  readonly code: Uint8Array;
  /** As in `Network`. */
  readonly silence: number;
}

export type ToTab = { readonly kind: "lobby"; readonly missing: number } | Seat | ToMember;
export type TabChannel = ControlChannel<FromMember, ToTab>;

export class Lobby {
  private readonly waiting = new Set<TabChannel>();
  private open = true;

  /** The tabs will be the job's last processes. */
  constructor(
    private readonly roster: Roster,
    private readonly tabs: number,
    private readonly seat: Omit<Seat, "kind" | "process">,
  ) {}

  admit(channel: TabChannel): void {
    if (!this.open) return turnAway(channel, "the job has all the tabs that it has room for");
    this.waiting.add(channel);
    channel.start(
      () => undefined,
      () => this.waiting.delete(channel) && this.announce(),
    );
    if (this.waiting.size < this.tabs) return this.announce();
    this.open = false;
    let process = this.seat.starts.length - 1 - this.tabs;
    for (const tab of this.waiting) {
      tab.send({ kind: "seat", process: process++, ...this.seat });
      this.roster.admit(tab, async () => "was a tab, which was closed or lost its connection");
    }
    this.waiting.clear();
  }

  close(): void {
    this.open = false;
    for (const channel of this.waiting) turnAway(channel, "the job was ended before it began");
  }

  private announce(): void {
    for (const channel of this.waiting) channel.send({ kind: "lobby", missing: this.tabs - this.waiting.size });
  }
}

function turnAway(channel: TabChannel, reason: string): void {
  channel.send({ kind: "leave", exitCode: 1, reason });
  channel.close();
}
