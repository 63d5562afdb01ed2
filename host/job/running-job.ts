// What a launcher can do with a job that has started, on its own thread or from another.

import type { Calls } from "./calls.js";
import type { Outcome } from "./reports.js";

/** When `done` resolves, nothing of the job is left. */
export interface RunningJob {
  readonly done: Promise<Outcome>;
  /** Gives `takeInput` a serialized value. */
  input(images: readonly number[], bytes: Uint8Array): void;
  abort(exitCode: number, text?: string): void;
  /** One at a time. If the job ends first, this never settles. */
  call: Calls["start"];
  abortCall(): void;
  close(): void;
}

/** A job on another thread, whose methods `remote` calls there. What the job's end overtakes never settles. */
export function remoteJob(remote: Omit<RunningJob, "done">, done: Promise<Outcome>): RunningJob {
  const never = <V>(answer: V | Promise<V>): Promise<V> =>
    Promise.resolve(answer).catch(() => new Promise<V>(() => {}));
  return {
    done,
    input: (images, bytes) => void never(remote.input(images, bytes)),
    abort: (exitCode, text) => void never(remote.abort(exitCode, text)),
    call: (input) => never(remote.call(input)),
    abortCall: () => void never(remote.abortCall()),
    close: () => void never(remote.close()),
  };
}
