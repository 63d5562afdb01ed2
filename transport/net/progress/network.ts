// How a job uses the wire. The progress thread of each process makes a `WireShare`, posts it to every image, and
// hands the links that it admits to a `Progress`. Each image makes a `WireClient`, in Node by `connectInNode`.

import type { Dialer, Link, Purpose } from "../links/link.js";

/** The URL at which a process listens; or for a tab, which cannot, the process that relays for it. */
export type Address = string | { readonly via: number };

/** What the progress thread needs from its job. */
export interface Network {
  /** `dial` of node-link.ts or browser-link.ts, with the job's secret. */
  readonly dial: Dialer;
  /** By process, this one included. */
  readonly addresses: readonly Address[];
  /** The time limit for relayed links, in milliseconds. The others have that of their handshake. */
  readonly silence?: number;
  /**
   * A connection with `process` closed, could not be made, fell silent or carried a bad frame. Called once for a
   * process. Images that depend on it wait until the job marks its images as failed, or ends.
   */
  onLost(process: number, reason: string): void;
}

/** For finding deadlock: nothing is on its way if all processes are idle and every count has its match. */
export interface Traffic {
  /** Frames, by process, heartbeats aside. Leave out the processes that have failed. */
  readonly sent: readonly number[];
  readonly received: readonly number[];
  /** Whether the rings and queues of the wire are empty. The inbox backlog is not included. */
  readonly idle: boolean;
}

/** What `Progress` offers its job. */
export interface ProgressControl {
  /** Takes a link that a listener admitted. Returns false, and leaves it alone, if its purpose is not the wire's. */
  accept(link: Link, purpose: Purpose): boolean;
  /** The process has failed: discards what is or will be queued for it. Resolves once nothing of its can be applied. */
  drop(process: number): Promise<void>;
  traffic(): Traffic;
  /** Closes every link, and reports no loss after that. */
  close(): void;
}
