// What a launcher can do with one start of a job's images, on their coordinator's thread or from another.

import type { CallTarget } from "../serve/messages.js";
import { trimmed } from "../serve/parcels.js";
import type { Outcome } from "./reports.js";

/** When `done` resolves, nothing of the images is left. */
export interface RunningJob extends CallTarget {
  readonly done: Promise<Outcome>;
  /** Gives `takeInput` a serialized value. */
  input(images: readonly number[], bytes: Uint8Array): void;
  abort(exitCode: number, text?: string): void;
}

/** A job on another thread, whose methods `remote` calls there. What the job's end overtakes never settles. */
export function remoteJob(remote: Omit<RunningJob, "done">, done: Promise<Outcome>): RunningJob {
  const never = <V>(answer: V | Promise<V>): Promise<V> =>
    Promise.resolve(answer).catch(() => new Promise<V>(() => {}));
  return {
    done,
    input: (images, bytes) => void never(remote.input(images, bytes)),
    abort: (exitCode, text) => void never(remote.abort(exitCode, text)),
    serving: () => never(remote.serving()),
    broken: () => never(remote.broken()),
    call: ({ input, abortable }) => never(remote.call({ input: trimmed(input, "share"), abortable })),
    abortCall: () => void never(remote.abortCall()),
    recovered: () => never(remote.recovered()),
    close: () => void never(remote.close()),
  };
}
