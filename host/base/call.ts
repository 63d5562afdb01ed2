// The public call that is under way. Errors and deadlock reports name it, so no layer has to pass it down.

import { imageName } from "../../transport/memory/image-names.js";
import { CoarrayError, type ErrorCode } from "./errors.js";
import { show } from "./phrases.js";

export interface Subject {
  /** As in `u[3]` or `the world team`. */
  describe(): string;
}

/** The image that makes this thread's calls. */
export interface Caller {
  readonly image: number;
  /** Ends the job. */
  abort(message: string): never;
}

/** Tells the other images of a collective that this image's call has thrown. It may make calls, and must not throw. */
type Refuse = (error: unknown) => void;

const current = {
  verb: "",
  subject: null as Subject | null,
  /** Whether other images may be waiting for this one, in a collective whose first step it has yet to take. */
  unjoined: false,
  refuse: undefined as Refuse | undefined,
};
/** `damage` is the exception that left shared state half updated, if one has. */
export const health = { damage: undefined as unknown };
let caller: Caller | undefined;
let refusals = 0;
let latestError = "";
let waitHint = (): string => "";
let waitOrigin: Error | undefined;

export function setCaller(image: Caller): void {
  caller = image;
}

/** Every call that can throw or wait starts with this. `verb` reads as "put into"; `extra` follows its last argument. */
export function begin(verb: string, subject: Subject | null = null, extra?: unknown): void {
  if (health.damage !== undefined) reportDamage();
  current.verb = verb;
  current.subject = subject;
  current.unjoined = false;
  if (extra !== undefined) checkExtra(extra);
}

/** Refuses what follows a call's last argument: an option that was ignored would give a wrong answer. */
export function checkExtra(extra: unknown): void {
  // A method may be the callback of `forEach` or `map`, which pass an index and an array too.
  if (extra === undefined || extra === null || typeof extra === "number" || isList(extra)) return;
  const isOptions = Object.prototype.toString.call(extra) === "[object Object]";
  const keys = isOptions ? reentrant(() => keysOf(extra)) : [];
  if (isOptions && keys.length === 0) return;
  const cause = isOptions
    ? `this call takes no options, and was given { ${keys.join(", ")} }`
    : `this call has no argument for ${show(extra)}`;
  fail("INVALID_ARGUMENT", cause);
}

const isList = (value: unknown): boolean => Array.isArray(value) || ArrayBuffer.isView(value);

/** Inherited ones too. */
function keysOf(options: object): string[] {
  const keys = [];
  for (const key in options) keys.push(key);
  return keys;
}

/** Until `setJoined`, an error first goes to `refuse`. Without one the other images go on waiting, as it then says. */
export function setUnjoined(refuse?: Refuse): void {
  current.unjoined = true;
  current.refuse = refuse;
}

export function setJoined(): void {
  current.unjoined = false;
}

/**
 * Reads arguments whose getters or proxies may make calls of their own. No such code may run once a call has begun to
 * use the runtime's scratch space, or has entered the transport.
 */
export function reentrant<V>(read: () => V): V {
  const { verb, subject, unjoined, refuse } = current;
  const refusalsBefore = refusals;
  let value: V;
  try {
    value = read();
  } catch (error) {
    if (unjoined && refuse !== undefined && refusals === refusalsBefore) {
      begin(verb, subject);
      sendRefusal(refuse, error);
    }
    throw error;
  }
  begin(verb, subject);
  current.unjoined = unjoined;
  current.refuse = refuse;
  return value;
}

function sendRefusal(refuse: Refuse, error: unknown): void {
  const own = latestError;
  current.unjoined = false;
  refusals++;
  refuse(error);
  latestError = own;
}

/**
 * Runs `action`, during which shared state is half updated. It may throw through `fail`, or throw a value that is no
 * `Error` on purpose. Any other exception, such as a stack overflow, leaves that state behind, and no handler need have
 * the stack to undo it. So the image's next call ends the job, and names the exception. A hot call passes `values`, which
 * spares it a closure.
 */
export function protect<Values extends unknown[], V>(action: (...values: Values) => V, ...values: Values): V {
  try {
    return action(...values);
  } catch (error) {
    // Recorded first, since the stack may have no room for the test.
    const earlier = health.damage;
    health.damage = earlier ?? error;
    if (error instanceof CoarrayError || !(error instanceof Error)) health.damage = earlier;
    throw error;
  }
}

export function currentVerb(): string {
  return current.verb;
}

export function describeCall(): string {
  return current.subject === null ? current.verb : `${current.verb} ${current.subject.describe()}`;
}

/** A free that waits for ever is often the clean-up after an error, which would otherwise go unseen. */
export function describeWait(reason: string): string {
  const cleanUp = latestError !== "" && current.verb === "free of";
  return `${describeCall()}, ${reason}${cleanUp ? `; its latest error was: ${latestError}` : waitHint()}`;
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

export function fail(code: ErrorCode, cause: string, image?: number): never {
  const { unjoined, refuse } = current;
  const note =
    unjoined && refuse === undefined
      ? "; this image has not joined the collective, so the others still wait in it"
      : "";
  latestError = `${describeCall()}: ${cause}${note} (${code})`;
  const message = caller ? `${imageName(caller.image)}: ${latestError}` : latestError;
  const error = new CoarrayError(code, message, image);
  if (unjoined && refuse !== undefined) sendRefusal(refuse, error);
  throw error;
}

export function failUnbound(method: string): never {
  begin(method);
  return fail("INVALID_ARGUMENT", `it was called without its object: write (...args) => object.${method}(...args)`);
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
  const { damage } = health;
  // V8 and JavaScriptCore speak of the call stack, and SpiderMonkey of recursion.
  const overflow = /call stack|recursion/.test(String(damage));
  const cause = overflow ? "the stack overflowed" : `"${String(damage)}" was thrown`;
  caller?.abort(`${cause} inside ${describeCall()}, which was left half done`);
}
