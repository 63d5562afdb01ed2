import { self } from "../../rma/image.js";

const SLICE_MS = 50;
/** Made when first needed, since a page that is not isolated must be able to load this, and has no shared memory. */
let never: Int32Array | undefined;

/** Unlike the runtime's waits, it is never taken for a deadlock. Like them, it can be interrupted. */
export function sleep(milliseconds: number): void {
  for (let left = milliseconds, end = performance.now() + left; left > 0; left = end - performance.now()) {
    self.interrupt?.();
    Atomics.wait((never ??= new Int32Array(new SharedArrayBuffer(4))), 0, 0, Math.min(left, SLICE_MS));
  }
}
