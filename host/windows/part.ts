import { Status } from "../../transport/shm/control.js";
import type { Shape } from "../base/elements.js";
import type { ItemType } from "../datatypes/basic.js";
import { layOut, type Measures } from "../datatypes/overlay.js";
import type { SectionOf } from "../datatypes/values.js";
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

  /** Whether this image's loads and stores can meet the very bytes that transfers do. */
  get coherent(): boolean {
    return this.unified && this.target.segment.memory !== null;
  }

  query(): WindowPart {
    const { size, dispUnit, skew } = this.measures;
    const {
      image,
      segment: { memory, address },
    } = this.target;
    if (this.own !== null || memory === null || !this.unified) return { size, dispUnit, memory: this.own };
    const failed = self.control.statusOf(image) === Status.Failed;
    return { size, dispUnit, memory: failed ? null : new Uint8Array(memory.buffer, address + skew, size) };
  }

  section<E extends ItemType>(type: E, displacement: number, shape: Shape): SectionOf<E> {
    return layOut(this.target, this.measures, type, displacement, shape) as SectionOf<E>;
  }
}
