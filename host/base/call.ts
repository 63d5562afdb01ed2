// The public call that is under way. Errors and deadlock reports name it, so no layer has to pass it down.

import { CoarrayError, type ErrorCode } from "./errors.js";
import { renumber } from "./phrases.js";

export interface Subject {
  /** As in `u[3]` or `the world team`. */
  describe(): string;
}

/** The image that makes this thread's calls. */
export interface Caller {
  readonly image: number;
  warn(text: string): void;
  /** Ends the job. */
  abort(message: string): never;
}

/** Finding a warning's line takes a stack, which a hot loop cannot afford on every turn. */
const MOST_WARNINGS = 100;

const current = {
  verb: "",
  subject: null as Subject | null,
  /** Set while other images could be waiting for this one in a collective that it has not joined. */
  unjoined: false,
  seen: false,
  /** Above 0 between `enter` and `leave`. */
  depth: 0,
};
const warnings = new Map<string, number>();
let caller: Caller | undefined;
let firstImage = 0;
let latestError = "";

export function setCaller(image: Caller): void {
  caller = image;
}

/** Every call that can throw or wait starts with this. `verb` reads as "put into"; `extra` follows its last argument. */
export function begin(verb: string, subject: Subject | null = null, extra?: unknown): void {
  if (current.depth !== 0) abortInterrupted();
  if (extra !== undefined) warnOfOptions(verb, extra);
  current.verb = verb;
  current.subject = subject;
  current.unjoined = current.seen = false;
}

export function setUnjoined(unjoined: boolean): void {
  current.unjoined = unjoined;
}

/**
 * Reads arguments whose getters or proxies may make calls of their own. No such code may run once a call has begun to
 * use the runtime's scratch space, or has entered the transport.
 */
export function reentrant<V>(read: () => V): V {
  const { verb, subject, unjoined } = current;
  const value = read();
  begin(verb, subject);
  current.unjoined = unjoined;
  return value;
}

/**
 * Until `leave`, shared state is half updated, and only `fail` may throw. A stack overflow can strike at any call all
 * the same, and no handler has the stack to undo it, so the image's next call ends the job.
 */
export function enter(): void {
  current.depth++;
}

export function leave(): void {
  if (current.depth > 0) current.depth--;
}

/** True the first time that it is asked in a call: until then the program has been running. */
export function firstInCall(): boolean {
  return current.seen ? false : (current.seen = true);
}

export function describeCall(): string {
  return current.subject === null ? current.verb : `${current.verb} ${current.subject.describe()}`;
}

/** A free that waits for ever is often the clean-up after an error, which would otherwise go unseen. */
export function describeWait(reason: string): string {
  const cleanUp = latestError !== "" && current.verb === "free of";
  return `${renumber(`${describeCall()}, ${reason}`, firstImage)}${cleanUp ? `; its latest error was: ${latestError}` : ""}`;
}

/** For a language that counts images from 1. */
export function countImagesFrom(first: number): void {
  firstImage = first;
}

export function fail(code: ErrorCode, cause: string, image?: number): never {
  const note = current.unjoined ? "; this image has not joined the collective, so the others still wait in it" : "";
  latestError = renumber(`${describeCall()}: ${cause}${note} (${code})`, firstImage);
  const error = new CoarrayError(
    code,
    caller ? `image ${caller.image + firstImage}: ${latestError}` : latestError,
    image,
  );
  current.depth = 0;
  throw error;
}

export function captureStack(): string {
  const limit = Error.stackTraceLimit;
  // The runtime's own frames would use up the usual ten.
  Error.stackTraceLimit = 40;
  const { stack = "" } = new Error();
  Error.stackTraceLimit = limit;
  return stack;
}

function abortInterrupted(): void {
  caller?.abort(`the stack overflowed, or memory ran out, inside ${describeCall()}, which was left half done`);
}

function warnOfOptions(verb: string, extra: unknown): void {
  // `forEach` and its like pass indices and arrays, which are no options.
  if (typeof extra !== "object" || extra === null || Object.getPrototypeOf(extra) !== Object.prototype) return;
  const keys = Object.keys(extra).join(", ");
  const text = `${verb.replace(/ (of|in|into|from|on|to|over)$/, "")} takes no options here, and ignores { ${keys} }`;
  const count = warnings.get(text) ?? 0;
  warnings.set(text, count + 1);
  if (keys !== "" && count < MOST_WARNINGS) caller?.warn(text);
}
