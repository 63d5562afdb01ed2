import { Status } from "../../transport/shm/control.js";
import type { Shape } from "../base/elements.js";
import type { ItemType } from "../datatypes/basic.js";
import { layOut, type Measures } from "../arrays/overlay.js";
import type { SectionOf } from "../arrays/types.js";
import { self } from "../rma/image.js";
import type { Target } from "../rma/target.js";

/** What `query` says of one image's part. */
export interface WindowPart {
  /** In bytes. */
  size: number;
  dispUnit: number;
  /** For direct loads and stores; null where the part is out of reach. */
  memory: Uint8Array | null;
}

/** One image's part of a window, as this image reaches it. */
export class Part<Kind extends Target = Target> {
  /** `own` is the program's memory, if the part is this image's. */
  constructor(
    readonly target: Kind,
    private readonly measures: Measures,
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

  section<E extends ItemType>(type: E, displacement: number, shape: Shape): SectionOf<E> {
    return layOut(this.target, this.measures, type, displacement, shape) as SectionOf<E>;
  }
}
