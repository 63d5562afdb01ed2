// The API call that is under way. Errors and deadlock reports name it, so no layer has to pass it down.

import { CoarrayError, type ErrorCode } from "./errors.js";

export interface Subject {
  /** As in `u[3]` or `the world team`. */
  describe(): string;
}

const current = { prefix: "", verb: "", subject: null as Subject | null, seen: false };

export function nameImage(image: number): void {
  current.prefix = `image ${image}: `;
}

/** Every API call that can throw or wait starts with this. `verb` reads as "put into". */
export function begin(verb: string, subject: Subject | null = null): void {
  current.verb = verb;
  current.subject = subject;
  current.seen = false;
}

/** True the first time that it is asked in a call: until then the program has been running. */
export function firstInCall(): boolean {
  return current.seen ? false : (current.seen = true);
}

export function describeCall(): string {
  return current.subject === null ? current.verb : `${current.verb} ${current.subject.describe()}`;
}

export function callError(code: ErrorCode, cause: string, image?: number): CoarrayError {
  return new CoarrayError(code, `${current.prefix}${describeCall()}: ${cause} (${code})`, image);
}

export function fail(code: ErrorCode, cause: string, image?: number): never {
  throw callError(code, cause, image);
}

export function captureStack(): string {
  const limit = Error.stackTraceLimit;
  // The runtime's own frames would use up the usual ten.
  Error.stackTraceLimit = 40;
  const { stack = "" } = new Error();
  Error.stackTraceLimit = limit;
  return stack;
}
