import { Status } from "../../transport/shm/control.js";
import { type Measures } from "../datatypes/place.js";
import { self } from "../rma/image.js";
import { Target, type Guard } from "../rma/target.js";

/** What `query` says of one image's part. */
export interface WindowPart {
  /** In bytes. */
  size: number;
  dispUnit: number;
  /** For direct loads and stores; null where the part is out of reach. */
  memory: Uint8Array | null;
}

/** Needs an epoch, like any part's target, and also that the owner still has the memory. */
export class RevocableTarget extends Target {
  /** `data` is the part's segment, guarded by its owner's table where that is in reach. */
  constructor(
    private readonly data: Target,
    bytes: number,
    epoch: Guard,
    index: number,
  ) {
    super(data.segment, -1, bytes, epoch, index, data.name);
  }

  override get usable(): boolean {
    return super.usable && this.data.usable;
  }

  protected override refuse(): never {
    this.data.check();
    return super.refuse();
  }
}

/** One image's part of a window, as this image reaches it. */
export class TargetPart {
  /** `own` is the program's memory, if the part is this image's. */
  constructor(
    readonly target: Target,
    readonly measures: Measures,
    readonly unified: boolean,
    private readonly own: Uint8Array | null,
  ) {}

  /** Whether this image's loads and stores can meet the very bytes that transfers do. The transport has no say. */
  get coherent(): boolean {
    const { placement } = self.process;
    return this.unified && placement.processOf(this.target.image) === placement.processOf(self.image);
  }

  query(): WindowPart {
    const { size, dispUnit, skew } = this.measures;
    const { image, segment } = this.target;
    if (this.own !== null || !this.coherent || self.control.statusOf(image) === Status.Failed) {
      return { size, dispUnit, memory: this.own };
    }
    self.observer?.unseen?.("another image's memory from `query`");
    return { size, dispUnit, memory: new Uint8Array(self.process.memory(image).buffer, segment.address + skew, size) };
  }
}
