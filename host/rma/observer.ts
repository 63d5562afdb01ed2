// What the tracer and the race checker hear from the core. With neither, `self.observer` is null, and costs one test.

import type { Layout } from "../../transport/copy/layout.js";
import type { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { PendingGet } from "../../transport/shm/remote-segment.js";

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

/** How some of a segment's bytes read as an array. */
export interface SegmentLabel {
  readonly name: string;
  /** The offset of the first element, and the bytes in each. */
  readonly start: number;
  readonly size: number;
  readonly extents: readonly number[];
  /** Only a Fortran array has this: the least subscript of each axis. Its axes are reversed, like the extents. */
  readonly lower?: readonly number[];
  /** Only a C variable has this: what lies in each element, from the element's start on. */
  readonly members?: readonly SegmentLabel[];
  /** The C type of its elements, if that is a basic one. */
  readonly type?: string;
  /** Only a C variable in a frame has this. Elsewhere its room may be that of an object which has no label. */
  readonly alive?: SourceLines;
}

export interface SourceLines {
  readonly file: string;
  readonly first: number;
  readonly last: number;
}

export const enum Access {
  Read,
  Write,
  AtomicRead,
  AtomicWrite,
  /** An atomic write that is complete when its call returns. */
  Fetch,
}

/** host/wasm/module/touches.ts says what the numbers mean. `place` stands for a line of the source. */
export type TouchHook = (first: number, second: number, slot: number, place: number) => number | void;

export interface InstrumentedModule {
  /** Gives the frames of a place. */
  readonly stackAt: (place: number) => string;
  /** For each instruction that follows its own run: the address that it expects, and the stride. */
  readonly cells: Int32Array;
  /** By place: the variables of the frame that it opens. */
  readonly frames: Readonly<Record<number, SegmentLabel[]>>;
}

export interface CompiledProgram {
  /** The one segment through which other images reach it. */
  readonly segment: SegmentId;
  readonly statics: readonly SegmentLabel[];
  /** The address from which its stack grows down. */
  readonly stackTop: number;
  readonly openShmem: boolean;
  /** The address at which OpenSHMEM's library says what the routine under way promises. */
  readonly routineState: number | undefined;
  /** The place of its latest call, which is far quicker to read than a stack. */
  place(): number;
  /** The library's routine that it calls there, where the runtime's own name for the call would be another. */
  routine(): string | undefined;
  /** The pointer that the call allocates for, with the one element that it points at. */
  pointer(): SegmentLabel | undefined;
  /** Its own `free`. */
  free(address: number): void;
}

/** How the releases and acquires of one key pair up. */
export const enum Pairing {
  /** An acquire follows every release so far. */
  Latest,
  /** An acquire consumes the `count` oldest releases. */
  Queue,
  /** An acquire follows the `count` oldest releases, and leaves them. */
  Peek,
  /** An acquire follows every release so far, and the key ends with its `count`th acquire. */
  Gathering,
  /** An acquire counts as one of a `Gathering`, and follows nothing. */
  Passing,
}

/** How far a window's synchronisation call takes the one-sided calls before it. */
export const enum Completion {
  /** The origin's buffers are free, and gets are over. */
  Local,
  /** Puts and accumulates have also taken effect. */
  Remote,
  /** As `Local`, and they take effect before the target's wait for the signal that follows returns. */
  Signalled,
}

export interface OneSidedCall {
  /** A number that no other live window of this image has. */
  readonly window: number;
  readonly target: number;
  /** The target's side, in the program of `image`. That is not the target where a window's memory is shared. */
  readonly image: number;
  readonly layout: Layout;
  readonly access: Access;
  /** For an accumulate: its basic datatype. */
  readonly basic: { readonly handle: number; readonly size: number } | null;
  readonly reads: readonly LocalBuffer[];
  readonly result: LocalBuffer | undefined;
  readonly request: object | undefined;
}

/** A window's latest fence, by numbers that all its ranks agree on. */
export interface Fence {
  readonly window: number;
  /** How many the window has had. */
  readonly fences: number;
}

/** What one of the program's own receives has brought. */
export interface Receipt {
  /** As `receiving` was given it. */
  readonly receive: object;
  readonly context: number;
  readonly from: number;
  readonly tag: number;
  readonly into: LocalBuffer;
  /** The first byte of its status and the one after the last, or nothing. */
  readonly status: readonly [low: number, high: number] | undefined;
}

/** What MPI tells an observer. Images are the world's, and a request is any object that stands for one. */
export interface MpiObserver {
  /** Comes before a message leaves. One that is only offered, and so can be cancelled, has the serial of its `offer`. */
  sending?(context: number, to: number, tag: number, bytes: number, offer?: number): void;
  /** Comes before `sending`, for a ready send. */
  ready?(): void;
  /** Comes before a receive is posted. */
  receiving?(receive: object, anySource: boolean, anyTag: boolean): void;
  /** Names the message that a receive has matched, or that a probe `leaves`. It comes in order of matching, and never waits. */
  matched?(context: number, from: number, tag: number, leaves?: boolean, offer?: number): string;
  /** The program learns that the message which `matched` named has come. */
  received?(message: string, receipt?: Receipt): void;
  /** The program learns that a synchronous send has met its receive. */
  acknowledged?(to: number): void;
  /** A call is given `bytes` at `address`, with elements of a predefined `datatype` of `size` bytes, and calls them `items`. */
  given?(address: number, bytes: number, datatype: string, size: number, items?: string): void;
  /** The buffer belongs to a request that the call under way starts, until `finished`. */
  lent?(request: object, buffer: LocalBuffer, access: Access): void;
  /** The program learns that a request is complete, or frees it. */
  finished?(request: object): void;
  /** The call under way makes a window over the program's own memory, which must last until it is `withdrawn`. */
  exposed?(window: number, address: number): void;
  withdrawn?(window: number): void;
  /** Wraps a one-sided call. Its accesses last until `synchronised` or its request completes them. */
  oneSided?(call: OneSidedCall, operate: () => void): void;
  /** Wraps a collective whose data goes only from its root, or only to it. It orders the ranks in no other way. */
  rooted?(isRoot: boolean, fromRoot: boolean, operate: () => void): void;
  /** Comes before the call's barrier, signal or unlock. `target` may be -1, for all. */
  synchronised?(window: number, target: number, completion: Completion): void;
  /** The call under way `locks` a target, or -1 for all; or else it reaches the target in the epoch of a fence. */
  sinceFence?(fence: Fence, target: number, locks: boolean): void;
  /** It is a mistake if the window has one-sided calls that are not complete. `why` finishes the sentence. */
  expectComplete?(window: number, why: string): void;
  /** Reports a mistake of the call under way, or of the call that started `request`. Only the checker has this. */
  mistake?(what: string, request?: object): void;
}

export interface Observer extends MpiObserver {
  /** Comes before the access. It covers `count` elements of `layout`, from `first` on. */
  access?(segment: SegmentName, access: Access, layout: Layout, first: number, count: number): void;
  /** The call reads or writes this image's own side of a transfer. With `inStep`, once all have entered its next step. */
  local?(buffer: LocalBuffer, access: Access, inStep?: boolean): void;
  /** Wraps the start of a get, in the place of `access` and `local`. Its accesses last until it is complete. */
  startGet?(
    segment: SegmentName,
    layout: Layout,
    first: number,
    into: LocalBuffer,
    start: () => PendingGet,
  ): PendingGet;
  /** The program gets a new view of this image's heap. */
  viewed?(view: ArrayBufferView): void;
  /** Wraps an operation on `peer`; `inward` says that its data comes to this image. */
  transfer?<Result>(peer: number, bytes: number, inward: boolean, operate: () => Result): Result;
  /** Wraps a wait. */
  wait?(wait: () => void): void;
  /** The image is about to sleep, or to end: what it has recorded must go to the job. */
  flush(ending: boolean): void;

  /**
   * Comes before the operation that other images can see; `acquire` comes after the one that saw it. It orders the puts
   * that are complete, and those to the image `after` if the operation follows them there.
   */
  release?(key: string, pairing: Pairing, after?: number): void;
  acquire?(key: string, pairing: Pairing, count: number): void;
  /** Earlier puts to `image`, or to all, take effect before what follows. Without `promised`, only by this runtime's rules. */
  completed?(image: number, promised: boolean): void;

  /** These are about this image's own segments. */
  named?(segment: SegmentId, label: SegmentLabel): void;
  freed?(segment: SegmentId): void;
  /** The segment is the public copy of a separate window, and `own` is the private one. */
  mirrored?(segment: SegmentId, own: Uint8Array): void;
  /** Comes after the copies of the window whose private one is `own` have been brought in step. */
  reconciled?(own: Uint8Array, publishes: boolean, refreshes: boolean): void;
  /** A block of the heap is new, or has a new size. */
  allocated?(block: SegmentId & { readonly address: number; readonly bytes: number }): void;
  /** From `address` on, a compiled program's memory shows that of `image` from `original` on. */
  mapped?(image: number, original: number, address: number, bytes: number): void;
  unmapped?(address: number): void;
  /** Names some of the program whose loads and stores cannot be seen. */
  unseen?(what: string): void;
  /** Set for a program in which only what OpenSHMEM promises counts as order, and a put can raise a flag. */
  readonly openShmem?: boolean;
  /** Comes before the first instruction of a whole compiled program. */
  follow?(program: CompiledProgram): void;
  /** Wraps a barrier that is to order nothing, and for which the checker touches no other image's memory. */
  unrecorded?(operate: () => void): void;
  /** Gives the hook of an instrumented module. */
  hookFor?(module: InstrumentedModule): TouchHook;
}

/** The offset after a label's last element. */
export function endOf({ start, size, extents }: SegmentLabel): number {
  return start + extents.reduce((bytes, extent) => bytes * extent, size);
}

export function endingKey(image: number): string {
  return `end ${image}`;
}

/** Names a segment in the race checker's events. */
export function segmentKey(image: number, { slot, generation }: SegmentId): string {
  return `${image} ${slot} ${generation}`;
}

/** A key that ends with its segment. */
export function keyIn(segment: string, kind: string, offset: number): string {
  return `${segment}/${kind} ${offset}`;
}

/** Stands for the offset of every put that is too long to be one flag. */
export const ANY_FLAG = -1;
