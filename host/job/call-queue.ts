// The caller's side of `job.call`. A call that waits its turn holds its input as it is.

import { begin } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { show } from "../base/phrases.js";
import type { CallFailure } from "./calls.js";
import type { RunningJob } from "./membership.js";
import { checkSignal, invalid, type JobResult } from "./options.js";
import { unwrap, wrap } from "./parcels.js";
import type { Thrown } from "./thrown.js";

interface Pending {
  readonly input: unknown;
  readonly signal: AbortSignal | undefined;
  resolve(results: unknown[]): void;
  reject(error: unknown): void;
}

export class CallQueue {
  /** The oldest first. */
  private readonly pending = new Set<Pending>();
  /** The same, by signal. A listener for each call would make Node warn of a leak. */
  private readonly watched = new Map<AbortSignal, Set<Pending>>();
  private current: Pending | undefined;
  private closing = false;
  /** Makes the error for a call that the job can no longer take. */
  private refusal: (() => Error) | undefined;

  constructor(
    private readonly job: RunningJob,
    done: Promise<JobResult>,
  ) {
    const end = (refusal: () => Error): void => {
      this.refusal = refusal;
      for (const call of this.pending) this.remove(call).reject(refusal());
    };
    done.then(
      (result) => end(() => endedError(result)),
      (error) => end(() => error),
    );
  }

  call(input: unknown, options: { signal?: AbortSignal } = {}): Promise<unknown[]> {
    return new Promise((resolve, reject) => {
      const signal = signalOf(options);
      if (signal?.aborted) throw abortedError(signal);
      if (this.refusal !== undefined) throw this.refusal();
      if (this.closing) throw invalid("call: the job has been closed");
      const call = { input, signal, resolve, reject };
      this.pending.add(call);
      if (signal !== undefined) this.watch(signal, call);
      if (this.current === undefined) void this.run();
    });
  }

  close(): void {
    if (this.closing) return;
    this.closing = true;
    if (this.current === undefined) this.job.close();
  }

  private async run(): Promise<void> {
    for (const call of this.pending) {
      this.current = call;
      try {
        begin("call");
        const outcome = await this.job.call(wrap(call.input));
        this.remove(call);
        if ("results" in outcome) call.resolve(outcome.results.map(unwrap));
        else call.reject(errorOf(outcome.failure, call.signal));
      } catch (error) {
        this.remove(call).reject(error);
      }
    }
    this.current = undefined;
    if (this.closing) this.job.close();
  }

  private watch(signal: AbortSignal, call: Pending): void {
    if (!this.watched.has(signal)) signal.addEventListener("abort", this.onAbort);
    this.watched.set(signal, (this.watched.get(signal) ?? new Set<Pending>()).add(call));
  }

  private readonly onAbort = ({ target }: Event): void => {
    for (const call of this.watched.get(target as AbortSignal) ?? []) {
      if (call === this.current) this.job.abortCall();
      else this.remove(call).reject(abortedError(call.signal!));
    }
  };

  private remove(call: Pending): Pending {
    const { signal } = call;
    const calls = signal && this.watched.get(signal);
    this.pending.delete(call);
    if (calls?.delete(call) && calls.size === 0) {
      this.watched.delete(signal!);
      signal!.removeEventListener("abort", this.onAbort);
    }
    return call;
  }
}

function signalOf(options: { signal?: AbortSignal }): AbortSignal | undefined {
  if (typeof options !== "object" || options === null)
    throw invalid(`call: the options must be an object, not ${show(options)}`);
  for (const name in options) if (name !== "signal") throw invalid(`call: unknown option "${name}"; there is signal`);
  return checkSignal("call", options.signal);
}

function abortedError({ reason }: AbortSignal): Error {
  const why = reason instanceof Error ? reason.message : show(reason);
  return Object.assign(new CoarrayError("ABORTED", `call: its signal has aborted it: ${why} (ABORTED)`), {
    cause: reason,
  });
}

function endedError({ exitCode, error }: JobResult): Error {
  return new CoarrayError(
    "JOB_ENDED",
    `call: the job has ended with exit code ${exitCode} (JOB_ENDED)${error ? `\n${error}` : ""}`,
  );
}

function errorOf({ image, thrown }: CallFailure, signal: AbortSignal | undefined): Error {
  if (thrown === undefined) return abortedError(signal!);
  const named = image === undefined || thrown.text.startsWith(`image ${image}`);
  return Object.assign(rebuild(thrown, named ? "" : `image ${image}: `), { image });
}

/** With the stack that it had on its image. */
function rebuild({ text, stack, name = "Error", message = text, code, cause }: Thrown, prefix = ""): Error {
  const error = name === "CoarrayError" ? new CoarrayError(code!, prefix + message) : new Error(prefix + message);
  if (name !== error.name) error.name = name;
  if (cause !== undefined) error.cause = rebuild(cause);
  error.stack = `${name}: ${error.message}${stack}`;
  return code === undefined ? error : Object.assign(error, { code });
}
