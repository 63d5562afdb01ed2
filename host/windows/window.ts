import { layOut } from "../arrays/overlay.js";
import type { Section, SectionOf } from "../arrays/types.js";
import type { Shape, Type } from "../base/elements.js";
import type { ItemType } from "../datatypes/basic.js";
import type { Group } from "../teams/group.js";
import type { Backing, WindowModel } from "./exposure.js";
import { checkWindowOptions, type WindowOptions } from "./options.js";
import type { WindowPart } from "./part.js";
import { survey, type WindowPlan } from "./survey.js";
import { MAKING, TeamParts } from "./team-parts.js";
import { TeamWindow } from "./team-window.js";

/** Some bytes on each image of a team, which the others reach during epochs. The parts may differ in size. */
export class CoWindow extends TeamWindow {
  /** What was provided; the same on every image. */
  readonly model: WindowModel;
  private readonly parts: TeamParts;

  private constructor(group: Group, name: string | undefined, plan: WindowPlan) {
    super(group, MAKING, { name }, false);
    this.model = plan.model;
    this.parts = new TeamParts(this.epochs, plan);
  }

  /** @internal */
  static create(group: Group, call: string, backing: Backing, options: WindowOptions | undefined): CoWindow {
    const request = checkWindowOptions(options);
    return survey(group, call, backing, request, (plan) => new CoWindow(group, request.name, plan));
  }

  /** This image's part, for loads and stores; in the separate model, its private copy. */
  get local(): Uint8Array {
    this.begin("local of");
    return this.parts.plan.exposure.view();
  }

  /** @internal */
  override display(): string {
    const { exposure } = this.parts.plan;
    return `${this.describe()}: ${this.model}, ${this.block.live ? `${exposure.size} bytes here` : "freed"}`;
  }

  query(image: number): WindowPart {
    this.begin("query of", arguments[1]);
    return this.parts.of(image).query();
  }

  /** Whether this image can load and store the very bytes that transfers to `image` reach. */
  coherentWith(image: number): boolean {
    this.begin("coherentWith of", arguments[1]);
    return this.parts.of(image).coherent;
  }

  /** Elements of an image's part, from `displacement` times its `dispUnit` on. Only using them needs an epoch. */
  on<T extends Type>(image: number, type: T, displacement: number, shape: Shape): Section<T>;
  on<E extends ItemType>(image: number, type: E, displacement: number, shape: Shape): SectionOf<E>;
  on(image: number, type: ItemType, displacement: number, shape: Shape): unknown {
    this.begin("on of", arguments[4]);
    const { target, measures } = this.parts.of(image);
    return layOut(target, measures, type, displacement, shape);
  }
}
