// The coordinator's side of `job.call`: one call at a time, and the recovery after one that fails.

import { serialize } from "../base/serialize.js";
import { RECOVERY_TAG, type Standing } from "../rma/host.js";
import type { Order, Parcel, ServingReport } from "./messages.js";
import { isSecondary, type Thrown } from "./thrown.js";

/** Why a call failed. Without `thrown`, it is the caller's own abort. */
export interface CallFailure {
  readonly image?: number;
  readonly thrown?: Thrown;
}

export type CallOutcome = { readonly results: readonly Parcel[] } | { readonly failure: CallFailure };

export interface CallHooks {
  /** Tells every process. */
  order(order: Order): void;
  mail(image: number, tag: number, bytes: Uint8Array): void;
  /** From an abort until its end. */
  aborting(active: boolean): void;
}

/** Serials lie in 32-bit words, and 0 is none. */
const MOST_SERIAL = 2 ** 31 - 1;

const enum Phase {
  /** Not every image serves yet. */
  Held,
  Running,
  Settling,
  Resuming,
}

interface Call {
  readonly input: Parcel;
  readonly resolve: (outcome: CallOutcome) => void;
  readonly results: Parcel[];
  readonly failures: CallFailure[];
  readonly standing: { entered: Map<number, number>; passed: Map<number, number> };
  phase: Phase;
  /** The images that have yet to end the phase. */
  awaited: Set<number>;
}

export class Calls {
  private readonly running: Set<number>;
  /** Images that have not begun to serve. */
  private readonly absent: Set<number>;
  private serial = 0;
  private call: Call | null = null;
  /** Set once an image has ended, since every call needs them all. */
  private broken: CallFailure | undefined;
  private closing = false;

  constructor(
    images: number,
    private readonly hooks: CallHooks,
  ) {
    this.running = new Set(Array(images).keys());
    this.absent = new Set(this.running);
  }

  /** Whether every image is idle. */
  get idle(): boolean {
    return this.call === null && this.absent.size === 0 && !this.closing;
  }

  /** The one before has been answered. */
  start(input: Parcel): Promise<CallOutcome> {
    if (this.broken !== undefined) return Promise.resolve({ failure: this.broken });
    return new Promise((resolve) => {
      const standing = { entered: new Map(), passed: new Map() };
      this.call = { input, resolve, results: [], failures: [], standing, phase: Phase.Held, awaited: this.absent };
      this.advance();
    });
  }

  /** Returns false if there is no handler to abort. */
  abort(failure: CallFailure): boolean {
    const { call } = this;
    if (call === null) return false;
    call.failures.push(failure);
    const { phase } = call;
    if (phase === Phase.Held) this.finish(call);
    if (phase !== Phase.Running) return false;
    this.enter(call, Phase.Settling);
    this.hooks.aborting(true);
    this.hooks.order({ kind: "abort", serial: this.serial });
    return true;
  }

  /** No call is under way, and none will follow. */
  close(): void {
    this.closing = true;
    if (this.absent.size === 0) this.hooks.order({ kind: "close" });
  }

  report(image: number, report: ServingReport): void {
    const { call } = this;
    if (report.kind === "serving") this.arrived(image);
    if (call === null) return;
    if (report.kind === "rejected") return void this.abort({ image, thrown: report.thrown });
    if (report.kind === "answered") {
      if (call.phase !== Phase.Running) return;
      call.results[image] = report.result;
    }
    if (report.kind === "settled") merge(call.standing, report.standing);
    call.awaited.delete(image);
    this.advance();
  }

  ended(images: readonly number[], failure: CallFailure): void {
    this.broken ??= failure;
    for (const image of images) this.running.delete(image);
    this.abort(failure);
    for (const image of images) this.arrived(image);
    for (const image of images) this.call?.awaited.delete(image);
    this.advance();
  }

  /** The image serves, or never will. */
  private arrived(image: number): void {
    if (this.absent.delete(image) && this.closing) this.close();
  }

  private advance(): void {
    const { call, hooks } = this;
    if (call === null || call.awaited.size > 0) return;
    if (call.phase === Phase.Held) {
      this.enter(call, Phase.Running);
      hooks.order({ kind: "call", serial: (this.serial = (this.serial % MOST_SERIAL) + 1), input: call.input });
    } else if (call.phase === Phase.Settling) {
      this.enter(call, Phase.Resuming);
      hooks.aborting(false);
      const bytes = serialize(call.standing);
      for (const image of this.running) hooks.mail(image, RECOVERY_TAG, bytes);
    } else this.finish(call);
  }

  private enter(call: Call, phase: Phase): void {
    call.phase = phase;
    call.awaited = new Set(this.running);
  }

  private finish({ resolve, results, failures }: Call): void {
    this.call = null;
    if (failures.length === 0) return resolve({ results });
    const rank = ({ thrown }: CallFailure): number => (thrown === undefined ? 0 : rankOf(thrown));
    resolve({ failure: this.broken ?? failures.reduce((best, next) => (rank(next) < rank(best) ? next : best)) });
  }
}

/** The first error counts, unless it is only the effect of a later one: `using` frees before its error leaves the handler. */
function rankOf(thrown: Thrown): number {
  return thrown.code === "ABORTED" ? 3 : isSecondary(thrown) ? 2 : thrown.code === "DEADLOCK" ? 1 : 0;
}

function merge(all: Call["standing"], one: Standing): void {
  for (const key of ["entered", "passed"] as const) {
    for (const [team, step] of one[key]) all[key].set(team, Math.max(step, all[key].get(team) ?? 0));
  }
}
