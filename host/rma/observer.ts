// What the tracer and the race checker hear from the core. With neither, `self.observer` is null, and costs one test.

import type { Layout } from "../../transport/copy/layout.js";
import type { LocalBuffer } from "../../transport/copy/local-buffer.js";

/** Which observers a job has. */
export interface Observation {
  readonly trace?: boolean;
  readonly check?: boolean;
  /** For a traced job in one process: a 32-bit number of microseconds to pause after each event. */
  readonly pace?: SharedArrayBuffer;
}

export interface SegmentId {
  readonly slot: number;
  readonly generation: number;
}

export interface SegmentName extends SegmentId {
  readonly image: number;
}

/** How a segment's bytes read as an array. */
export interface SegmentLabel {
  readonly name: string;
  /** The offset of the first element, and the bytes in each. */
  readonly start: number;
  readonly size: number;
  readonly extents: readonly number[];
}

export const enum Access {
  Read,
  Write,
  AtomicRead,
  AtomicWrite,
}

/** How the releases and acquires of one key pair up. */
export const enum Pairing {
  /** An acquire follows every release so far. */
  Latest,
  /** An acquire consumes the `count` oldest releases. */
  Queue,
  /** As Queue, but the releases stay. */
  Peek,
  /** As Latest, and the key ends with its `count`th acquire. */
  Gathering,
}

export interface Observer {
  /** Comes before the access. It covers `count` elements of `layout`, from `first` on. */
  access?(segment: SegmentName, access: Access, layout: Layout, first: number, count: number): void;
  /** Wraps an operation on `peer`; `inward` says that its data comes to this image. */
  transfer?<Result>(peer: number, bytes: number, inward: boolean, operate: () => Result): Result;
  /** Wraps a wait. */
  wait?(wait: () => void): void;
  /** The image is about to sleep, or to end: what it has recorded must go to the job. */
  flush(ending: boolean): void;

  /** Comes before the operation that other images can see; `acquire` comes after the one that saw it. */
  release?(key: string, pairing: Pairing): void;
  acquire?(key: string, pairing: Pairing, count: number): void;

  /** These are about this image's own segments. */
  named?(segment: SegmentId, label: SegmentLabel): void;
  freed?(segment: SegmentId): void;
  /** The program is being given a view of these bytes, whose elements have this size. */
  viewed?(segment: SegmentId, start: number, bytes: number, size: number): void;
  /** A collective has changed this data, in an order of its own. */
  overwritten?(data: LocalBuffer): void;
}

export function endingKey(image: number): string {
  return `end ${image}`;
}
