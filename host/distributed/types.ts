// Distributed arrays as programs see them.

import type { Subscript } from "../arrays/subscripts.js";
import type { DerivedSection, Formula, MatmulOptions, Operand, Real, Section, Source } from "../arrays/types.js";
import type { Arrays, Op, Scalar, Type } from "../base/elements.js";
import type { ComplexType } from "../datatypes/basic.js";

/** How a distributed array lies among the images. */
interface LayoutOptions {
  /** Blocks along each axis; their product is the team's size. A 0, as by default, is chosen to cut the least surface. */
  grid?: readonly number[];
  /** Cells on each side of a block: for all axes, or for each. */
  halo?: number | readonly number[];
  /** Whether the halo at one edge of the array comes from the opposite edge: for all axes, or for each. */
  periodic?: boolean | readonly boolean[];
  /** For errors, traces and pages. */
  name?: string;
}

export interface DistributeOptions<Fill> extends LayoutOptions {
  /** For the block and its halo. */
  fill?: Fill;
}

export interface LoadOptions extends LayoutOptions {
  /** Which array of a .npz archive, where it has several. */
  entry?: string;
}

/** Elements of a distributed array, on any images. Its members mean what a section's do, with a transfer for each owner. */
export interface GlobalSection<T extends Type> {
  readonly type: T;
  readonly shape: readonly number[];
  readonly length: number;
  section(...subscripts: Subscript[]): GlobalSection<T>;
  transpose(...axes: number[]): GlobalSection<T>;
  at(...index: number[]): Scalar<T>;
  set(...indexThenValue: [...number[], Scalar<T>]): void;
  get(): Arrays[T] & ReturnType<Arrays[T]["slice"]>;
  get<A extends Arrays[T] | Section<T>>(into: A): A;
  put(source: Source<T> | GlobalSection<T>): void;
  accumulate(op: Op, source: Source<T> | GlobalSection<T>): void;
  gather(positions: ArrayLike<number>, into?: Arrays[T]): Arrays[T];
  scatter(positions: ArrayLike<number>, source: Source<T>, options?: { op?: Op }): void;
  /**
   * Collective, with a sync before and after. Each owner computes its elements, and fetches what it lacks. An operand
   * that is not distributed must be the same on every image.
   */
  assign(f: Formula, ...operands: (GlobalSection<Real> | Operand)[]): void;
  /** Collective, with a sync before and after. The bits are those of a section's `matmul`, on any grids. */
  matmul(a: GlobalSection<T>, b: GlobalSection<T>, options?: MatmulOptions): void;
}

/** One array, of which each image of a team owns a block. As a section, it is the whole array. */
export interface DistributedArray<T extends Type> extends GlobalSection<T> {
  /** The number of blocks along each axis. Images fill the grid in row-major order. */
  readonly grid: readonly number[];
  /** The range of global indices that an image, by default this one, owns along each axis. */
  bounds(image?: number): [start: number, stop: number][];
  /** The image that owns an element. */
  owner(...index: number[]): number;
  /** This image's block and the halo around it, with no gaps. */
  readonly part: Section<T>;
  /** The elements of `part`, where they lie in Wasm memory. */
  readonly local: Arrays[T];
  /** This image's block; with an offset for each axis, shifted into the halo by that much. */
  own(...offsets: number[]): Section<T>;
  /** Sets this image's block to `f` of the global indices; with `halo`, also the cells outside a fixed edge. */
  generate(f: (...index: number[]) => Scalar<T>, options?: { halo?: boolean }): void;
  /**
   * Every image calls it, and gets its halo filled from the owners' blocks. It synchronises neighbours, which is all
   * that a time loop needs; access by global indices needs a `sync`. `corners: false` leaves out the diagonal ones.
   */
  exchange(options?: { corners?: boolean }): void;
  /** The reverse of `exchange`: combines every halo cell into its owner's element, in a fixed order. The halo stays. */
  accumulateHalo(op: Op): void;
  /** Collective; under Node. Image 0 writes the array as a NumPy file, whole or not at all, and its `note` as JSON. */
  save(path: string | URL, note?: unknown): void;
  /** Collective. Fills the blocks from a NumPy file of the same shape, as `team.load` reads it, and gives its note. */
  load<Note = unknown>(source: string | URL | Uint8Array): Note | undefined;
  /** Collective. */
  free(): void;
  [Symbol.dispose](): void;
}

type SharedMembers =
  "shape" | "length" | "grid" | "bounds" | "owner" | "exchange" | "accumulateHalo" | "save" | "load" | "free";

/** A distributed array of complex numbers. It computes through its two fields. */
export interface DistributedComplexArray<C extends ComplexType> extends Pick<DistributedArray<"f64">, SharedMembers> {
  readonly type: C;
  own(...offsets: number[]): DerivedSection<C>;
  field(name: "re" | "im"): GlobalSection<C extends "c64" ? "f32" : "f64">;
  [Symbol.dispose](): void;
}
