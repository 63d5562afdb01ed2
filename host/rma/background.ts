// Waits that let the image's event loop go on. No event says that another image has acted, so they look now and then.
// Once the loop has nothing else to do, the image blocks as in any wait, and so deadlock is still found.

import { begin, waitingAt, type Subject } from "../base/call.js";
import { isAborted, journal } from "./abort.js";
import { self } from "./image.js";
import { takeIn, waitUntil } from "./wait.js";

export interface BackgroundWait<V> {
  readonly verb: string;
  readonly subject: Subject;
  readonly reason: () => string;
  /** Whether `finish` would return or throw at once. */
  ready(): boolean;
  finish(): V;
}

interface PendingWait {
  readonly wait: BackgroundWait<unknown>;
  /** Its stack is where the program began the wait. */
  readonly origin: Error;
  /** The abort of a served call ends only the waits that began in it. */
  readonly call: unknown;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

const FIRST_LOOK_MS = 1;
const LONGEST_LOOK_MS = 8;

/** The oldest first, and they finish in that order. */
const entries = new Set<PendingWait>();
let looking = false;
let blocking = false;
let pause = FIRST_LOOK_MS;

export function waitInBackground<V>(wait: BackgroundWait<V>): Promise<V> {
  return new Promise((resolve, reject) => {
    takeIn();
    if (entries.size === 0 && wait.ready()) return resolve(wait.finish());
    entries.add({ wait, origin: new Error(), call: journal, resolve: resolve as PendingWait["resolve"], reject });
    pause = FIRST_LOOK_MS;
    settle();
  });
}

function isReady({ wait, call }: PendingWait): boolean {
  return isAborted() ? call === journal : wait.ready();
}

function settle(): void {
  for (const entry of entries) {
    if (!isReady(entry)) continue;
    entries.delete(entry);
    try {
      entry.resolve(entry.wait.finish());
    } catch (error) {
      entry.reject(error);
    }
  }
  if (entries.size === 0) return;
  if (!looking) self.host.loop.later(look, pause);
  if (!blocking) self.host.loop.whenIdle(block);
  looking = blocking = true;
}

function look(): void {
  looking = false;
  pause = Math.min(2 * pause, LONGEST_LOOK_MS);
  takeIn();
  settle();
}

function block(): void {
  blocking = false;
  const list = [...entries];
  if (list.length === 0) return;
  const [{ wait, origin }] = list;
  begin(wait.verb, wait.subject);
  waitingAt(origin, () => waitUntil(() => list.some(isReady), wait.reason));
  settle();
}
