// What `serve` needs of whoever launched the job.

export type ImageOrder =
  | { readonly kind: "call"; readonly serial: number; input(): unknown }
  | { readonly kind: "abort" }
  | { readonly kind: "close" };

/** Whoever launched the job, and may call it. */
export interface JobCaller {
  /** The image stays alive while this is pending. */
  next(): Promise<ImageOrder>;
  /** Blocks for a moment, or until there is an order. */
  linger(): void;
  /** Throws if the result is not plain data. */
  answer(result: unknown): void;
  reject(error: unknown): void;
}
