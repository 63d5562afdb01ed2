// The accesses of one instruction or expression. A loop nest makes rows that keep one stride, planes of rows that are
// alike and evenly spaced, and a stack of such planes. So it takes a few numbers, however long it runs.

import type { Access } from "../../rma/observer.js";
import { runOf, type BoxRuns } from "./boxes.js";
import { ByteSet } from "./byte-set.js";
import type { AccessLog } from "./log.js";

/** Accesses count as scattered after this many stacks in succession that each have fewer elements than that. */
const [SMALL_STACKS, SMALL] = [64, 64];

const noRuns = (): BoxRuns => ({ offset: 0, bytes: 0, count: 0, stride: 0, rows: 0, rowStride: 0 });

export class AccessRun {
  /** The row under way. With a stride of 0, its count stops at 2. */
  protected start = 0;
  protected next = -1;
  protected stride = 0;
  protected count = 0;
  private bytes = 0;
  /** The rows before it in its plane. */
  protected readonly plane = noRuns();
  /** The planes before that: the first, how many there are, and how far apart. */
  protected readonly stacked = noRuns();
  protected planes = 0;
  protected planeStride = 0;
  private smallStacks = 0;
  /** Takes the place of all those while the accesses are scattered. */
  private scattered: ByteSet | undefined;
  private place = -1;
  /** Of `place`, or -1 until it is needed. */
  private site = -1;

  /** `siteOf` gives the site of a place. */
  constructor(
    private readonly log: AccessLog,
    private readonly access: Access,
    private readonly siteOf: (place: number) => number,
  ) {}

  add(address: number, bytes: number, place: number): void {
    if (address !== this.next || bytes !== this.bytes || place !== this.place) return this.turn(address, bytes, place);
    this.next += this.stride;
    if (this.stride === 0) this.count = 2;
    else this.count++;
    // A loop that spins on one element must be heard too.
    this.log.turned();
  }

  /** For a subclass whose callers follow the stride by themselves: takes in the `steps` that they have made. */
  protected advance(steps: number): void {
    this.count += steps;
    this.next += steps * this.stride;
  }

  close(): void {
    this.flush();
    this.count = 0;
    this.next = -1;
  }

  private turn(address: number, bytes: number, place: number): void {
    if (this.scattered !== undefined && place === this.place && bytes <= SMALL && !this.scattered.full) {
      this.scattered.add(address, bytes);
      return this.log.turned();
    }
    if (this.count === 1 && this.scattered === undefined && bytes === this.bytes && place === this.place) {
      this.stride = address - this.start;
      this.next = address + this.stride;
      this.count = 2;
      return;
    }
    const opens = this.count === 0;
    if (place !== this.place || this.scattered !== undefined) this.flush();
    else if (!opens) this.endRow();
    if (place !== this.place) this.site = -1;
    // The next row most likely has the stride of the last. An inner loop that stays on one element will do so again.
    this.count = this.count === 2 && this.stride === 0 ? 2 : 1;
    this.start = address;
    this.next = address + this.stride;
    this.bytes = bytes;
    this.place = place;
    if (this.smallStacks >= SMALL_STACKS) {
      this.flush();
      this.scattered = new ByteSet();
      this.next = -1;
    }
    this.log.turned(opens ? this : undefined);
  }

  private flush(): void {
    if (this.scattered !== undefined) this.scattered.forEach((offset, bytes) => this.emitBytes(offset, bytes));
    else if (this.count > 0) this.endRow();
    this.endPlane();
    this.endStack();
    this.scattered = undefined;
    this.smallStacks = 0;
  }

  private endRow(): void {
    const { plane, start, bytes, count, stride } = this;
    const alike = plane.rows > 0 && bytes === plane.bytes && count === plane.count && stride === plane.stride;
    if (alike && plane.rows === 1) plane.rowStride = start - plane.offset;
    if (alike && start === plane.offset + plane.rows * plane.rowStride) return void plane.rows++;
    this.endPlane();
    plane.offset = start;
    plane.bytes = bytes;
    plane.count = count;
    plane.stride = stride;
    plane.rows = 1;
  }

  /** Whether `plane` has rows like those of the planes before it. */
  protected get continuesStack(): boolean {
    const { plane, stacked } = this;
    if (this.planes === 0 || plane.bytes !== stacked.bytes || plane.count !== stacked.count) return false;
    return plane.stride === stacked.stride && plane.rowStride === stacked.rowStride;
  }

  private endPlane(): void {
    const { plane, stacked } = this;
    if (plane.rows === 0) return;
    if (plane.rows === 1) plane.rowStride = 0;
    const alike = plane.rows === stacked.rows && this.continuesStack;
    if (alike && this.planes === 1) this.planeStride = plane.offset - stacked.offset;
    if (alike && plane.offset === stacked.offset + this.planes * this.planeStride) this.planes++;
    else {
      this.endStack();
      stacked.offset = plane.offset;
      stacked.bytes = plane.bytes;
      stacked.count = plane.count;
      stacked.stride = plane.stride;
      stacked.rows = plane.rows;
      stacked.rowStride = plane.rowStride;
      this.planes = 1;
    }
    plane.rows = 0;
  }

  private endStack(): void {
    const { stacked, planes } = this;
    if (planes === 0) return;
    this.planes = 0;
    const isSmall = stacked.count * stacked.rows * planes < SMALL && stacked.bytes <= SMALL;
    this.smallStacks = isSmall ? this.smallStacks + 1 : 0;
    if (planes === 1) this.emit(stacked);
    else forEachLayer(stacked, planes, this.planeStride, (runs) => this.emit(runs));
  }

  private emitBytes(offset: number, bytes: number): void {
    this.emit({ offset, bytes, count: 1, stride: 0, rows: 1, rowStride: 0 });
  }

  private emit(runs: BoxRuns): void {
    if (this.site < 0) this.site = this.siteOf(this.place);
    this.log.addRuns(this.site, this.access, runs);
  }
}

/** Cuts a stack of planes into as few layers as it can. */
function forEachLayer(first: BoxRuns, planes: number, planeStride: number, visit: (runs: BoxRuns) => void): void {
  let { offset, bytes } = first;
  const axes = [
    { count: first.count, stride: first.stride },
    { count: first.rows, stride: first.rowStride },
    { count: planes, stride: planeStride },
  ].sort((a, b) => Math.abs(a.stride) - Math.abs(b.stride));
  for (const axis of axes) {
    if (Math.abs(axis.stride) > bytes) break;
    ({ offset, bytes } = runOf(offset, bytes, axis.count, axis.stride));
    axis.count = 1;
  }
  const [layers, down, along] = axes.sort((a, b) => a.count - b.count);
  for (let k = 0; k < layers.count; k++, offset += layers.stride)
    visit({ offset, bytes, count: along.count, stride: along.stride, rows: down.count, rowStride: down.stride });
}
