import { imageName } from "../../transport/memory/image-names.js";
import { SIZE } from "../../transport/memory/types.js";
import { checkName, checkOptions, listOf } from "../base/arguments.js";
import { begin, checkExtra, fail } from "../base/call.js";
import { checkShape, product, rowMajorStrides } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { shapeOf } from "../collectives/operand.js";
import { Signature, SignatureTemplate } from "../collectives/signature.js";
import { Basic, checkItemType } from "../datatypes/basic.js";
import type { Datatype } from "../datatypes/datatype.js";
import { checkTeam, type Group } from "../teams/group.js";
import { Symmetric } from "../teams/symmetric.js";
import { AllocatedArray, checkArrayShape, filler, localType } from "./allocated.js";
import { Section } from "./section.js";
import type { AllocateOptions } from "./types.js";

const ALLOCATE = new SignatureTemplate((_, __, what) => `allocate of ${what}`);

function signatureOf(item: Datatype, extents: number[], grid: number[]): Signature {
  const basic = item instanceof Basic;
  if (basic && extents.length === 1 && grid.length === 1) return ALLOCATE.of(0, 0, shapeOf(item.unit, extents[0]));
  const definition = basic ? "" : ` (definition ${item.definition.fingerprint.toString(36)})`;
  const coshape = grid.length === 1 ? "" : ` with coshape ${show(grid)}`;
  return new Signature(`allocate of ${item.describe()}${definition} ${show(extents)}${coshape}`);
}

export class Coarray extends AllocatedArray {
  /** By index in the allocating team. */
  private readonly parts: (Section | undefined)[] = [];

  private constructor(
    private readonly block: Symmetric,
    item: Datatype,
    extents: readonly number[],
    private readonly grid: readonly number[],
  ) {
    super(block.segment, block.target(block.group.index), item, 0, extents);
  }

  static allocate(group: Group, type: unknown, shape: unknown, options?: AllocateOptions<unknown>): Coarray {
    const item = checkItemType(type);
    const extents = checkArrayShape(item, shape);
    const { coshape = [group.size], fill, name } = checkOptions(options, ["coshape", "fill", "name"]);
    const grid = checkShape(coshape, "coshape");
    if (product(grid) !== group.size) {
      fail("SHAPE_MISMATCH", `coshape ${show(grid)} has ${product(grid)} images, and the team has ${group.size}`);
    }
    const length = product(extents);
    const prepare = filler(item, length, fill);
    const bytes = length * item.extent;
    const title = checkName(name) ?? "coarray";
    const block = Symmetric.allocate(group, signatureOf(item, extents, grid), bytes, "coarray", title, prepare);
    // A page sees a derived type as `local` does, with a further axis that runs through each item.
    const code = localType(item);
    const seen = item.plain ? extents : [...extents, item.extent / SIZE[code]];
    if (name !== undefined) block.publish({ name, type: code, shape: seen, coshape: grid, offset: 0, bytes });
    return new Coarray(block, item, extents, grid);
  }

  get offset(): number {
    return this.block.offset;
  }

  get coshape(): readonly number[] {
    return this.grid.slice();
  }

  on(image: unknown, team?: unknown, extra?: unknown): Section {
    const known =
      typeof image === "number" && team === undefined && extra === undefined ? this.parts[image] : undefined;
    if (known !== undefined && this.target.usable) return known;
    begin("on of", this, extra);
    let index = image;
    if (Array.isArray(image)) {
      index =
        this.locate(image) ??
        fail("INVALID_IMAGE", `cosubscripts ${show(image)} do not fit coshape ${show(this.grid)}`);
    }
    this.block.checkLive();
    if (team !== undefined) index = this.translate(index, checkTeam(team));
    const target = this.block.target(index);
    return (this.parts[target.index] ??= new Section(target, this.item, 0, this.extents, this.strides));
  }

  cosubscripts(image: number = this.block.group.index, extra?: unknown): number[] {
    begin("cosubscripts of", this, extra);
    this.block.group.member(image);
    return rowMajorStrides(this.grid, 1).map((stride, axis) => Math.floor(image / stride) % this.grid[axis]);
  }

  imageIndex(cosubscripts: unknown, extra?: unknown): number | null {
    begin("imageIndex of", this, extra);
    return this.locate(cosubscripts);
  }

  free(extra?: unknown): void {
    begin("free of", this);
    this.block.group.markCollective();
    checkExtra(extra);
    this.block.free();
  }

  private locate(given: unknown): number | null {
    const { grid } = this;
    const cosubscripts = (Array.isArray(given) ? listOf(given) : [null]) as number[];
    if (!cosubscripts.every(Number.isInteger)) {
      fail("INVALID_ARGUMENT", `cosubscripts must be an array of integers, not ${show(given)}`);
    }
    if (cosubscripts.length !== grid.length) {
      fail("SHAPE_MISMATCH", `coshape ${show(grid)} needs ${grid.length} cosubscripts, not ${cosubscripts.length}`);
    }
    if (grid.some((extent, axis) => cosubscripts[axis] < 0 || cosubscripts[axis] >= extent)) return null;
    return grid.reduce((index, extent, axis) => index * extent + cosubscripts[axis], 0);
  }

  /** From a number in `team` to one in the allocating team. */
  private translate(index: unknown, team: Group): number {
    const { group } = this.block;
    const own = group.indexOf(team.member(index));
    if (own >= 0) return own;
    const cause = `${imageName(index as number)} of ${team.describe()} is not in ${group.describe()}, which allocated it`;
    return fail("INVALID_IMAGE", cause, index as number);
  }
}
