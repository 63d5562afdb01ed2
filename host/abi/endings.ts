// Messages, and the ways to end.

import { self } from "../rma/image.js";
import { errorStop, failImage, stop } from "../teams/endings.js";
import type { Context } from "./context.js";
import { exitAll } from "./exit-all.js";

/** The program has found a mistake of its own. Reports show the name of the class. */
class Abort extends Error {
  override readonly name = "abort";
}

export function endingImports(context: Context) {
  const { pointers } = context;
  const text = (pointer: number, bytes: number): string => pointers.text(pointer, bytes >>> 0, "the message");

  return context.plain({
    error_message(buffer, capacity) {
      const message = new TextEncoder().encode(context.lastError);
      const into = pointers.view(buffer, capacity >>> 0, "the buffer");
      into.set(message.subarray(0, into.length));
      return message.length;
    },
    stop: () => stop(),
    fail_image: () => failImage(),
    error_stop: (code, message, bytes) =>
      bytes === 0 ? errorStop(code) : self.host.end({ kind: "errorStop", code, message: text(message, bytes) }),
    exit_all: (code, cleanUp) => exitAll(context, code, cleanUp),
    abort(message, bytes) {
      throw new Abort(text(message, bytes));
    },
  });
}
