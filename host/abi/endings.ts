// Messages, and the ways to end.

import { self } from "../rma/image.js";
import { errorStop, failImage, stop } from "../teams/endings.js";
import type { Context } from "./context.js";
import type { Termination } from "./termination.js";
import type { NullGuard } from "../wasm/traps.js";

/** The program has found a mistake of its own. Reports show the name of the class. */
class Abort extends Error {
  override readonly name = "abort";
}

export function endingImports(context: Context, termination: Termination, guard: NullGuard) {
  const { pointers } = context;
  const text = (pointer: number, bytes: number): string => pointers.text(pointer, bytes >>> 0, "the message");

  return context.plain({
    error_message(buffer, capacity) {
      const message = new TextEncoder().encode(context.lastError);
      const into = pointers.view(buffer, capacity >>> 0, "the buffer");
      into.set(message.subarray(0, into.length));
      return message.length;
    },
    stop() {
      guard.check();
      stop();
    },
    fail_image: () => failImage(),
    error_stop(code, pointer, bytes) {
      const message = bytes === 0 ? undefined : text(pointer, bytes);
      termination.flushAll();
      return message === undefined ? errorStop(code) : self.host.end({ kind: "errorStop", code, message });
    },
    exit_all(code, cleanUp) {
      guard.check();
      termination.exitAll(code, cleanUp);
    },
    abort(message, bytes) {
      throw new Abort(text(message, bytes));
    },
  });
}
