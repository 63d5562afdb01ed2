import { Status } from "../../transport/control.js";
import { SIZE } from "../../transport/types.js";
import { checkShape, checkType, product, type Type } from "../data/elements.js";
import { checkInteger, show } from "../image/arguments.js";
import { fail } from "../image/call.js";
import { self } from "../image/image.js";
import type { Target } from "../memory/target.js";
import { Section } from "../sections/section.js";
import { rowMajorStrides } from "../sections/subscripts.js";

/** How one image's part of a window lies in its region. */
export interface Measures {
  readonly size: number;
  readonly dispUnit: number;
  /** The bytes in the region before the part. */
  readonly skew: number;
}

/** What `query` says of one image's part. */
export interface WindowPart {
  /** In bytes. */
  size: number;
  dispUnit: number;
  /** For direct loads and stores; null where the part is out of reach. */
  memory: Uint8Array | null;
}

/** One image's part of a window, as this image reaches it. */
export class Part {
  /** `own` is the program's memory, if the part is this image's. */
  constructor(
    readonly target: Target, private readonly measures: Measures, private readonly unified: boolean,
    private readonly own: Uint8Array | null,
  ) {}

  /** Whether this image's loads and stores can meet the very bytes that transfers do. */
  get coherent(): boolean {
    return this.unified && this.target.place.space !== null;
  }

  query(): WindowPart {
    const { size, dispUnit, skew } = this.measures;
    const { image, place: { space, address } } = this.target;
    if (this.own !== null || space === null || !this.unified) return { size, dispUnit, memory: this.own };
    const failed = self.control.statusOf(image) === Status.Failed;
    return { size, dispUnit, memory: failed ? null : new Uint8Array(space.buffer, address + skew, size) };
  }

  section(type: unknown, displacement: unknown, shape: unknown): Section<Type> {
    const { size, dispUnit, skew } = this.measures;
    const code = checkType(type);
    const extents = checkShape(shape);
    const start = checkInteger(displacement, "the displacement") * dispUnit;
    const stop = start + product(extents) * SIZE[code];
    if (start < 0 || stop > size) {
      const what = `${type as string} ${show(extents)} at displacement ${displacement as number}`;
      fail("OUT_OF_BOUNDS", `${what} takes bytes ${start}..${stop}, and ${this.target.describe()} has ${size}`);
    }
    return new Section(this.target, code, skew + start, extents, rowMajorStrides(extents, SIZE[code]));
  }
}
