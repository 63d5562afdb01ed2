import { Signature } from "../collectives/signature.js";
import type { Segment } from "../rma/heap.js";
import { self } from "../rma/image.js";
import { segmentGuard, Target, UNGUARDED } from "../rma/target.js";
import { Symmetric } from "../teams/symmetric.js";
import type { Epochs } from "./epochs.js";
import { refuseRevoked } from "./exposure.js";
import { TargetPart, RevocableTarget } from "./part.js";
import type { WindowPlan } from "./survey.js";

export const MAKING = "the making of a window";

/** The parts of a window that has one on each image of a team, for any front end. */
export class TeamParts {
  /** Holds no data. It gives every part the same slot and generation, wherever that part lies. */
  private readonly names: Symmetric;
  private readonly parts = new Map<number, TargetPart>();

  /** Collective. From now on `epochs` frees the plan's exposure; if this throws, the window is freed without it. */
  constructor(
    private readonly epochs: Epochs,
    readonly plan: WindowPlan,
  ) {
    const { group, block } = epochs;
    const { exposure } = plan;
    const open = ({ slot, generation }: Segment): void =>
      self.heap.table.open(slot, generation, exposure.address, exposure.skew + exposure.size, false);
    try {
      this.names = Symmetric.allocate(group, new Signature(MAKING), 0, "window", block.name, open);
    } catch (error) {
      epochs.discard();
      throw error;
    }
    exposure.label(this.names.segment, block.name);
    exposure.onRevoke = () => {
      this.names.close();
      epochs.access.revoke(refuseRevoked);
    };
    if (exposure.mirror !== null) epochs.mirrors.add(exposure.mirror);
    epochs.owned.push(this.names, group.adopt(exposure));
  }

  /** The part of the team's image `index`, which is checked. */
  of(index: number): TargetPart {
    const { exposure, model, measures: all } = this.plan;
    exposure.checkLive();
    let part = this.parts.get(index);
    if (part === undefined) {
      this.epochs.group.member(index);
      const measures = all[all.length === 1 ? 0 : index];
      const target = this.targetOn(index, measures.skew + measures.size);
      part = new TargetPart(target, measures, model === "unified", target.image === self.image ? exposure.local : null);
      this.parts.set(index, part);
    }
    return part;
  }

  private targetOn(index: number, bytes: number): Target {
    const { segment, image, name } = this.names.target(index);
    const id = this.names.segment;
    const epoch = this.epochs.access.guard(index);
    if (!this.plan.exposure.borrowed) return new Target(segment, id.slot, bytes, epoch, index, name);
    const life = self.process.has(image) ? segmentGuard(self.process.segments(image), id, this.refuse) : UNGUARDED;
    return new RevocableTarget(new Target(segment, -1, bytes, life, index, name), bytes, epoch, index);
  }

  private readonly refuse = (): never => {
    this.epochs.block.checkLive();
    return refuseRevoked();
  };
}
