import { ARRAY, SIZE, type TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { Signature } from "../collectives/signature.js";
import {
  checkScalar,
  checkShape,
  checkType,
  product,
  type Arrays,
  type Scalar,
  type Shape,
  type Type,
} from "../base/elements.js";
import { checkName, checkOptions } from "../base/arguments.js";
import { show } from "../base/phrases.js";
import { begin, fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Segment } from "../rma/heap.js";
import { Symmetric } from "../teams/symmetric.js";
import type { Group } from "../teams/group.js";
import { checkTeam } from "../teams/team-handle.js";
import type { Team } from "../api/team.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { sourceSpan } from "./operands.js";
import { Section } from "./section.js";
import { rowMajorStrides } from "./subscripts.js";

export interface AllocateOptions<T extends Type> {
  /** How the team's images form a grid; its product is the team's size. */
  coshape?: readonly number[];
  fill?: Scalar<T>;
  /** For errors, traces and pages. */
  name?: string;
}

/** An array of one type and shape on every image of a team. As a section, it is this image's part. */
export class Coarray<T extends Type> extends Section<T> {
  /** @internal */
  readonly block: Symmetric;
  private readonly grid: readonly number[];
  private readonly view: TypedArray;
  /** By index in the allocating team. */
  private readonly parts: (Section<T> | undefined)[] = [];

  /** @internal */
  constructor(block: Symmetric, code: TypeCode, extents: readonly number[], coshape: readonly number[]) {
    super(block.target(block.group.index), code, 0, extents, rowMajorStrides(extents, SIZE[code]));
    this.block = block;
    this.grid = coshape;
    const { address, bytes } = block.segment;
    self.observer?.named?.(block.segment, { name: block.name, start: 0, size: SIZE[code], extents });
    this.view = new ARRAY[code](self.endpoint.memory.buffer, address, bytes / ARRAY[code].BYTES_PER_ELEMENT);
  }

  /** @internal `holds` names what the elements stand for, which the images must agree on. */
  static allocate<T extends Type>(
    group: Group,
    type: T,
    shape: Shape,
    options?: AllocateOptions<T>,
    holds: string = type,
  ): Coarray<T> {
    const code = checkType(type);
    const extents = checkShape(shape);
    const { coshape = [group.size], fill, name } = checkOptions(options, ["coshape", "fill", "name"]);
    const grid = checkShape(coshape, "coshape");
    if (product(grid) !== group.size) {
      fail("SHAPE_MISMATCH", `coshape ${show(grid)} has ${product(grid)} images, and the team has ${group.size}`);
    }
    if (fill !== undefined) checkScalar(fill, code);
    const length = product(extents);
    const prepare = ({ address }: Segment): void => {
      // The block holds zeros, and writing them again would make its pages resident.
      if (fill === undefined || Object.is(fill, 0) || fill === 0n) return;
      const all = LocalBuffer.inMemory(self.endpoint.memory, address, Layout.contiguous(code, 0, length));
      self.mover.copy(all, 0, sourceSpan(fill, code, length), 0, length);
    };
    const what = `${holds} ${show(extents)}${grid.length === 1 ? "" : ` with coshape ${show(grid)}`}`;
    const signature = new Signature(`allocate of ${what}`);
    const block = Symmetric.allocate(
      group,
      signature,
      length * SIZE[code],
      "coarray",
      checkName(name) ?? "coarray",
      prepare,
    );
    if (name !== undefined && group.index === 0) {
      const { slot, generation, bytes } = block.segment,
        { images } = group;
      self.host.named?.({
        name: block.name,
        type: code,
        shape: extents,
        coshape: grid,
        images,
        slot,
        generation,
        offset: 0,
        bytes,
      });
    }
    return new Coarray(block, code, extents, grid);
  }

  /** This image's part, where it lies in Wasm memory. A view that is kept after `free` is not checked. */
  get local(): Arrays[T] {
    if (!this.target.usable) {
      begin("local of", this);
      this.target.check();
    }
    self.observer?.viewed?.(this.block.segment, 0, this.view.byteLength, SIZE[this.code]);
    return this.view as Arrays[T];
  }

  /** In bytes from the start of the symmetric heap; the same on every image of the team. */
  get offset(): number {
    return this.block.offset;
  }

  get coshape(): readonly number[] {
    return this.grid.slice();
  }

  /** The part on an image, named by number or by cosubscripts: in `team`, or by default in the allocating team. */
  on(image: number | readonly number[], team?: Team): Section<T> {
    const known = typeof image === "number" && team === undefined ? this.parts[image] : undefined;
    if (known !== undefined && this.target.usable) return known;
    begin("on of", this);
    this.block.checkLive();
    let index: unknown = image;
    if (Array.isArray(image)) {
      index =
        this.locate(image) ??
        fail("INVALID_IMAGE", `cosubscripts ${show(image)} do not fit coshape ${show(this.grid)}`);
    }
    if (team !== undefined) index = this.translate(index, checkTeam(team));
    const target = this.block.target(index);
    return (this.parts[target.index] ??= new Section(target, this.code, 0, this.extents, this.strides));
  }

  /** The place of an image, by default this one, in the coshape. */
  cosubscripts(image: number = this.block.group.index): number[] {
    begin("cosubscripts of", this);
    this.block.group.member(image);
    return rowMajorStrides(this.grid, 1).map((stride, axis) => Math.floor(image / stride) % this.grid[axis]);
  }

  /** The image at these cosubscripts; null outside the coshape. */
  imageIndex(cosubscripts: readonly number[]): number | null {
    begin("imageIndex of", this);
    return this.locate(cosubscripts);
  }

  /** Collective. */
  free(): void {
    begin("free of", this);
    this.block.free();
  }

  [Symbol.dispose](): void {
    if (this.block.live) this.free();
  }

  private locate(cosubscripts: readonly number[]): number | null {
    const { grid } = this;
    if (!Array.isArray(cosubscripts) || !Array.from(cosubscripts).every(Number.isInteger)) {
      fail("INVALID_ARGUMENT", `cosubscripts must be an array of integers, not ${show(cosubscripts)}`);
    }
    if (cosubscripts.length !== grid.length) {
      fail("SHAPE_MISMATCH", `coshape ${show(grid)} needs ${grid.length} cosubscripts, not ${cosubscripts.length}`);
    }
    if (grid.some((extent, axis) => cosubscripts[axis] < 0 || cosubscripts[axis] >= extent)) return null;
    return grid.reduce((index, extent, axis) => index * extent + cosubscripts[axis], 0);
  }

  /** From a number in `team` to one in the allocating team. */
  private translate(index: unknown, team: Group): number {
    const own = this.block.group.indexOf(team.member(index));
    if (own >= 0) return own;
    const cause = `image ${index as number} of ${team.describe()} is not in ${this.block.group.describe()}, which allocated it`;
    return fail("INVALID_IMAGE", cause, index as number);
  }
}
