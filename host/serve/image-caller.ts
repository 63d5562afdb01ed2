// The caller of a job, as one image knows it: its orders, and the call that the image's handler is serving.

import { LONGEST_TIMER_MS } from "../base/arguments.js";
import { begin } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import type { JobCaller, HandlerOrder, ServedCall } from "../rma/caller.js";
import { self } from "../rma/image.js";
import type { OrderReader } from "./order-reader.js";
import { wrap } from "./parcels.js";

const NEVER_SETTLED = "the handler's promise never settled: nothing is left that could resolve it (DEADLOCK)";

export interface CallerHooks {
  /** Tells the coordinator that the handler has thrown. */
  reject(error: unknown): void;
  /** Present where it can be known whether anything listens to a signal. */
  isListenedTo?(signal: AbortSignal): boolean;
}

/** A handler's second argument. An AbortController costs as much as a small call, so it is made only when asked for. */
class HandlerCall implements ServedCall {
  #controller: AbortController | undefined;
  #aborted = false;
  readonly #serial: number;

  constructor(serial: number) {
    this.#serial = serial;
  }

  get aborted(): boolean {
    return (this.#aborted ||= self.control.abortedCall === this.#serial);
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    HandlerCall.update(this);
    return this.#controller.signal;
  }

  /** The signal, if the handler has taken it. */
  static signalOf(call: HandlerCall): AbortSignal | undefined {
    return call.#controller?.signal;
  }

  /** Aborts the signal if the call has been aborted. */
  static update(call: HandlerCall): void {
    if (!call.aborted || call.#controller?.signal.aborted !== false) return;
    call.#controller.abort(new CoarrayError("ABORTED", "the call that this image serves has been aborted (ABORTED)"));
  }
}

export class ImageCaller implements JobCaller {
  private call: HandlerCall | undefined;
  /** Present while the handler's promise is pending. */
  private giveUp: ((error: Error) => void) | undefined;
  /** Keeps the image alive while its handler waits for nothing but the abort. */
  private keepAlive: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly orders: OrderReader,
    private readonly hooks: CallerHooks,
  ) {}

  next(): Promise<HandlerOrder> {
    return this.orders.next(self.control);
  }

  begin(serial: number): ServedCall {
    return (this.call = new HandlerCall(serial));
  }

  settled(promise: PromiseLike<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => promise.then(resolve, (this.giveUp = reject)));
  }

  /** Call when an abort may have come. */
  checkSignal(): void {
    if (this.call === undefined) return;
    HandlerCall.update(this.call);
    if (this.call.aborted) this.letGo();
  }

  /** Call when the event loop is empty. Returns false if no handler is waiting: then the program is over. */
  onStall(): boolean {
    const { call, giveUp, hooks } = this;
    if (giveUp === undefined) return false;
    const signal = HandlerCall.signalOf(call!);
    const awaitsAbort = signal?.aborted === false && (hooks.isListenedTo?.(signal) ?? true);
    if (awaitsAbort && call!.aborted) this.checkSignal();
    else if (awaitsAbort && this.orders.abortable) this.keepAlive = setTimeout(() => undefined, LONGEST_TIMER_MS);
    else giveUp(new CoarrayError("DEADLOCK", NEVER_SETTLED));
    return true;
  }

  linger(): void {
    this.orders.linger();
  }

  answer(result: unknown): void {
    this.endHandler();
    begin("the handler's result");
    this.orders.answer(wrap(result));
  }

  reject(error: unknown): void {
    this.endHandler();
    this.hooks.reject(error);
  }

  private endHandler(): void {
    this.giveUp = undefined;
    this.letGo();
  }

  private letGo(): void {
    if (this.keepAlive !== undefined) clearTimeout(this.keepAlive);
    this.keepAlive = undefined;
  }
}
