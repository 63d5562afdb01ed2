// Which element of which image each cell of a picture shows. The last axis runs across, and all others run down.

import type { DrawnSnapshot } from "../host/browser/named.js";

export type CellValue = number | bigint;

/** What one part has of an axis. */
interface PartExtent {
  /** The sum of these over all the axes is the index of a part. */
  readonly part: number;
  /** With the `halo` on each side. */
  readonly size: number;
  readonly halo: number;
  /** The index by which the program knows the part's first element. */
  readonly first: number;
}

/** A row or a column. */
export interface Line {
  readonly part: number;
  /** Which of the part's `size` rows, or columns, it is. */
  readonly offset: number;
  readonly size: number;
  readonly index: readonly number[];
  /** Its position in the picture without halos; undefined in a halo. */
  readonly inner: number | undefined;
}

export interface PictureCell {
  readonly image: number;
  /** Global in a distributed array, and otherwise within the image's part. */
  readonly index: readonly number[];
  readonly value: CellValue;
  readonly inHalo: boolean;
}

const lengthOf = (axis: readonly PartExtent[], withHalos: boolean): number =>
  axis.reduce((sum, { size, halo }) => sum + size - (withHalos ? 0 : 2 * halo), 0);

/** The rows, or the columns, that some axes make. */
export class PictureLines {
  readonly count: number;

  constructor(
    private readonly axes: readonly (readonly PartExtent[])[],
    private readonly withHalos: boolean,
  ) {
    this.count = axes.reduce((product, axis) => product * lengthOf(axis, withHalos), 1);
  }

  at(position: number): Line {
    const index: number[] = [];
    let [part, offset, size, inner, rest, below] = [0, 0, 1, 0, position, this.count];
    for (const axis of this.axes) {
      below /= lengthOf(axis, this.withHalos);
      let along = Math.floor(rest / below);
      rest %= below;
      let k = 0;
      for (; along >= lengthOf([axis[k]], this.withHalos); k++) along -= lengthOf([axis[k]], this.withHalos);
      const span = axis[k];
      const local = along + (this.withHalos ? 0 : span.halo);
      const inHalo = local < span.halo || local >= span.size - span.halo;
      inner = inHalo ? NaN : inner * lengthOf(axis, false) + lengthOf(axis.slice(0, k), false) + local - span.halo;
      [part, offset, size] = [part + span.part, offset * span.size + local, size * span.size];
      index.push(span.first + local);
    }
    return { part, offset, size, index, inner: Number.isNaN(inner) ? undefined : inner };
  }
}

/** The arrangement of a coarray, which holds for every snapshot of it. */
export class Cells {
  readonly rows: PictureLines;
  readonly columns: PictureLines;
  readonly hasHalos: boolean;
  private readonly axes: readonly (readonly PartExtent[])[];

  /** `halo` is what `@draw` says of a plain coarray. A distributed array knows its own. */
  constructor(
    snapshot: DrawnSnapshot,
    halo: number,
    private readonly withHalos: boolean,
  ) {
    this.axes = distributedAxes(snapshot) ?? tiledAxes(snapshot, halo);
    this.rows = new PictureLines(this.axes.slice(0, -1), withHalos);
    this.columns = new PictureLines(this.axes.slice(-1), withHalos);
    this.hasHalos = this.axes.some(([span]) => span.halo > 0);
  }

  /** Undefined where the last row of a coshape has no image. */
  at({ parts, images, shape }: DrawnSnapshot, y: number, x: number): PictureCell | undefined {
    const [row, column] = [this.rows.at(y), this.columns.at(x)];
    const part = row.part + column.part;
    if (part >= parts.length) return undefined;
    const index = [...row.index, ...column.index];
    return {
      image: images[part],
      index: index.slice(index.length - shape.length),
      value: parts[part][row.offset * column.size + column.offset],
      inHalo: row.inner === undefined || column.inner === undefined,
    };
  }

  /** Visits the values of all the cells, in runs that lie together in a part. */
  forEachRun({ parts }: DrawnSnapshot, visit: (values: ArrayLike<CellValue>, from: number, to: number) => void): void {
    const walk = (axis: number, outerPart: number, outerOffset: number): void => {
      for (const { part, size, halo } of this.axes[axis]) {
        const margin = this.withHalos ? 0 : halo;
        const [from, to] = [outerOffset * size + margin, (outerOffset + 1) * size - margin];
        if (axis < this.axes.length - 1) for (let at = from; at < to; at++) walk(axis + 1, outerPart + part, at);
        else if (outerPart + part < parts.length) visit(parts[outerPart + part], from, to);
      }
    };
    walk(0, 0, 0);
  }
}

function distributedAxes({ axes }: DrawnSnapshot): PartExtent[][] | undefined {
  if (!axes?.length) return undefined;
  return axes.map(({ halo, blocks }) =>
    blocks.map(({ start, count, part }) => ({ part, size: count + 2 * halo, halo, first: start - halo })),
  );
}

/** The parts tile the picture as the coshape has them. With one codimension, matrices are stacked and vectors joined. */
function tiledAxes({ shape, coshape, parts }: DrawnSnapshot, halo: number): PartExtent[][] {
  const across = coshape.length > 1 || shape.length < 2 ? (coshape.at(-1) ?? 1) : 1;
  const tiles = (count: number, step: number, size: number): PartExtent[] =>
    Array.from({ length: count }, (_, k) => ({ part: k * step, size, halo: size > 2 * halo ? halo : 0, first: 0 }));
  const leading = shape.slice(0, -1).map((size) => tiles(1, 0, size));
  return [tiles(Math.ceil(parts.length / across), across, 1), ...leading, tiles(across, 1, shape.at(-1) ?? 1)];
}
