// A first-come, first-served lock with shared and exclusive holders. Its state lies in the memory of one image,
// and whichever thread serves a request takes one step on it, under that image's stripe lock.

import { Claim, LockWord } from "../../assembly/lock-words.js";
import { Status, type Control } from "./control.js";

/** Acquiring again while queued keeps one's place, and is how a waiter learns that a holder has ended. */
export const enum LockVerb {
  Exclusive,
  Shared,
  TryExclusive,
  Release,
  Withdraw,
}

export const enum LockOutcome {
  Granted,
  /** Granted, and an exclusive holder failed before it let go. */
  Inherited,
  /** Queued, or for a try, refused. */
  Waiting,
  Released,
  NotHeld,
}

export interface LockAnswer {
  readonly outcome: LockOutcome;
  /** Another image that holds the lock, a stopped one for choice; for Inherited, the one that failed; or -1. */
  readonly holder: number;
  /** Other images to which this step gave the lock. The caller tells them. */
  readonly granted: readonly number[];
  /** `Control.endings` in the lock's process. An answer that rests on older news may not be the last. */
  readonly endings: number;
}

const NOBODY: readonly number[] = [];

/** What the steps of assembly/free-lock.ts amount to. */
export const TAKEN: LockAnswer = { outcome: LockOutcome.Granted, holder: -1, granted: NOBODY, endings: 0 };
export const RELEASED: LockAnswer = { ...TAKEN, outcome: LockOutcome.Released };

/** The size of a lock's state, which starts as zeros. */
export function lockBytes(images: number): number {
  return (LockWord.Images + images) * 4;
}

export function stepLock(state: Int32Array, verb: LockVerb, actor: number, control: Control): LockAnswer {
  const { endings, failures, status } = control;
  if (state[LockWord.Stepping] !== 0) recount(state);
  state[LockWord.Stepping] = 1;
  if (state[LockWord.Failures] !== failures) {
    evictFailed(state, status);
    state[LockWord.Failures] = failures;
  }
  const own = LockWord.Images + actor;
  let outcome = LockOutcome.Released;
  let holder = -1;
  if (verb === LockVerb.Release && !holds(state[own])) outcome = LockOutcome.NotHeld;
  else if (verb === LockVerb.Release || verb === LockVerb.Withdraw) leave(state, actor);
  else if (state[own] === Claim.Idle) join(state, actor, verb === LockVerb.Shared);
  const granted = state[LockWord.Waiters] === 0 ? NOBODY : admit(state, actor);

  if (verb < LockVerb.Release) {
    outcome = holds(state[own]) ? LockOutcome.Granted : LockOutcome.Waiting;
    if (outcome === LockOutcome.Granted && state[LockWord.Heir] === actor + 1) {
      holder = state[LockWord.Orphaned] - 1;
      state[LockWord.Heir] = state[LockWord.Orphaned] = 0;
      outcome = LockOutcome.Inherited;
    }
    if (outcome === LockOutcome.Waiting && verb === LockVerb.TryExclusive) leave(state, actor);
  }
  if (outcome === LockOutcome.Waiting || outcome === LockOutcome.NotHeld) holder = findHolder(state, status);
  state[LockWord.Stepping] = 0;
  return { outcome, holder, granted, endings };
}

/** For an image that is not waiting for the lock whose state lies at `address`. */
export function isHeldBy(words: Int32Array, address: number, image: number): boolean {
  return holds(words[address / 4 + LockWord.Images + image]);
}

function holds(claim: number): boolean {
  return (claim & 3) === Claim.HoldsExclusive;
}

function recount(state: Int32Array): void {
  const claims = state.slice(LockWord.Images);
  state[LockWord.Exclusive] = Number(claims.includes(Claim.HoldsExclusive));
  state[LockWord.Holders] = claims.filter(holds).length;
  state[LockWord.Waiters] = claims.filter((claim) => claim !== Claim.Idle && !holds(claim)).length;
}

function join(state: Int32Array, image: number, shared: boolean): void {
  if (state[LockWord.Waiters] === 0 && fits(state, shared)) return hold(state, image, shared);
  state[LockWord.Images + image] =
    (state[LockWord.Ticket]++ << 2) | (shared ? Claim.WantsShared : Claim.WantsExclusive);
  state[LockWord.Waiters]++;
}

function leave(state: Int32Array, image: number): void {
  const claim = state[LockWord.Images + image];
  state[LockWord.Images + image] = Claim.Idle;
  if (state[LockWord.Heir] === image + 1) state[LockWord.Heir] = 0;
  if (holds(claim)) {
    state[LockWord.Holders]--;
    state[LockWord.Exclusive] = 0;
  } else if (claim !== Claim.Idle) {
    state[LockWord.Waiters]--;
  }
}

function fits(state: Int32Array, shared: boolean): boolean {
  return shared ? state[LockWord.Exclusive] === 0 : state[LockWord.Holders] === 0;
}

function hold(state: Int32Array, image: number, shared: boolean): void {
  state[LockWord.Images + image] = shared ? Claim.HoldsShared : Claim.HoldsExclusive;
  state[LockWord.Holders]++;
  state[LockWord.Exclusive] = shared ? 0 : 1;
  if (state[LockWord.Orphaned] !== 0 && state[LockWord.Heir] === 0) state[LockWord.Heir] = image + 1;
}

/** Gives the lock to the oldest waiters, for as long as they fit. Returns them, but for the actor. */
function admit(state: Int32Array, actor: number): number[] {
  const granted: number[] = [];
  while (state[LockWord.Waiters] > 0 && state[LockWord.Exclusive] === 0) {
    let oldest = -1;
    for (let at = LockWord.Images; at < state.length; at++) {
      // Tickets wrap, so compare their difference.
      if ((state[at] & Claim.WantsExclusive) !== 0 && (oldest < 0 || ((state[at] - state[oldest]) | 0) < 0))
        oldest = at;
    }
    if (oldest < 0) break;
    const shared = (state[oldest] & 3) === Claim.WantsShared;
    if (!fits(state, shared)) break;
    const image = oldest - LockWord.Images;
    state[LockWord.Waiters]--;
    hold(state, image, shared);
    if (image !== actor) granted.push(image);
  }
  return granted;
}

function evictFailed(state: Int32Array, status: Int32Array): void {
  for (let image = 0; image < status.length; image++) {
    if (status[image] !== Status.Failed) continue;
    if (state[LockWord.Images + image] === Claim.HoldsExclusive) state[LockWord.Orphaned] = image + 1;
    leave(state, image);
  }
}

function findHolder(state: Int32Array, status: Int32Array): number {
  let holder = -1;
  for (let image = 0; image < status.length; image++) {
    if (!holds(state[LockWord.Images + image])) continue;
    if (status[image] === Status.Stopped) return image;
    if (holder < 0) holder = image;
  }
  return holder;
}
