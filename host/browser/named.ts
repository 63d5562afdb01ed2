import type { LocalProcess } from "../../transport/shm/local-process.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, SIZE } from "../../transport/memory/types.js";
import { product, rowMajorStrides, TYPE_NAMES, type Arrays, type Type } from "../base/elements.js";
import { BlockedAxis, combinations, Decomposition, inWhole } from "../distributed/decomposition.js";
import type { NamedCoarray } from "../rma/host.js";

/** A copy of a named coarray. A distributed array has one part, of its global shape. */
export interface Snapshot {
  readonly type: Type;
  /** Of each part. */
  readonly shape: readonly number[];
  readonly coshape: readonly number[];
  /** The images of the allocating team, by their numbers in the world. */
  readonly images: readonly number[];
  /** The part of each of those, in row-major order. */
  readonly parts: readonly Arrays[Type][];
}

/** One of the blocks into which an axis of a distributed array is cut. */
export interface AxisBlock {
  /** Its first global index, and the number of its indices. */
  readonly start: number;
  readonly count: number;
  /** The sum of these over an element's axes is the index of the part that holds it. */
  readonly part: number;
}

/** For a picture, a distributed array keeps its global `shape`, and has the part of each image, with its halo. */
export interface DrawnSnapshot extends Snapshot {
  readonly axes?: readonly { readonly halo: number; readonly blocks: readonly AxisBlock[] }[];
}

/** What is copied out when a job ends, so that its memory can go. */
const MOST_KEPT_BYTES = 2 ** 26;

/** The latest coarray of each name, in a job of one process. */
export class NamedCoarrays {
  private readonly byName = new Map<string, NamedCoarray>();

  /** With `drawn`, distributed arrays are read as a picture needs them, and not assembled. */
  constructor(
    private readonly process: LocalProcess,
    private readonly drawn: boolean,
  ) {}

  add(coarray: NamedCoarray): void {
    this.byName.set(coarray.name, coarray);
  }

  /** The earliest first, but arrays before scalars. */
  names(): string[] {
    const isScalar = ({ shape }: NamedCoarray): number => Number(shape.length === 0);
    return [...this.byName.values()].sort((a, b) => isScalar(a) - isScalar(b)).map(({ name }) => name);
  }

  /** Copies of the live coarrays among `names`; without names, as many as fit the limit, the earliest first. */
  readAll(names?: readonly string[]): Map<string, DrawnSnapshot> {
    const snapshots = new Map<string, DrawnSnapshot>();
    let room = names === undefined ? MOST_KEPT_BYTES : Infinity;
    for (const name of names ?? this.byName.keys()) {
      const coarray = this.byName.get(name);
      if (coarray === undefined || coarray.images.length * coarray.bytes > room || !this.isLive(coarray)) continue;
      const snapshot = this.read(coarray);
      // The coarray may have been freed meanwhile, and its memory reused.
      if (this.isLive(coarray)) snapshots.set(name, snapshot);
      room -= coarray.images.length * coarray.bytes;
    }
    return snapshots;
  }

  private read(coarray: NamedCoarray): DrawnSnapshot {
    const { type, shape, coshape: grid, halo, bytes } = coarray;
    if (halo === undefined) return this.copy(coarray, () => bytes);
    const decomposition = new Decomposition(
      type,
      shape.map((extent, k) => new BlockedAxis(extent, grid[k], halo[k], false)),
    );
    if (!this.drawn) return this.assemble(coarray, decomposition);
    return { ...this.copy(coarray, (index) => decomposition.partBytes(index)), axes: axesOf(decomposition) };
  }

  /** The images go on meanwhile, so a copy may mix two steps of their work. */
  private copy(
    { type, shape, coshape, images, slot, offset }: NamedCoarray,
    bytesOf: (index: number) => number,
  ): Snapshot {
    const parts = images.map((image, index) => {
      const address = this.process.segments(image).address(slot) + offset;
      return new ARRAY[type](this.process.memory(image).buffer, address, bytesOf(index) / SIZE[type]).slice();
    });
    return { type: TYPE_NAMES[type] as Type, shape, coshape, images, parts };
  }

  private assemble({ type, shape, images, slot }: NamedCoarray, decomposition: Decomposition): Snapshot {
    const { process } = this;
    const { axes } = decomposition;
    const whole = new ARRAY[type](product(shape));
    for (const box of combinations(axes.map((axis) => axis.cut({ first: 0, step: 1, count: axis.extent })))) {
      const index = decomposition.imageOf(box);
      const [image, layout] = [images[index], decomposition.inPart(index, box)];
      const block = LocalBuffer.inMemory(process.memory(image), process.segments(image).address(slot), layout);
      const place = LocalBuffer.inArray(whole, inWhole(box, type, 0, rowMajorStrides(shape, SIZE[type])));
      process.mover.copy(place, 0, block, 0, layout.length);
    }
    const name = TYPE_NAMES[type] as Type;
    return { type: name, shape, coshape: [1], images: [images[0]], parts: [whole] };
  }

  private isLive({ images, slot, generation }: NamedCoarray): boolean {
    return images.every((image) => this.process.segments(image).fault(slot, generation) === 0);
  }
}

function axesOf(decomposition: Decomposition): DrawnSnapshot["axes"] {
  const { axes } = decomposition;
  return axes.map((axis) => ({
    halo: axis.halo,
    blocks: Array.from({ length: axis.blocks }, (_, block) => ({
      start: axis.start(block),
      count: axis.count(block),
      part: decomposition.imageOf(axes.map((other) => ({ block: other === axis ? block : 0 }))),
    })),
  }));
}
