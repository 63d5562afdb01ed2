import type { Layout } from "../copy/layout.js";
import type { LockAnswer, LockVerb } from "./lock-state.js";
import type { Content, Envelope } from "./message.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import type { LocalBuffer } from "../copy/local-buffer.js";
import { Fault } from "../memory/segment-table.js";
import type { AtomicOp, OpCode, TypeCode } from "../memory/types.js";

export { Fault };

/** Turns a fault at `image` into the caller's error. */
export type OnFault = (fault: Fault, image: number) => never;

/** A get under way. Either method throws its fault, if it met one. */
export interface PendingGet {
  test(): boolean;
  wait(): void;
}

export const COMPLETED: PendingGet = { test: () => true, wait: () => undefined };

/**
 * One segment on one image, as this thread reaches it: the narrow waist between the model and the bytes.
 * Offsets count from the start of the segment, and the caller has checked that they lie inside it.
 *
 * A transfer moves as many elements as its buffer has, converting between the two element types. The buffer's first
 * element pairs with element `first` of the layout. A layout or source may be reused once the call returns.
 * One image's operations on the images of one process take effect in the order of the calls.
 */
export interface RemoteSegment {
  readonly image: number;
  /** The memory that holds the segment, or null if that lies across the wire. */
  readonly memory: WasmMemory | null;
  /** The start of the segment in `memory`. */
  readonly address: number;

  put(layout: Layout, first: number, source: LocalBuffer): void;
  /** A put of one element of a real type, where there is a quicker way than with a layout and a buffer. */
  putScalar?(type: TypeCode, offset: number, value: number | bigint): void;
  get(layout: Layout, first: number, into: LocalBuffer): void;
  startGet(layout: Layout, first: number, into: LocalBuffer): PendingGet;
  /** Atomic for each element. With `fetched`, returns once the earlier values are there. */
  accumulate(op: OpCode, layout: Layout, first: number, source: LocalBuffer, fetched: LocalBuffer | null): void;
  /** Returns the earlier value. For 32- and 64-bit types, aligned; `expected` serves compare-and-exchange alone. */
  atomic(
    op: AtomicOp,
    type: TypeCode,
    offset: number,
    value: number | bigint,
    expected: number | bigint,
  ): number | bigint;
  /** Adds 1 to a 32-bit counter, and wakes the segment's image. A signal to a stale segment is dropped. */
  signal(offset: number): void;
  /** One step of the lock whose state lies at `offset`, on behalf of image `actor`. */
  lock(offset: number, verb: LockVerb, actor: number): LockAnswer;
}

/**
 * An image's way to the images of other processes. A call that finds its target failed raises Fault.Failed, at
 * once or when the news comes; puts, signals and messages that were still on their way are dropped in silence.
 */
export interface Wire {
  segment(image: number, slot: number, generation: number): RemoteSegment;
  /** Queues a message, of any size, for the inbox of `image`. With `ordered`, it counts as a put in what follows. */
  send(image: number, envelope: Envelope, content: Content, ordered: boolean): void;
  /** Keeps the next requests until a signal, a message or a wait follows, so that they share its frame. */
  hold(): void;
  /** True while a put, accumulate, signal or started get may be under way. */
  readonly busy: boolean;
  /** Waits for those, to one process, and raises the first fault that a put or accumulate met there. */
  complete(process: number): void;
  /** As `complete`, for every process but `except` (-1 for none), all at the same time. */
  completeAll(except: number): void;
  /** Waits for the started gets, and raises nothing. */
  awaitGets(): void;
  /** As `completeAll`, and waits until every message has arrived too. */
  drain(): void;
}
