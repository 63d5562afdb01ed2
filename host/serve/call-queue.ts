// The caller's side of `job.call`: the calls that have not settled. They outlast a restart of the images.

import { begin } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { show } from "../base/phrases.js";
import { rebuild } from "../base/thrown.js";
import type { CallFailure, CallTarget } from "./messages.js";
import { frozen, sizeOf, unwrap, wrap, type Parcel } from "./parcels.js";

/** An input that goes to other processes is copied first, and a longer copy would stall the caller's event loop. */
const MOST_BYTES_BETWEEN_PROCESSES = 2 ** 29;

export interface QueueSettings {
  readonly processes: number;
  readonly maxQueue: number;
  /** Milliseconds that the handlers of a failed call have to return, before `onOverdue` is called. */
  readonly abortTimeout: number;
}

interface PendingCall {
  input: Parcel | null;
  readonly signal: AbortSignal | undefined;
  resolve(results: unknown[]): void;
  reject(error: unknown): void;
}

export class CallQueue {
  /** How many calls have succeeded. */
  answered = 0;
  /** Whether the images have been told to stop serving. */
  closed = false;
  /** The oldest first. */
  private readonly pending = new Set<PendingCall>();
  /** Stands before the first call that has not had its turn. */
  private readonly turns = this.pending.values();
  /** The pending calls by signal. A listener for each call would make Node warn of a leak. */
  private readonly watched = new Map<AbortSignal, Set<PendingCall>>();
  /** Present while the images serve. */
  private target: CallTarget | undefined;
  /** The call that the images have. One that has failed stays here until they have recovered. */
  private current: PendingCall | undefined;
  private overdue: ReturnType<typeof setTimeout> | undefined;
  private closing = false;
  /** Makes the error for a call that the job can no longer take. */
  private refusal: (() => unknown) | undefined;

  constructor(
    private readonly settings: QueueSettings,
    private readonly onOverdue: () => void,
  ) {}

  get length(): number {
    return this.pending.size;
  }

  call(input: unknown, signal?: AbortSignal): Promise<unknown[]> {
    return new Promise((resolve, reject) => {
      this.admit(signal);
      begin("call");
      const parcel = this.checkSize(wrap(input));
      // A getter of the input may have aborted the signal, or made a call of its own.
      this.admit(signal);
      const call = { input: this.busy ? frozen(parcel) : parcel, signal, resolve, reject };
      this.pending.add(call);
      if (signal !== undefined) this.watch(signal, call);
      this.advance();
    });
  }

  /** Lets the pending calls finish, and then the images' `serve`. */
  close(): void {
    this.closing = true;
    this.advance();
  }

  /** These images serve now. */
  attach(target: CallTarget): void {
    this.target = target;
    this.advance();
  }

  /** The images can take no more calls. The one that they have stays pending until `failCurrent` or `refuse`. */
  detach(): void {
    this.target = undefined;
    clearTimeout(this.overdue);
  }

  failCurrent(error: unknown): void {
    if (this.current !== undefined) this.remove(this.current).reject(error);
    this.current = undefined;
  }

  /** Rejects the pending calls, and all later ones. */
  refuse(refusal: () => unknown): void {
    this.refusal = refusal;
    for (const call of this.pending) this.remove(call).reject(refusal());
  }

  private get busy(): boolean {
    return this.target === undefined || this.current !== undefined;
  }

  private admit(signal: AbortSignal | undefined): void {
    if (signal?.aborted) throw abortedError(signal);
    if (this.refusal !== undefined) throw this.refusal();
    if (this.closing) throw new CoarrayError("INVALID_ARGUMENT", "call: the job has been closed");
    const { maxQueue } = this.settings;
    if (this.busy && this.length >= maxQueue) {
      const message = `call: it would have to wait behind ${this.length} call(s), and maxQueue is ${maxQueue}`;
      throw new CoarrayError("QUEUE_FULL", `${message} (QUEUE_FULL)`);
    }
  }

  private checkSize(input: Parcel): Parcel {
    if (this.settings.processes === 1 || sizeOf(input) <= MOST_BYTES_BETWEEN_PROCESSES) return input;
    const [has, most] = [sizeOf(input), MOST_BYTES_BETWEEN_PROCESSES].map((bytes) => Math.ceil(bytes / 2 ** 20));
    const message = `call: the input takes ${has} MiB, and a job of several processes takes at most ${most} MiB in a call`;
    throw new CoarrayError("INVALID_ARGUMENT", `${message}; send it in parts, or let the images read it from a file`);
  }

  private advance(): void {
    if (this.busy) return;
    if (this.length > 0) void this.run(this.turns.next().value!, this.target!);
    else if (this.closing && !this.closed) {
      this.closed = true;
      this.target!.close();
    }
  }

  private async run(call: PendingCall, target: CallTarget): Promise<void> {
    this.current = call;
    try {
      const answer = target.call({ input: call.input!, abortable: call.signal !== undefined });
      call.input = null;
      const outcome = await answer;
      if ("results" in outcome) {
        this.answered++;
        this.remove(call).resolve(outcome.results.map(unwrap));
      } else {
        if (outcome.failure !== undefined) this.remove(call).reject(errorOf(outcome.failure));
        if (this.target !== target) return;
        await this.recovery(target);
      }
    } catch (error) {
      this.remove(call).reject(error);
    }
    if (this.current !== call) return;
    this.current = undefined;
    this.advance();
  }

  private async recovery(target: CallTarget): Promise<void> {
    const { abortTimeout } = this.settings;
    const timer = (this.overdue = abortTimeout === Infinity ? undefined : setTimeout(this.onOverdue, abortTimeout));
    await target.recovered();
    clearTimeout(timer);
  }

  private watch(signal: AbortSignal, call: PendingCall): void {
    if (!this.watched.has(signal)) signal.addEventListener("abort", this.onAbort);
    this.watched.set(signal, (this.watched.get(signal) ?? new Set<PendingCall>()).add(call));
  }

  private readonly onAbort = ({ target: signal }: Event): void => {
    for (const call of this.watched.get(signal as AbortSignal) ?? []) {
      this.remove(call).reject(abortedError(call.signal!));
      if (call === this.current) this.target?.abortCall();
    }
  };

  private remove(call: PendingCall): PendingCall {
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

function abortedError({ reason }: AbortSignal): Error {
  const why = reason instanceof Error ? reason.message : show(reason);
  return Object.assign(new CoarrayError("ABORTED", `call: its signal has aborted it: ${why} (ABORTED)`), {
    cause: reason,
  });
}

/** What a call rejects with. */
export function errorOf({ image, thrown }: CallFailure): Error {
  return Object.assign(rebuild(thrown, thrown.text.startsWith(`image ${image}`) ? "" : `image ${image}: `), { image });
}
