// What a checked image tells its job, in the order in which it happened.

import type { Access, Pairing, SegmentLabel } from "../../rma/observer.js";

/** Byte ranges, as pairs of start and end. */
export type Ranges = readonly number[] | Uint32Array;

/** `segment` is "image slot generation". */
export type CheckEvent =
  /** Defines the number by which accesses name a call and its stack. */
  | { readonly kind: "site"; readonly site: number; readonly call: string; readonly stack: string }
  | Readonly<{ kind: "access"; segment: string; access: Access; site: number; ranges: Ranges }>
  /** Tickets come from one counter for the job, so they put these two kinds in an order that really happened. */
  | { readonly kind: "release"; readonly ticket: number; readonly key: string; readonly pairing: Pairing }
  | Readonly<{ kind: "acquire"; ticket: number; key: string; pairing: Pairing; count: number }>
  | { readonly kind: "named"; readonly segment: string; readonly label: SegmentLabel }
  | { readonly kind: "freed"; readonly segment: string }
  /** The image can draw no more tickets. */
  | { readonly kind: "blind"; readonly cause: string };

/** With `confirm`, the image waits for an answer, so that it cannot outrun the job's analysis. */
export type CheckReport = Readonly<{ kind: "check"; events: readonly CheckEvent[]; confirm: boolean }>;
