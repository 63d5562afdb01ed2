// When a call may be left to one kernel, which does the common case and declines any other.
//
// Such a call is a few lines of JavaScript that run before all else. V8 then has nothing large to compile, on a core that
// an image needs, while a job is new. An exception in it can only be a stack overflow, which `health` must hear of.

import { health } from "../base/call.js";
import { inHandler, isAborted, journal } from "./abort.js";
import { self } from "./image.js";

/** Whether nothing watches this image, and no socket needs it. */
export function staysInKernels(): boolean {
  return self.observer === null && self.endpoint.waiter.waitsInKernels;
}

/** What a kernel cannot see for itself. */
export function mayHurry(): boolean {
  return health.damage === undefined && !inHandler() && (journal === null || !isAborted());
}
