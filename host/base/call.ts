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

/** In `Unjoined`, other images may be waiting in a collective for this one. */
const enum Stage {
  Begun,
  Unjoined,
}

const current = {
  verb: "",
  subject: null as Subject | null,
  stage: Stage.Begun,
  /** Above 0 between `enter` and `leave`. */
  depth: 0,
  /** The exception that left shared state half updated, if one has. */
  damage: undefined as unknown,
};
const warnings = new Map<string, number>();
let caller: Caller | undefined;
let firstImage = 0;
let latestError = "";
let waitHint = (): string => "";
let waitOrigin: Error | undefined;

export function setCaller(image: Caller): void {
  caller = image;
}

/** Every call that can throw or wait starts with this. `verb` reads as "put into"; `extra` follows its last argument. */
export function begin(verb: string, subject: Subject | null = null, extra?: unknown): void {
  if (current.depth !== 0 || current.damage !== undefined) reportDamage();
  current.verb = verb;
  current.subject = subject;
  current.stage = Stage.Begun;
  if (extra !== undefined) checkExtra(extra);
}

/** Checks what follows a call's last argument. `forEach` and its like pass indices and arrays, which are no options. */
export function checkExtra(extra: unknown): void {
  if (typeof extra !== "object" || extra === null || Object.getPrototypeOf(extra) !== Object.prototype) return;
  const keys = Object.keys(extra).join(", ");
  const call = current.verb.replace(/ (of|in|into|from|on|to|over)$/, "");
  const text = `${call} takes no options here, and ignores { ${keys} }`;
  const count = warnings.get(text) ?? 0;
  warnings.set(text, count + 1);
  if (keys !== "" && count < 100) caller?.warn(text);
}

export function setUnjoined(): void {
  current.stage = Stage.Unjoined;
}

export function setJoined(): void {
  if (current.stage === Stage.Unjoined) current.stage = Stage.Begun;
}

/**
 * Reads arguments whose getters or proxies may make calls of their own. No such code may run once a call has begun to
 * use the runtime's scratch space, or has entered the transport.
 */
export function reentrant<V>(read: () => V): V {
  const { verb, subject, stage } = current;
  const value = read();
  begin(verb, subject);
  current.stage = stage;
  return value;
}

/**
 * Runs `action`, during which shared state is half updated. It may throw through `fail`, or throw a value that is no
 * `Error` on purpose. Any other exception, such as a stack overflow, leaves that state behind, and no handler need have
 * the stack to undo it. So the image's next call ends the job, and names the exception.
 */
export function protect<V>(action: () => V): V {
  try {
    return action();
  } catch (error) {
    // Recorded first, since the stack may have no room for the test.
    const earlier = current.damage;
    current.damage = earlier ?? error;
    if (error instanceof CoarrayError || !(error instanceof Error)) current.damage = earlier;
    current.depth = 0;
    throw error;
  }
}

/** As `protect` until `leave`, for the step of a collective, which spans several functions. */
export function enter(): void {
  current.depth++;
}

export function leave(): void {
  if (current.depth > 0) current.depth--;
}

export function describeCall(): string {
  return current.subject === null ? current.verb : `${current.verb} ${current.subject.describe()}`;
}

/** A free that waits for ever is often the clean-up after an error, which would otherwise go unseen. */
export function describeWait(reason: string): string {
  const cleanUp = latestError !== "" && current.verb === "free of";
  return `${renumber(`${describeCall()}, ${reason}`, firstImage)}${cleanUp ? `; its latest error was: ${latestError}` : waitHint()}`;
}

/** `hint` gives words that may explain any wait, or none. */
export function setWaitHint(hint: () => string): void {
  waitHint = hint;
}

/** For a wait that the program began elsewhere: reports show the stack of `origin`. */
export function waitingAt(origin: Error, wait: () => void): void {
  waitOrigin = origin;
  try {
    wait();
  } finally {
    waitOrigin = undefined;
  }
}

/** For a language that counts images from 1. */
export function countImagesFrom(first: number): void {
  firstImage = first;
}

export function fail(code: ErrorCode, cause: string, image?: number): never {
  const unjoined = current.stage === Stage.Unjoined;
  const note = unjoined ? "; this image has not joined the collective, so the others still wait in it" : "";
  latestError = renumber(`${describeCall()}: ${cause}${note} (${code})`, firstImage);
  const message = caller ? `image ${caller.image + firstImage}: ${latestError}` : latestError;
  const error = new CoarrayError(code, message, image);
  current.depth = 0;
  throw error;
}

export function hasCode(error: unknown, code: ErrorCode): error is CoarrayError {
  return error instanceof CoarrayError && error.code === code;
}

export function captureStack(): string {
  const limit = Error.stackTraceLimit;
  // The runtime's own frames would use up the usual ten.
  Error.stackTraceLimit = 40;
  const { stack = "" } = waitOrigin ?? new Error();
  Error.stackTraceLimit = limit;
  return stack;
}

/** A line for each of the innermost frames, this function's first. It takes a tenth of the time of a formatted stack. */
export function framePositions(depth: number): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  // Engines other than V8 ignore these, and give their whole stack.
  Error.prepareStackTrace = positions;
  Error.stackTraceLimit = depth;
  const { stack = "" } = new Error();
  Error.prepareStackTrace = prepareStackTrace;
  Error.stackTraceLimit = stackTraceLimit;
  return stack;
}

const positions = (_: Error, frames: NodeJS.CallSite[]): string =>
  frames.map((frame) => (frame as unknown as { getPosition(): number }).getPosition()).join("\n");

function reportDamage(): void {
  const { damage } = current;
  // V8 and JavaScriptCore speak of the call stack, and SpiderMonkey of recursion.
  const overflow = damage === undefined || /call stack|recursion/.test(String(damage));
  const cause = overflow ? "the stack overflowed" : `"${String(damage)}" was thrown`;
  caller?.abort(`${cause} inside ${describeCall()}, which was left half done`);
}
