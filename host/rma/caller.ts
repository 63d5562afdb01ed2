// What `serve` needs of whoever launched the job.

export type HandlerOrder =
  | { readonly kind: "call"; readonly serial: number; input(): unknown }
  | { readonly kind: "abort" }
  /** With `ended`, the job can answer no more calls, since that image has failed or stopped. */
  | { readonly kind: "close"; readonly ended?: number };

/** The call that a handler serves. */
export interface ServedCall {
  /** Aborts with the call, when the image's event loop next runs. Pass it to `fetch` or to a timer. */
  readonly signal: AbortSignal;
  /** Whether the call has been aborted. It changes even inside a loop that never awaits. */
  readonly aborted: boolean;
}

export interface JobCaller {
  /** The image stays alive while this is pending. */
  next(): Promise<HandlerOrder>;
  /** Gives the second argument of the handler that is about to run. */
  begin(serial: number): ServedCall;
  /** Settles as the handler's promise does, or rejects if nothing is left that could settle that. */
  settled(promise: PromiseLike<unknown>): Promise<unknown>;
  /** Aborts the signal of the latest call, if that call has been aborted. */
  checkSignal(): void;
  /** Blocks for a moment, or until there is an order. */
  linger(): void;
  /** Throws if the result is not plain data. */
  answer(result: unknown): void;
  reject(error: unknown): void;
}
