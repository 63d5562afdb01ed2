// What a checked image tells its job, in the order in which it happened.

import type { Access, Pairing, SegmentLabel } from "../../rma/observer.js";

/** `segment` is "image slot generation". */
export type CheckEvent =
  /** Defines the number by which accesses name a call and its stack. */
  | Readonly<{ kind: "site"; site: number; call: string; stack: string; type?: number }>
  /** boxes.ts has the format. */
  | Readonly<{ kind: "access"; segment: string; access: Access; site: number; boxes: readonly number[] }>
  /** An access that lasts until the transfers to `peer` are complete. Even its own image can race with it. */
  | Readonly<{ kind: "lasting"; segment: string; access: Access; site: number; boxes: readonly number[]; peer: number }>
  /** Later events are about this context, until the next such event. */
  | { readonly kind: "context"; readonly context: number }
  /** Tickets come from one counter for the job, so they put these two kinds in an order that really happened. */
  | Readonly<{ kind: "release"; ticket: number; key: string; pairing: Pairing; after?: After }>
  | Readonly<{ kind: "acquire"; ticket: number; keys: readonly string[]; pairing: Pairing; count: number; flag?: Flag }>
  /** The transfers to an image, or with -1 to all, are complete; with `lasting`, only those of that kind. */
  | { readonly kind: "complete"; readonly target: number; readonly lasting?: boolean }
  | { readonly kind: "fence" }
  | { readonly kind: "named"; readonly segment: string; readonly label: SegmentLabel }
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
  | { readonly kind: "unseen"; readonly what: string }
  /** The image can draw no more tickets. */
  | { readonly kind: "blind"; readonly cause: string };

/** A release follows the puts to `target`: all so far, or those before the latest fence. */
export interface After {
  readonly target: number;
  readonly fenced: boolean;
}

/** The bytes in which an acquire has seen another image's put, which is thereby complete. */
export interface Flag {
  readonly segment: string;
  readonly offset: number;
  readonly bytes: number;
}

/** With `confirm`, the image waits for an answer, so that it cannot outrun the job's analysis. */
export type CheckReport = Readonly<{ kind: "check"; events: readonly CheckEvent[]; confirm: boolean }>;
