import { self } from "../../rma/image.js";

const SLICE_MS = 50;
const never = new Int32Array(new SharedArrayBuffer(4));

/** Unlike the runtime's waits, it is never taken for a deadlock. Like them, it can be interrupted. */
export function sleep(milliseconds: number): void {
  for (let left = milliseconds, end = performance.now() + left; left > 0; left = end - performance.now()) {
    self.interrupt?.();
    Atomics.wait(never, 0, 0, Math.min(left, SLICE_MS));
  }
}
