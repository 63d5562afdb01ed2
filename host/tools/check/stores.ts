import { LocalBuffer } from "../../../transport/copy/local-buffer.js";
import { withTwin } from "../../../transport/shm/twinned-segment.js";
import { self } from "../../rma/image.js";
import { addRange } from "./ranges.js";

/** Blocks of this size are first compared whole, where the platform can do that at the speed of memcmp. */
const BLOCK_BYTES = 2 ** 14;

type Compare = (
  this: Uint8Array,
  other: Uint8Array,
  start: number,
  end: number,
  ownStart: number,
  ownEnd: number,
) => number;
const compare = globalThis.process?.versions?.node
  ? (globalThis.Buffer?.prototype.compare as Compare | undefined)
  : undefined;

/** Some of this image's heap that the program has a view of. Its plain stores show as differences from the twin. */
export class Watched {
  private readonly heap: Uint8Array;
  private readonly twin: Uint8Array;
  /** The two as words, where elements are whole words. */
  private readonly words: [Int32Array, Int32Array] | null;

  /** `start` is the offset in the segment of the bytes at `address`. */
  constructor(
    address: number,
    private readonly start: number,
    readonly bytes: number,
    private readonly size: number,
  ) {
    const { memory, process } = self;
    const addresses = [address, address + process.processMemory.geometry.twin];
    [this.heap, this.twin] = addresses.map((at) => new Uint8Array(memory.buffer, at, bytes));
    const [heap, twin] = size % 4 === 0 ? addresses.map((at) => new Int32Array(memory.buffer, at, bytes / 4)) : [];
    this.words = heap === undefined ? null : [heap, twin];
    this.locked(() => this.accept(0, bytes));
  }

  /** The elements that have changed since the last call. */
  takeStores(): number[] {
    const { heap, twin, bytes, size } = this;
    const ranges: number[] = [];
    const block = BLOCK_BYTES - (BLOCK_BYTES % size) || size;
    this.locked(() => {
      for (let low = 0; low < bytes; low += block) {
        const high = Math.min(bytes, low + block);
        if (compare?.call(heap, twin, low, high, low, high) === 0) continue;
        if (this.words === null) scan(heap, twin, low, high, size, 1, this.start, ranges);
        else scan(this.words[0], this.words[1], low / 4, high / 4, size / 4, 4, this.start, ranges);
        this.accept(low, high);
      }
    });
    return ranges;
  }

  private accept(low: number, high: number): void {
    const { heap, twin } = this;
    self.memory.kernels.move(1, twin.byteOffset + low, 1, heap.byteOffset + low, 1, high - low);
  }

  private locked(work: () => void): void {
    withTwin(self.process, self.image, work);
  }
}

/** Makes the twin agree with these elements of this image's heap. */
export function forgetStores(data: LocalBuffer): void {
  const { process, memory } = self;
  const { base, layout } = data;
  const offset = base - self.heap.base;
  if (data.memory !== memory || offset + layout.low < 0 || offset + layout.high > self.heap.bytes) return;
  const twin = LocalBuffer.inMemory(memory, base + process.processMemory.geometry.twin, layout);
  withTwin(process, self.image, () => self.mover.copy(twin, 0, data, 0, layout.length));
}

/** Compares units `low` up to `high`; an element has `width` of them, each of `unit` bytes. */
function scan<Units extends Uint8Array | Int32Array>(
  heap: Units,
  twin: Units,
  low: number,
  high: number,
  width: number,
  unit: number,
  start: number,
  ranges: number[],
): void {
  let from = -1;
  for (let at = low; at < high; at += width) {
    let changed = heap[at] !== twin[at];
    for (let k = 1; !changed && k < width; k++) changed = heap[at + k] !== twin[at + k];
    if (changed === from >= 0) continue;
    if (!changed) addRange(ranges, start + from * unit, start + at * unit);
    from = changed ? at : -1;
  }
  if (from >= 0) addRange(ranges, start + from * unit, start + high * unit);
}
