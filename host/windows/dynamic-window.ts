import { imageName } from "../../transport/memory/image-names.js";
import type { Shape } from "../base/elements.js";
import type { ItemType } from "../datatypes/basic.js";
import type { SectionOf } from "../arrays/types.js";
import { fail } from "../base/call.js";
import type { NameOptions } from "../sync/team-object.js";
import type { Group } from "../teams/group.js";
import { checkMemory } from "./exposure.js";
import { Listing, openListing, type ListedTarget, type Opener } from "./listing.js";
import type { PartOptions } from "./options.js";
import type { Part, WindowPart } from "./part.js";
import { TeamWindow } from "./team-window.js";

/** Of that many references, an image remembers where they lead. */
const REMEMBERED_PARTS = 4096;

/** A window that starts empty. Each image attaches and detaches memory when it likes, and passes references on. */
export class DynamicWindow extends TeamWindow {
  private readonly attached = new Set<Listing>();
  private readonly parts = new Map<bigint, Part<ListedTarget>>();
  private readonly opener: Opener;

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "dynamicWindow", options, true);
    this.opener = {
      window: this.block.id,
      name: this.block.name,
      expected: "memory attached to this window",
      gone: "that memory has been detached",
      indexOf: (image) => group.indexOf(image),
      guard: (index) => this.epoch.guard(index),
    };
    this.owned.push(
      group.adopt({
        close: () => this.attached.forEach((listing) => listing.close()),
        release: () => this.attached.forEach((listing) => listing.release()),
      }),
    );
  }

  /** Returns a reference that fits a "u64" element. Memory that lies outside the runtime's gets a public copy. */
  attach(memory: ArrayBufferView, options?: PartOptions): bigint {
    this.begin("attach to");
    const listing = new Listing(this.block.id, checkMemory(memory), options, 0);
    this.attached.add(listing);
    if (listing.exposure.mirror !== null) this.mirrors.add(listing.exposure.mirror);
    return listing.ref;
  }

  /** By the image that attached it, once the others are done with it. The memory then holds all that was put. */
  detach(ref: bigint): void {
    this.begin("detach from", arguments[1]);
    const listing = Listing.own(ref);
    if (listing === undefined || !this.attached.delete(listing)) {
      const { index } = openListing(ref, this.opener).target;
      fail("INVALID_ARGUMENT", `${imageName(index)} attached that memory, so only it can detach it`, index);
    }
    if (listing.exposure.mirror !== null) this.mirrors.delete(listing.exposure.mirror);
    this.parts.delete(ref);
    listing.close();
    listing.release();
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
    return this.part(ref).section(type, displacement, shape);
  }

  private part(ref: bigint): Part<ListedTarget> {
    const { parts } = this;
    let part = parts.get(ref);
    if (part === undefined) {
      if (parts.size >= REMEMBERED_PARTS) parts.clear();
      parts.set(ref, (part = openListing(ref, this.opener)));
    }
    part.target.record.check();
    return part;
  }
}
