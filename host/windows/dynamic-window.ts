import { imageName } from "../../transport/memory/image-names.js";
import { layOut } from "../arrays/overlay.js";
import type { Shape } from "../base/elements.js";
import type { ItemType } from "../datatypes/basic.js";
import type { SectionOf } from "../arrays/types.js";
import { fail } from "../base/call.js";
import { journal } from "../rma/abort.js";
import type { NameOptions } from "../sync/team-object.js";
import type { Group } from "../teams/group.js";
import { AttachedRegion, resolveRegion, type RegionPart, type RegionResolver } from "./attached-region.js";
import { checkMemory, checkPartOptions, type PartOptions } from "./options.js";
import type { WindowPart } from "./part.js";
import { TeamWindow } from "./team-window.js";

/** An image remembers where up to this many references lead. */
const REMEMBERED_PARTS = 4096;

/** A window that starts empty. Each image attaches and detaches memory when it likes, and passes references on. */
export class DynamicWindow extends TeamWindow {
  private readonly attached = new Set<AttachedRegion>();
  private readonly parts = new Map<bigint, RegionPart>();
  private readonly resolver: RegionResolver;

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "dynamicWindow", options, true);
    this.resolver = {
      window: this.block.id,
      name: this.block.name,
      expected: "memory attached to this window",
      gone: "that memory has been detached",
      indexOf: (image) => group.indexOf(image),
      guard: (index) => this.epochs.access.guard(index),
    };
    this.epochs.owned.push(
      group.adopt({
        close: () => this.attached.forEach((region) => region.close()),
        release: () => this.attached.forEach((region) => region.release()),
      }),
    );
  }

  /** Returns a reference that fits a "u64" element. Memory that lies outside the runtime's gets a public copy. */
  attach(memory: ArrayBufferView, options?: PartOptions): bigint {
    this.begin("attach to");
    const region = new AttachedRegion(this.block.id, checkMemory(memory), checkPartOptions(options), 0);
    this.attached.add(region);
    if (region.exposure.mirror !== null) this.epochs.mirrors.add(region.exposure.mirror);
    journal?.made.set(region, () => this.remove(region));
    return region.ref;
  }

  /** By the image that attached it, once the others are done with it. The memory then holds all that was put. */
  detach(ref: bigint): void {
    this.begin("detach from", arguments[1]);
    const region = AttachedRegion.own(ref);
    if (region === undefined || !this.attached.has(region)) {
      const { index } = resolveRegion(ref, this.resolver).target;
      fail("INVALID_ARGUMENT", `${imageName(index)} attached that memory, so only it can detach it`, index);
    }
    this.remove(region);
  }

  /** `image` is the one to lock or to start on. */
  query(ref: bigint): WindowPart & { image: number } {
    this.begin("query of", arguments[1]);
    const part = this.part(ref);
    return { image: part.target.index, ...part.query() };
  }

  /** Whether this image can load and store the very bytes that transfers to `ref` reach. */
  coherentWith(ref: bigint): boolean {
    this.begin("coherentWith of", arguments[1]);
    return this.part(ref).coherent;
  }

  /** Items of attached memory, from `displacement` times its `dispUnit` on. Only using them needs an epoch. */
  on<E extends ItemType>(ref: bigint, type: E, displacement: number, shape: Shape): SectionOf<E> {
    this.begin("on of", arguments[4]);
    const { target, measures } = this.part(ref);
    return layOut(target, measures, type, displacement, shape) as SectionOf<E>;
  }

  private remove(region: AttachedRegion): void {
    if (region.exposure.mirror !== null) this.epochs.mirrors.delete(region.exposure.mirror);
    this.attached.delete(region);
    this.parts.delete(region.ref);
    region.discard();
  }

  private part(ref: bigint): RegionPart {
    const { parts } = this;
    let part = parts.get(ref);
    if (part === undefined) {
      if (parts.size >= REMEMBERED_PARTS) parts.clear();
      parts.set(ref, (part = resolveRegion(ref, this.resolver)));
    }
    part.record.check();
    return part;
  }
}
