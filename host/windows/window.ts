import { Signature } from "../collectives/signature.js";
import type { Shape, Type } from "../base/elements.js";
import type { ItemType } from "../datatypes/basic.js";
import type { Measures } from "../arrays/overlay.js";
import type { Section, SectionOf } from "../arrays/types.js";
import type { Segment } from "../rma/heap.js";
import { self } from "../rma/image.js";
import { Symmetric } from "../teams/symmetric.js";
import { Target } from "../rma/target.js";
import type { Group } from "../teams/group.js";
import type { Backing, Exposure } from "./exposure.js";
import type { WindowModel, WindowOptions } from "./options.js";
import { Part, type WindowPart } from "./part.js";
import { survey, type Survey } from "./survey.js";
import { TeamWindow } from "./team-window.js";

const MAKING = "the making of a window";

/** Some bytes on each image of a team, which the others reach during epochs. The parts may differ in size. */
export class CoWindow extends TeamWindow {
  /** What was provided; the same on every image. */
  readonly model: WindowModel;
  private readonly exposure: Exposure;
  private readonly measures: readonly Measures[];
  /** Holds no data. It gives every part the same slot and generation, wherever that part lies. */
  private readonly segment: Symmetric;
  private readonly parts = new Map<number, Part>();

  private constructor(group: Group, { model, name, exposure, measures }: Survey) {
    super(group, MAKING, { name }, false);
    this.model = model;
    this.exposure = exposure;
    this.measures = measures;
    const open = ({ slot, generation }: Segment): void =>
      self.heap.table.open(slot, generation, exposure.address, exposure.skew + exposure.size, false);
    try {
      this.segment = Symmetric.allocate(group, new Signature(MAKING), 0, "window", this.block.name, open);
    } catch (error) {
      this.discard();
      throw error;
    }
    exposure.label(this.segment.segment, this.block.name);
    if (exposure.mirror !== null) this.mirrors.add(exposure.mirror);
    this.owned.push(this.segment, group.adopt(exposure));
  }

  /** @internal */
  static create(group: Group, call: string, backing: Backing, options: WindowOptions | undefined): CoWindow {
    return survey(group, call, backing, options, (found) => new CoWindow(group, found));
  }

  /** This image's part, for loads and stores; in the separate model, its private copy. */
  get local(): Uint8Array {
    this.begin("local of");
    return this.exposure.view();
  }

  query(image: number): WindowPart {
    this.begin("query of", arguments[1]);
    return this.part(image).query();
  }

  /** Whether this image can load and store the very bytes that transfers to `image` reach. */
  coherentWith(image: number): boolean {
    this.begin("coherentWith of", arguments[1]);
    return this.part(image).coherent;
  }

  /** Elements of an image's part, from `displacement` times its `dispUnit` on. Only using them needs an epoch. */
  on<T extends Type>(image: number, type: T, displacement: number, shape: Shape): Section<T>;
  on<E extends ItemType>(image: number, type: E, displacement: number, shape: Shape): SectionOf<E>;
  on(image: number, type: ItemType, displacement: number, shape: Shape): unknown {
    this.begin("on of", arguments[4]);
    return this.part(image).section(type, displacement, shape);
  }

  private part(index: number): Part {
    let part = this.parts.get(index);
    if (part === undefined) {
      const { segment } = this.segment.target(index);
      const measures = this.measures[this.measures.length === 1 ? 0 : index];
      const slot = this.exposure.borrowed ? -1 : this.segment.segment.slot;
      const bytes = measures.skew + measures.size;
      const own = segment.image === self.image ? this.exposure.local : null;
      const target = new Target(segment, slot, bytes, this.epoch.guard(index), index, this.block.name);
      part = new Part(target, measures, this.model === "unified", own);
      this.parts.set(index, part);
    }
    return part;
  }
}
