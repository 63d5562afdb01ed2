import { GRANULE, roundUp } from "../../transport/shm/process-memory.js";
import { AllocatedArray, filler } from "../arrays/allocated.js";
import { checkBoolean, checkName, checkOptions, listOf } from "../base/arguments.js";
import { fail } from "../base/call.js";
import { checkShape, product, TYPE_NAMES } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { Signature } from "../collectives/signature.js";
import { Basic, checkItemType } from "../datatypes/basic.js";
import type { Datatype } from "../datatypes/datatype.js";
import type { Group } from "../teams/group.js";
import { Symmetric } from "../teams/symmetric.js";
import { BlockedAxis, chooseGrid, Decomposition } from "./decomposition.js";
import { haloCounterBytes } from "./halo.js";
import type { DistributeOptions } from "./types.js";

export const LAYOUT_OPTIONS = ["grid", "halo", "periodic", "name"] as const;

/** This image's part of a distributed array. Every image's block has room for the largest part, and then counters. */
export class Storage extends AllocatedArray {
  private constructor(
    readonly block: Symmetric,
    item: Datatype,
    readonly decomposition: Decomposition,
  ) {
    const { index } = block.group;
    super(block.segment, block.target(index), item, 0, decomposition.partShape(index));
  }

  static allocate(group: Group, type: unknown, extents: unknown, options?: DistributeOptions<unknown>): Storage {
    const item = checkElementType(type);
    const shape = checkShape(extents);
    const { fill, name, ...given } = checkOptions(options, [...LAYOUT_OPTIONS, "fill"]);
    const halo = checkShape(forEachAxis(given.halo ?? 0, shape, "halo"), "halo");
    const periodic = forEachAxis(given.periodic ?? false, shape, "periodic").map((flag) =>
      checkBoolean(flag, "periodic"),
    );
    const asked = forEachAxis(given.grid === undefined ? 0 : checkShape(given.grid, "grid"), shape, "grid") as number[];
    const grid = chooseGrid(shape, asked, group.size);
    if (grid === null) fail("SHAPE_MISMATCH", `no grid ${show(asked)} has the team's ${group.size} images`);

    const axes = shape.map((extent, axis) => new BlockedAxis(extent, grid[axis], halo[axis], periodic[axis]));
    const decomposition = new Decomposition(item.unit, axes);
    const terms = `with grid ${show(grid)}, halo ${show(halo)} and periodic ${show(periodic)}`;
    const signature = new Signature(`distribute of ${TYPE_NAMES[item.unit]} ${show(shape)} ${terms}`);
    const bytes = countersOf(decomposition) + haloCounterBytes();
    const prepare = filler(item, product(decomposition.partShape(group.index)), fill);
    const kind = "distributed array";
    const block = Symmetric.allocate(group, signature, bytes, kind, checkName(name) ?? kind, prepare);
    if (name !== undefined && item.plain) {
      const size = Math.ceil((product(shape) * item.extent) / group.size);
      block.publish({ name, type: item.unit, shape, coshape: grid, halo, offset: 0, bytes: size });
    }
    return new Storage(block, item, decomposition);
  }

  /** The offset of the counters that `exchange` uses. */
  get counters(): number {
    return countersOf(this.decomposition);
  }

  free(): void {
    this.block.free();
  }
}

export function checkElementType(type: unknown): Datatype {
  const item = checkItemType(type);
  if (item instanceof Basic) return item;
  return fail("INVALID_ARGUMENT", `a distributed array holds real or complex numbers, not ${item.describe()}`);
}

function countersOf(decomposition: Decomposition): number {
  return roundUp(decomposition.partBytes(0), GRANULE);
}

/** One value stands for all the axes. */
function forEachAxis(value: unknown, shape: readonly number[], option: string): unknown[] {
  const list = Array.isArray(value) ? listOf(value) : shape.map(() => value);
  if (list.length === shape.length) return list;
  return fail("SHAPE_MISMATCH", `${option} ${show(list)} needs an entry for each axis of shape ${show(shape)}`);
}
