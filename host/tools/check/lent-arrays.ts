// A script's own arrays, while started gets write to them. No transfer can meet them at other times, so the checker
// follows their loads and stores only then.

import type { TypedArray } from "../../../transport/memory/types.js";
import { isInImageMemory, self } from "../../rma/image.js";
import { capacityOf } from "./addresses.js";
import type { Recorder } from "./recorder.js";

/** What the API calls such an array. */
const NAME = "into";

/** The views of one buffer may overlap, so the whole buffer is one segment. */
interface LentBuffer {
  readonly segment: string;
  /** Apart from the watchers of its address, since a window may be one of those. */
  gets: number;
}

export class LentArrays {
  private readonly buffers = new Map<ArrayBufferLike, LentBuffer>();
  private serial = 0;

  constructor(private readonly recorder: Recorder) {}

  has(view: ArrayBufferView): boolean {
    return this.buffers.has(view.buffer);
  }

  lend(array: TypedArray): void {
    if (isInImageMemory(array)) return;
    const lent = this.buffers.get(array.buffer) ?? this.open(array);
    lent.gets++;
    const label = { name: NAME, start: array.byteOffset, size: array.BYTES_PER_ELEMENT, extents: [array.length] };
    this.recorder.note({ kind: "named", segment: lent.segment, label });
  }

  giveBack({ buffer }: TypedArray): void {
    const lent = this.buffers.get(buffer);
    if (lent === undefined || --lent.gets > 0) return;
    this.recorder.note({ kind: "freed", segment: lent.segment });
    this.recorder.log.regions.remove(lent.segment);
    this.recorder.addresses.unwatch(buffer);
    this.buffers.delete(buffer);
  }

  private open(array: TypedArray): LentBuffer {
    const lent = { segment: `${self.image} lent ${this.serial++}`, gets: 0 };
    const low = this.recorder.addresses.watch(array) - array.byteOffset;
    const region = { segment: lent.segment, name: NAME, low, high: low + capacityOf(array.buffer), origin: low };
    this.recorder.log.regions.add(lent.segment, region);
    this.buffers.set(array.buffer, lent);
    return lent;
  }
}
