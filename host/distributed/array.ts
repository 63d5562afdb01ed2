import { Section } from "../arrays/section.js";
import { checkBoolean, checkFunction, checkInteger, checkOptions, readOptions } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { show } from "../base/phrases.js";
import { load, save } from "./checkpoint.js";
import { generate } from "./generate.js";
import { GlobalSection } from "./global-section.js";
import { HaloExchange } from "./halo.js";
import type { Storage } from "./storage.js";

const CORNERS = ["corners"];
const readCorners = ({ corners }: { corners?: unknown }): unknown => corners;

/** It decodes arguments; types.ts says what each member means. */
export class DistributedArray extends GlobalSection {
  readonly part: Section;
  private readonly halo: HaloExchange;
  /** What `own` has given, by the place of its first element. A stencil asks for the same ones in every step. */
  private readonly blocks = new Map<number, Section>();

  constructor(storage: Storage) {
    const whole = storage.decomposition.shape.map((count) => ({ first: 0, step: 1, count, kept: true }));
    super(storage, whole);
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
    return this.ownerOf(index);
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
    generate(this.storage, checkFunction(f), checkBoolean(halo, "halo"));
  }

  exchange(options?: { corners?: unknown }): void {
    this.begin("exchange of");
    const corners = options === undefined ? undefined : readOptions(options, CORNERS, readCorners);
    this.halo.run(corners === undefined || checkBoolean(corners, "corners"));
  }

  save(path: unknown, note?: unknown): void {
    this.begin("save of");
    save(this.storage, this.checkPath(path), note);
  }

  load(path: unknown, extra?: unknown): unknown {
    this.begin("load of", extra);
    return load(this.storage, this.checkPath(path));
  }

  free(extra?: unknown): void {
    begin("free of", this, extra);
    this.storage.free();
  }

  [Symbol.dispose](): void {
    if (this.storage.block.live) this.free();
  }

  private checkPath(path: unknown): string {
    this.storage.block.group.markCollective();
    return typeof path === "string" ? path : fail("INVALID_ARGUMENT", `the path must be a string, not ${show(path)}`);
  }
}
