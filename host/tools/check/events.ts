// What a checked image tells its job, in the order in which it happened.

import type { Access, Fence, Pairing, SegmentLabel } from "../../rma/observer.js";

/** What keeps an image's later access behind one of its transfers that is not complete. */
export const enum OwnOrder {
  Always,
  /** OpenSHMEM's fence, if both are puts or atomics. */
  Fence,
  Nothing,
}

/** A line that makes accesses. */
export interface Site {
  readonly call: string;
  readonly stack: string;
  /** Atomics exclude each other only if this is the same. */
  readonly atomicity?: string;
  /** Loads and stores have none: they are complete at once. */
  readonly order?: OwnOrder;
}

/** After the name of a separate window's segment, this names its private copy. */
export const PRIVATE = " private";

/** `segment` is "image slot generation", and boxes.ts has the format of the boxes. */
export interface Accesses {
  readonly segment: string;
  readonly access: Access;
  readonly site: number;
  readonly boxes: readonly number[];
}

export type CheckEvent =
  /** Defines the number by which accesses name a site. */
  | (Site & Readonly<{ kind: "site"; site: number }>)
  | (Accesses & { readonly kind: "access" })
  /**
   * These last until the puts to `peer` have arrived, or with `local` until the transfers to it are complete at this end.
   * Even their own image can race with them.
   */
  | (Accesses & Readonly<{ kind: "lasting"; peer: number; local: boolean }>)
  /** These last from the first event to the second, which are the start and the end of a request. */
  | (Accesses & { readonly kind: "lent" | "returned" })
  /** Later events are about this context, until the next such event. */
  | { readonly kind: "context"; readonly context: number }
  /** Tickets come from one counter for the job, so they put these two kinds in an order that really happened. */
  | Readonly<{ kind: "release"; ticket: number; key: string; pairing: Pairing; after?: After }>
  | Readonly<{
      kind: "acquire";
      ticket: number;
      keys: readonly string[];
      pairing: Pairing;
      count: number;
      /** Set if it has only read the counter: it comes after the tickets before this one, and holds up none. */
      unordered?: boolean;
      flag?: AcquiredFlag;
      /** For a message: the number of the posted receive that has got it. */
      receive?: number;
      delivery?: Delivery;
    }>
  /** Comes before the release by which a receive is posted. `receive` counts the rank's receives. */
  | Readonly<{ kind: "posted"; receive: number; site: number; anySource: boolean }>
  /** Comes before the release by which a ready send leaves. */
  | { readonly kind: "ready"; readonly message: string; readonly site: number }
  | (FencedUse & Readonly<{ kind: "sinceFence"; site: number }>)
  /** The transfers to an image, or with -1 to all, are complete; with `lasting`, only those of that kind. */
  | { readonly kind: "complete"; readonly target: number; readonly lasting?: boolean }
  | { readonly kind: "fence" }
  /** The copies of a separate window are brought in step. The first such event makes the private one. */
  | Readonly<{ kind: "reconciled"; segment: string; publishes: boolean; refreshes: boolean }>
  | { readonly kind: "named"; readonly segment: string; readonly label: SegmentLabel }
  /** The label that begins at `start` holds no longer. */
  | { readonly kind: "unnamed"; readonly segment: string; readonly start: number }
  | { readonly kind: "freed"; readonly segment: string }
  | {
      readonly kind: "outside";
      readonly site: number;
      readonly index: number;
      readonly length: number;
      readonly name: string;
    }
  /** An access through a view of an array that has been freed. */
  | { readonly kind: "stale"; readonly site: number; readonly name: string }
  /** A compiled program's access to a block that it has freed at the site `freed`. */
  | Readonly<{ kind: "dangling"; site: number; freed: number; address: number; label: SegmentLabel }>
  | { readonly kind: "mistake"; readonly site: number; readonly what: string }
  | { readonly kind: "unseen"; readonly what: string }
  /** The image can draw no more tickets. */
  | { readonly kind: "blind"; readonly cause: string };

/** A release follows the puts to `target`: all so far, or those before the latest fence. */
export interface After {
  readonly target: number;
  readonly fenced: boolean;
}

/** The bytes in which an acquire has seen another image's put, which is thereby complete. */
export interface AcquiredFlag {
  readonly segment: string;
  readonly offset: number;
  readonly bytes: number;
}

/** What `MpiObserver.sinceFence` has heard. */
export interface FencedUse extends Fence {
  readonly target: number;
  readonly locks: boolean;
}

/** One of an MPI program's receives, as it was posted. */
export interface PostedReceive {
  readonly site: number;
  /** Counts the rank's receives. */
  readonly order: number;
  readonly anySource: boolean;
  readonly anyTag: boolean;
}

/** A receive, and the envelope of the message that it has got. */
export interface Delivery extends PostedReceive {
  readonly context: number;
  readonly from: number;
  readonly tag: number;
  /** Its buffer and its status. */
  readonly brought: Pick<Accesses, "segment" | "boxes">;
}

/** With `confirm`, the image waits for an answer, so that it cannot outrun the job's analysis. */
export type CheckReport = Readonly<{ kind: "check"; events: readonly CheckEvent[]; confirm: boolean }>;
