// Uncaught errors and stacks, as plain data that shows the program's own frames.

import { FRAME } from "../base/frames.js";
import type { Thrown } from "../base/thrown.js";

const DEEPEST_CAUSE = 4;

/** What differs between platforms when an error is described. */
export interface Describer {
  /** Text for a thrown value that is no Error. */
  show(value: unknown): string;
  /** A stack in terms of the program's source, without the runtime's frames. */
  clean(stack: string): string;
}

export function describeThrown(value: unknown, describer: Describer, depth = 0): Thrown {
  try {
    // When the cleanup of `using` throws too, the error that began it all is the suppressed one.
    while (value instanceof Error && value.name === "SuppressedError" && "suppressed" in value) {
      value = value.suppressed;
    }
    if (!(value instanceof Error)) return { text: (depth === 0 ? "uncaught " : "") + describer.show(value), stack: "" };
    const { name, message, code, image } = value as Error & { code?: unknown; image?: number };
    const stack = String(value.stack ?? "");
    // Only V8 begins a stack with the message. Elsewhere a short one could be found inside a frame.
    const hasMessage = message !== "" && stack.includes(message) && !FRAME.test(stack.split("\n", 1)[0]);
    const afterMessage = hasMessage ? stack.indexOf(message) + message.length : 0;
    const inner = value.cause ?? (value instanceof AggregateError ? value.errors[0] : undefined);
    const kind = name === "Error" ? value.constructor.name || name : name;
    return {
      stack: describer.clean(stack.slice(afterMessage)),
      cause: inner === undefined || depth === DEEPEST_CAUSE ? undefined : describeThrown(inner, describer, depth + 1),
      name: String(name),
      message: String(message),
      code: typeof code === "string" ? code : undefined,
      ...(name === "CoarrayError"
        ? { text: message, about: image }
        : { text: message === "" ? kind : `${kind}: ${message}` }),
    };
  } catch {
    return { text: "uncaught value that cannot be shown", stack: "" };
  }
}
