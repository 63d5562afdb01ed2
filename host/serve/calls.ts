// The coordinator's side of `job.call`: one call at a time, and the recovery after one that fails.

import { serialize } from "../base/serialize.js";
import { isSecondary, type Thrown } from "../base/thrown.js";
import { NoticeTag, type Standing } from "../rma/host.js";
import type { CallFailure, CallOutcome, CallRequest, CallTarget, ServeOrder, ServingReport } from "./messages.js";
import type { Parcel } from "./parcels.js";

export interface CallHooks {
  /** Tells every image. */
  order(order: ServeOrder): void;
  mail(image: number, tag: number, bytes: Uint8Array): void;
  /** `active` is true from an abort until every image has settled. */
  aborting(active: boolean): void;
}

/** Serials lie in 32-bit words, and 0 is none. */
const MOST_SERIAL = 2 ** 31 - 1;
/** How long an error that may only be the effect of another waits for that one, while handlers still run. */
const CAUSE_MS = 1000;

const enum CallPhase {
  /** The handlers run. */
  Running,
  /** The call has been aborted, and each image takes back its locks and posts. */
  Settling,
  /** All images have settled, and each frees what the call made. */
  Resuming,
}

interface CurrentCall {
  readonly resolve: (outcome: CallOutcome) => void;
  readonly results: Parcel[];
  /** The likeliest cause so far. */
  failure?: CallFailure;
  timer?: ReturnType<typeof setTimeout>;
  standing?: { entered: Map<number, number>; passed: Map<number, number> };
  phase: CallPhase;
  /** The images that have yet to end the phase. */
  awaited: Set<number>;
}

export class CallRunner implements CallTarget {
  private readonly running: Set<number>;
  /** Images that have not begun to serve. */
  private readonly absent: Set<number>;
  private serial = 0;
  private current: CurrentCall | null = null;
  /** Set once an image has ended, since every call needs them all; or the job has. */
  private isBroken = false;
  private closed = false;
  /** The close that waits for the images that do not serve yet. */
  private closing: ServeOrder | undefined;
  private readonly allServe: Promise<void>;
  private readonly breakage: Promise<CallFailure | undefined>;
  private onAllServe!: () => void;
  private onBroken!: (cause?: CallFailure) => void;
  private readonly onRecovered: (() => void)[] = [];

  constructor(
    images: number,
    private readonly hooks: CallHooks,
  ) {
    this.running = new Set(Array(images).keys());
    this.absent = new Set(this.running);
    this.allServe = new Promise((resolve) => (this.onAllServe = resolve));
    this.breakage = new Promise((resolve) => (this.onBroken = resolve));
  }

  /** Whether every image waits for the caller. */
  get idle(): boolean {
    return this.current === null && this.absent.size === 0 && !this.closed;
  }

  serving(): Promise<void> {
    return this.allServe;
  }

  broken(): Promise<CallFailure | undefined> {
    return this.breakage;
  }

  recovered(): Promise<void> {
    return new Promise((resolve) => (this.current === null ? resolve() : this.onRecovered.push(resolve)));
  }

  call({ input, abortable }: CallRequest): Promise<CallOutcome> {
    return new Promise((resolve) => {
      if (this.isBroken) return;
      this.current = { resolve, results: [], phase: CallPhase.Running, awaited: new Set(this.running) };
      this.hooks.order({ kind: "call", serial: (this.serial = (this.serial % MOST_SERIAL) + 1), input, abortable });
    });
  }

  abortCall(): void {
    this.current?.resolve({});
    this.abortHandlers();
  }

  /** Fails the call under way. Returns false if there was no handler to abort. */
  fail(failure: CallFailure): boolean {
    const call = this.current;
    if (call === null) return false;
    const rank = rankOf(failure.thrown);
    if (call.failure === undefined || rank < rankOf(call.failure.thrown)) call.failure = failure;
    if (rank === 0) this.answer(call);
    else call.timer ??= setTimeout(() => this.answer(call), CAUSE_MS);
    return this.abortHandlers();
  }

  /** No call will follow. */
  close(ended?: number): void {
    if (this.closed) return;
    this.closed = true;
    if (this.absent.size === 0) this.hooks.order({ kind: "close", ended });
    else this.closing = { kind: "close", ended };
  }

  report(image: number, report: ServingReport): void {
    const call = this.current;
    if (report.kind === "serving") return this.arrived(image);
    if (call === null) return;
    if (report.kind === "rejected") return void this.fail({ image, thrown: report.thrown });
    if (report.kind === "answered") {
      if (call.phase !== CallPhase.Running) return;
      call.results[image] = report.result;
    }
    if (report.kind === "settled") merge(call.standing!, report.standing);
    call.awaited.delete(image);
    this.advance();
  }

  /** These images have stopped or failed. The others undo the call under way, and then their `serve` throws. */
  ended(images: readonly number[], cause: CallFailure): void {
    this.break(cause);
    for (const image of images) this.running.delete(image);
    this.abortHandlers();
    this.close(cause.image);
    for (const image of images) this.arrived(image);
    for (const image of images) this.current?.awaited.delete(image);
    this.advance();
  }

  /** No call can be answered from now on. Without `cause`, the whole job is ending. */
  break(cause?: CallFailure): void {
    this.isBroken = true;
    clearTimeout(this.current?.timer);
    this.onBroken(cause);
  }

  /** The image serves, or never will. */
  private arrived(image: number): void {
    if (!this.absent.delete(image) || this.absent.size > 0) return;
    if (this.closing !== undefined) this.hooks.order(this.closing);
    else if (!this.isBroken) this.onAllServe();
  }

  private abortHandlers(): boolean {
    const call = this.current;
    if (call?.phase !== CallPhase.Running) return false;
    call.standing = { entered: new Map(), passed: new Map() };
    this.enter(call, CallPhase.Settling);
    this.hooks.aborting(true);
    this.hooks.order({ kind: "abort", serial: this.serial });
    return true;
  }

  private advance(): void {
    const { current: call, hooks } = this;
    if (call === null || call.awaited.size > 0) return;
    if (call.phase !== CallPhase.Resuming) this.answer(call);
    if (call.phase === CallPhase.Settling) {
      this.enter(call, CallPhase.Resuming);
      hooks.aborting(false);
      const bytes = serialize(call.standing);
      for (const image of this.running) hooks.mail(image, NoticeTag.Recovery, bytes);
    } else {
      this.current = null;
      while (this.onRecovered.length > 0) this.onRecovered.pop()!();
    }
  }

  private enter(call: CurrentCall, phase: CallPhase): void {
    call.phase = phase;
    call.awaited = new Set(this.running);
  }

  /** Only a call's first answer counts. After a break it gets none: the caller hears of that cause instead. */
  private answer({ resolve, results, failure, timer }: CurrentCall): void {
    clearTimeout(timer);
    if (!this.isBroken) resolve(failure === undefined ? { results } : { failure });
  }
}

/** A call reports the error of the lowest rank. An effect can precede its cause: `using` frees while it unwinds. */
function rankOf(thrown: Thrown): number {
  // Node's own functions wrap the reason of a signal.
  if (thrown.code === "ABORTED" || thrown.cause?.code === "ABORTED") return 3;
  return isSecondary(thrown) ? 2 : thrown.code === "DEADLOCK" ? 1 : 0;
}

function merge(all: NonNullable<CurrentCall["standing"]>, one: Standing): void {
  for (const key of ["entered", "passed"] as const) {
    for (const [team, step] of one[key]) all[key].set(team, Math.max(step, all[key].get(team) ?? 0));
  }
}
