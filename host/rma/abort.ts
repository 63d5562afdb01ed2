// When an image may not wait for another: in a served call that has been aborted, and in a mailbox's handler.
// Waits for the transport are never cut short, since they depend on no image's program.

import { fail } from "../base/call.js";
import { self } from "./image.js";

/** What a served call has done that an abort must undo, or finish. */
export class Journal {
  /** What lets go of each lock that it holds, and takes back its posts to each event. */
  readonly revocations = new Map<object, () => void>();
  /** What frees each thing that it has made, the oldest first. */
  readonly made = new Map<object, () => void>();
  /** By team: the latest step after which this image went on to free something. */
  readonly passed = new Map<number, number>();
  /** Such steps in which it was aborted. If another image passed one, this one must follow. */
  readonly unfinished: { team: number; step: number; finish(): void }[] = [];

  /** Calls count from 1. */
  constructor(readonly serial: number) {}
}

/** Of the latest call, from its start until the next; null if the image does not serve. */
export let journal: Journal | null = null;
let handling = false;

export function setJournal(next: Journal | null): void {
  journal = next;
}

/** The messages of a served call carry its serial, and die with it if it is aborted. Outside a call it is 0. */
export function currentEpoch(): number {
  return journal === null ? 0 : journal.serial;
}

export function isAborted(): boolean {
  return journal !== null && self.control.abortedCall === journal.serial;
}

/** For a call that a program may repeat in a loop of its own, until another image acts. */
export function checkAborted(): void {
  if (isAborted()) failAborted();
}

export function failAborted(): never {
  return fail("ABORTED", "the call that this image serves has been aborted");
}

/** Comes before a call that may wait changes anything. */
export function checkMayWait(): void {
  if (handling) fail("INVALID_ARGUMENT", "a mailbox's handler may not wait, nor make a collective call");
  checkAborted();
}

export function inHandler(): boolean {
  return handling;
}

export function setInHandler(inside: boolean): void {
  handling = inside;
}
