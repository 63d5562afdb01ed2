import { Section } from "../arrays/section.js";
import { checkBoolean, checkFunction, checkInteger, checkOptions, readOptions } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { checkOp } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { load, save } from "./checkpoint.js";
import { generate } from "./generate.js";
import { GlobalSection } from "./global-section.js";
import { HaloExchange } from "./halo.js";
import { Region } from "./region.js";
import type { Storage } from "./storage.js";

const CORNERS = ["corners"];
const readCorners = ({ corners }: { corners?: unknown }): unknown => corners;

/** Decodes the arguments of a distributed array's calls; types.ts says what each member means. */
export class DistributedArray extends GlobalSection {
  readonly part: Section;
  private readonly halo: HaloExchange;
  /** What `own` has given, by the place of its first element. A stencil asks for the same ones in every step. */
  private readonly blocks = new Map<number, Section>();

  constructor(private readonly storage: Storage) {
    super(Region.whole(storage));
    this.part = new Section(storage.target, storage.item, 0, storage.extents, storage.strides);
    this.halo = new HaloExchange(storage);
  }

  get grid(): readonly number[] {
    return this.storage.decomposition.grid.slice();
  }

  get local(): unknown {
    return this.storage.local;
  }

  bounds(image: number = this.storage.block.group.index, extra?: unknown): [start: number, stop: number][] {
    begin("bounds of", this, extra);
    const { block, decomposition } = this.storage;
    block.group.member(image);
    const blocks = decomposition.blocksOf(image);
    return decomposition.axes.map((axis, k) => [axis.start(blocks[k]), axis.start(blocks[k] + 1)]);
  }

  owner(...index: unknown[]): number {
    begin("owner of", this);
    return this.ownerOf(index, index.length);
  }

  own(...offsets: unknown[]): Section {
    this.begin("own of");
    const { decomposition, target, item, extents, strides } = this.storage;
    const { axes } = decomposition;
    if (offsets.length !== 0 && offsets.length !== axes.length) {
      fail(
        "SHAPE_MISMATCH",
        `shape ${show(decomposition.shape)} needs ${axes.length} offsets or none, not ${offsets.length}`,
      );
    }
    let start = 0;
    for (let k = 0; k < axes.length; k++) {
      const offset = offsets.length === 0 ? 0 : checkInteger(offsets[k], "an offset");
      const { halo } = axes[k];
      if (Math.abs(offset) > halo) fail("OUT_OF_BOUNDS", `offset ${offset} on axis ${k} is beyond its halo of ${halo}`);
      start += (halo + offset) * strides[k];
    }
    let section = this.blocks.get(start);
    if (section === undefined) {
      const inner = extents.map((extent, k) => extent - 2 * axes[k].halo);
      this.blocks.set(start, (section = new Section(target, item, start, inner, strides)));
    }
    return section;
  }

  generate(f: unknown, options?: { halo?: unknown }): void {
    this.begin("generate of");
    const { halo = false } = checkOptions(options, ["halo"]);
    if (!this.part.plain) fail("INVALID_ARGUMENT", "it holds complex numbers, so assign to one field at a time");
    generate(this.storage, checkFunction(f), checkBoolean(halo, "halo"));
  }

  exchange(options?: { corners?: unknown }): void {
    this.begin("exchange of");
    const corners = options === undefined ? undefined : readOptions(options, CORNERS, readCorners);
    this.halo.fill(corners === undefined || checkBoolean(corners, "corners"));
  }

  accumulateHalo(op: unknown, extra?: unknown): void {
    this.begin("accumulateHalo of", extra);
    this.halo.accumulate(checkOp(op, this.storage.code));
  }

  save(path: unknown, note?: unknown, extra?: unknown): void {
    this.beginCollective("save of", extra);
    save(this.storage, path, note);
  }

  load(source: unknown, extra?: unknown): unknown {
    this.beginCollective("load of", extra);
    return load(this.storage, source);
  }

  free(extra?: unknown): void {
    begin("free of", this, extra);
    this.storage.free();
  }

  [Symbol.dispose](): void {
    if (this.storage.block.live) this.free();
  }
}
