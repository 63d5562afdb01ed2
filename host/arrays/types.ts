// Arrays as programs see them. One class stands behind all the sections; its types differ with the kind of item.

import type { Arrays, FetchOp, Op, Scalar, Shape, Type } from "../base/elements.js";
import type { ItemType } from "../datatypes/basic.js";
import type { Regular, Resized } from "../datatypes/constructors.js";
import type { FieldsOf, Value } from "../datatypes/values.js";
import type { CoEvent } from "../sync/event.js";
import type { TeamRef } from "../teams/group.js";
import type { Atomic } from "./atomic.js";
import type { Subscript } from "./subscripts.js";

export interface NotifyOptions {
  /** Posted on the target's image, once the data is there. */
  notify?: CoEvent;
}

/** A get under way. Its array holds the data once `wait` has returned, or `test` has returned true. */
export interface Pending<V> {
  test(): boolean;
  wait(): V;
}

/** The types that convert to T: bigints to bigints, and numbers to numbers. */
type Kin<T> = T extends "i64" | "u64" ? "i64" | "u64" : Real;

/** What can be put. A scalar fills. */
export type Source<T extends Type> = Section<T> | Section<Kin<T>> | Arrays[T] | ArrayLike<Scalar<T>> | Scalar<T>;

/** Some elements on one image. Making a section moves no data, and a section can be used again and again. */
export interface Section<T extends Type> {
  readonly type: T;
  readonly shape: readonly number[];
  /** The number of elements. */
  readonly length: number;
  /** A part of this section. Axes without a subscript stay whole. */
  section(...subscripts: Subscript[]): Section<T>;
  /** The same elements with the axes in this order; by default, reversed. */
  transpose(...axes: number[]): Section<T>;
  /** The same elements in row-major order, with no copy. One extent may be -1, and is then worked out. */
  reshape(shape: Shape): Section<T>;
  /** One element; it takes one index for each axis. */
  at(...index: number[]): Scalar<T>;
  /** Puts one element: one index for each axis, and then the value. */
  set(...indexThenValue: [...number[], Scalar<T>]): void;
  /** One element, for atomic access; it takes one index for each axis. */
  atomic(...index: number[]): Atomic<T>;
  /** The elements in row-major order, in a new array or in `into`. */
  get(): Arrays[T] & ReturnType<Arrays[T]["slice"]>;
  get<A extends Arrays[T] | Section<T> | AnyDerived>(into: A): A;
  /** Starts a `get`, which goes on while this image computes. */
  startGet(into?: Arrays[T]): Pending<Arrays[T]>;
  /**
   * Writes as many elements as this section has, and returns when the source may be reused. A source section can lie
   * on any image, and can overlap this one. Elements convert as in a typed array's `set`.
   */
  put(source: Source<T> | AnyDerived, options?: NotifyOptions): void;
  /** As `put`, but combines with what is there. Each element is updated atomically. */
  accumulate(op: Op, source: Source<T> | AnyDerived, options?: NotifyOptions): void;
  /** As `accumulate`, and gives the elements as it found them, as `get` would. "keep" ignores the source. */
  getAccumulate(op: FetchOp, source: Source<T> | AnyDerived | null): Arrays[T];
  getAccumulate<A extends Arrays[T] | Section<T> | AnyDerived>(
    op: FetchOp,
    source: Source<T> | AnyDerived | null,
    into: A,
  ): A;
  /** The elements at these positions, which count in row-major order. */
  gather(positions: ArrayLike<number>, into?: Arrays[T]): Arrays[T];
  startGather(positions: ArrayLike<number>, into?: Arrays[T]): Pending<Arrays[T]>;
  /** Puts to these positions, where the last of a repeated one wins; or with `op`, accumulates into them. */
  scatter(positions: ArrayLike<number>, source: Source<T>, options?: NotifyOptions & { op?: Op }): void;
  /**
   * For a section on this image: sets each element to `f` of the operands' elements, all of which are read first.
   * An operand has as many elements, or broadcasts as in NumPy. `f` runs as Wasm SIMD if it captures no variable.
   */
  assign(f: Formula, ...operands: Operand[]): void;
  /**
   * For a section on this image: broadcasts the operands to one shape, and reduces `f` of them along each axis that this
   * section lacks or has with length 1. "argmin" and "argmax" give the first such position. A NaN wins.
   */
  fold(op: "sum" | "min" | "max" | "argmin" | "argmax", f: Formula, ...operands: Operand[]): void;
  /** For f32 or f64 on this image: sets this section to alpha a b + beta this. `b` and this section may be vectors. */
  matmul(a: Section<T>, b: Section<T>, options?: MatmulOptions): void;
}

export interface MatmulOptions {
  /** The default is 1. */
  alpha?: number;
  /** The default is 0, with which the target's values are not read. */
  beta?: number;
}

/** A function of one element from each operand. */
export type Formula = (...values: number[]) => number;

/** The types whose elements are numbers, and not bigints. */
export type Real = Exclude<Type, "i64" | "u64">;

/** What `assign` and `fold` compute from: a section on this image, a typed array, or one number for every element. */
export type Operand = Section<Real> | Arrays[Real] | number;

/** Any derived section, as the other side of a transfer. */
export type AnyDerived = Pick<DerivedSection<ItemType>, "shape" | "packedSize" | "pack" | "unpack">;

/** What holds elements that pair off, in order, with those of a derived section. */
type Elements = AnyDerived | Pick<Section<Type>, "type" | "shape" | "length"> | Arrays[Type];

/** What can be put: elements, the values of the items, or one value that fills. */
type DerivedSource<E> =
  Elements | readonly Value<E>[] | Exclude<Value<E>, unknown[]> | ArrayLike<number | bigint> | number | bigint;

/**
 * A section of records, of complex numbers or of any datatype's items. Its members mean what a section's do, for
 * items; results are their values, unless an `into` takes their elements. Only elements of one type accumulate.
 */
export interface DerivedSection<E extends ItemType> {
  readonly type: E;
  readonly shape: readonly number[];
  readonly length: number;
  /** The bytes that `pack` gives. */
  readonly packedSize: number;
  section(...subscripts: Subscript[]): DerivedSection<E>;
  transpose(...axes: number[]): DerivedSection<E>;
  reshape(shape: Shape): DerivedSection<E>;
  /** One field of every record, or "re" or "im" of every complex number. A field that is an array adds its axes. */
  field<Name extends keyof FieldsOf<E> & string>(name: Name): FieldSection<FieldsOf<E>[Name]>;
  at(...index: number[]): Value<E>;
  set(...indexThenValue: [...number[], Value<E>]): void;
  get(): Value<E>[];
  get<A extends Elements>(into: A): A;
  startGet(): Pending<Value<E>[]>;
  /** The two sides may have different datatypes, with the same sequence of elements. */
  put(source: DerivedSource<E>, options?: NotifyOptions): void;
  accumulate(op: Op, source: DerivedSource<E>, options?: NotifyOptions): void;
  getAccumulate(op: FetchOp, source: DerivedSource<E> | null): Value<E>[];
  getAccumulate<A extends Elements>(op: FetchOp, source: DerivedSource<E> | null, into: A): A;
  gather(positions: ArrayLike<number>): Value<E>[];
  gather<A extends Elements>(positions: ArrayLike<number>, into: A): A;
  startGather(positions: ArrayLike<number>): Pending<Value<E>[]>;
  scatter(positions: ArrayLike<number>, source: DerivedSource<E>, options?: NotifyOptions & { op?: Op }): void;
  /** The elements in order, with no gaps: `packedSize` bytes, little-endian. */
  pack(into?: Uint8Array): Uint8Array;
  /** Puts what `pack` gave. */
  unpack(bytes: Uint8Array, options?: NotifyOptions): void;
}

export type SectionOf<E extends ItemType> = E extends Type ? Section<E> : DerivedSection<E>;

/** A field of type `E`, across an array of records. */
type FieldSection<E> = E extends Regular<infer Inner> | Resized<infer Inner>
  ? FieldSection<Inner>
  : E extends ItemType
    ? SectionOf<E>
    : never;

/** The memory of an array of a derived type: the floats of complex numbers, or else bytes. */
type Memory<E> = E extends "c64" ? Float32Array : E extends "c128" ? Float64Array : Uint8Array;

interface Allocated<View> {
  /** This image's items, where they lie in Wasm memory. A view that is kept after `free` is not checked. */
  readonly local: View;
  /** Collective, for a coarray. */
  free(): void;
  [Symbol.dispose](): void;
}

interface Coindexed<Part> {
  /** In bytes from the start of the symmetric heap; the same on every image of the team. */
  readonly offset: number;
  readonly coshape: readonly number[];
  /** The part on an image, named by number or by cosubscripts: in `team`, or by default in the allocating team. */
  on(image: number | readonly number[], team?: TeamRef): Part;
  /** The place of an image, by default this one, in the coshape. */
  cosubscripts(image?: number): number[];
  /** The image at these cosubscripts; null outside the coshape. */
  imageIndex(cosubscripts: readonly number[]): number | null;
}

interface Referenced {
  /** A global pointer for `deref`. It fits a "u64" element, and is never 0n, which stands for null. */
  readonly ref: bigint;
}

export interface AllocateOptions<Fill> {
  /** How the team's images form a grid; its product is the team's size. */
  coshape?: readonly number[];
  fill?: Fill;
  /** For errors, traces and pages. */
  name?: string;
}

export interface LocalOptions {
  kind?: "shared" | "private";
}

/** An array of one type and shape on every image of a team. As a section, it is this image's part. */
export interface Coarray<T extends Type> extends Section<T>, Allocated<Arrays[T]>, Coindexed<Section<T>> {}
export interface DerivedCoarray<E extends ItemType>
  extends DerivedSection<E>, Allocated<Memory<E>>, Coindexed<DerivedSection<E>> {}

/** An array on this image alone. Other images reach it through `ref`. */
export interface LocalArray<T extends Type> extends Section<T>, Allocated<Arrays[T]>, Referenced {}
export interface DerivedLocalArray<E extends ItemType> extends DerivedSection<E>, Allocated<Memory<E>>, Referenced {}
