// What the caller of a job, its coordinator and its images say to each other about calls.

import type { Thrown } from "../base/thrown.js";
import type { RecoveryReport } from "../rma/host.js";
import type { Parcel } from "./parcels.js";

export interface CallRequest {
  readonly input: Parcel;
  /** Whether the caller gave a signal. */
  readonly abortable: boolean;
}

export interface CallOrder extends CallRequest {
  readonly kind: "call";
  readonly serial: number;
}

/** For every image that serves. */
export type ServeOrder =
  | CallOrder
  /** The caller has written a call on the board itself. `input` is there unless that is on the board too. */
  | { readonly kind: "wake"; readonly input: Parcel | null }
  | { readonly kind: "abort"; readonly serial: number }
  /** With `ended`, it is not the caller who closes the job: that image has failed or stopped. */
  | { readonly kind: "close"; readonly ended?: number };

export type ServingReport =
  | RecoveryReport
  | { readonly kind: "answered"; readonly result: Parcel }
  | { readonly kind: "rejected"; readonly thrown: Thrown };

/** From an image to its progress thread: the board has every image's answer. */
export interface AllAnswered {
  readonly kind: "answers";
}

/** Why a call failed, or why no call can succeed any more. */
export interface CallFailure {
  readonly image: number;
  readonly thrown: Thrown;
}

/** With neither `results` nor `failure`, the caller has aborted the call. */
export type CallOutcome = { readonly results: readonly Parcel[] } | { readonly failure?: CallFailure };

/** One start of a job's images, as their caller sees it. A promise that the images' end overtakes never settles. */
export interface CallTarget {
  /** Resolves when every image serves. */
  serving(): Promise<void>;
  /** Resolves when the images can take no more calls: to the one that has ended, or to nothing if the job is ending. */
  broken(): Promise<CallFailure | undefined>;
  /** Makes one call, once the images serve. A failed call resolves at once, while its handlers may still run. */
  call(request: CallRequest): Promise<CallOutcome>;
  abortCall(): void;
  /** Resolves when no handler runs, and a call that failed has been undone. */
  recovered(): Promise<void>;
  close(): void;
}
