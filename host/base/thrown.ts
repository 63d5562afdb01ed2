// An error as plain data, on its way from an image to the job's report or to the caller of `job.call`.

import { CoarrayError } from "./errors.js";

export interface Thrown {
  /** As in "TypeError: x is not a function". A CoarrayError gives its message alone. */
  readonly text: string;
  readonly stack: string;
  /** Of an Error. */
  readonly name?: string;
  readonly message?: string;
  readonly code?: string;
  /** Of a CoarrayError: the image that it is about. */
  readonly about?: number;
  readonly cause?: Thrown;
}

export const isMismatch = ({ code }: Thrown): boolean => code === "COLLECTIVE_MISMATCH";
/** Whether an image got the error because of what another did. */
export const isSecondary = (thrown: Thrown): boolean => isMismatch(thrown) || thrown.code === "FAILED_IMAGE";

/** A CoarrayError that the job itself raises, at no line of the program. */
export function jobError(code: string, text: string): Thrown {
  return { name: "CoarrayError", code, text, stack: "" };
}

/** The error again, with the stack that it had on its image, and `prefix` before its message. */
export function rebuild({ text, stack, name = "Error", message = text, code, cause }: Thrown, prefix = ""): Error {
  const error = name === "CoarrayError" ? new CoarrayError(code!, prefix + message) : new Error(prefix + message);
  if (name !== error.name) error.name = name;
  if (cause !== undefined) error.cause = rebuild(cause);
  error.stack = `${name}: ${error.message}${stack}`;
  return code === undefined ? error : Object.assign(error, { code });
}
