import { Status } from "../../transport/shm/control.js";
import { sawSignals, self } from "../rma/image.js";
import type { Symmetric } from "../teams/symmetric.js";
import { waitForAll } from "../rma/wait.js";

/** One kind of notice between the images of a window: that a target has posted, or that an origin has completed. */
export class Notices {
  /** By index: the notices from that image that this one has consumed. */
  private readonly consumed = new Map<number, number>();

  /** Each image has a counter for every sender, from `offset` on in `block`. */
  constructor(
    private readonly block: Symmetric,
    private readonly offset: number,
    private readonly verb: string,
  ) {}

  static bytes(images: number): number {
    return 4 * images;
  }

  /** Takes effect after this image's earlier puts. */
  send(indices: readonly number[]): void {
    const { group } = this.block;
    self.endpoint.fence(indices.length === 1 ? group.images[indices[0]] : -1);
    for (const index of indices) {
      if (self.control.statusOf(group.images[index]) === Status.Failed) continue;
      this.block.target(index).segment.signal(this.offset + 4 * group.index);
    }
  }

  /** Whether `wait` would return, or throw, without waiting for a running image. */
  ready(indices: readonly number[]): boolean {
    const { images } = this.block.group;
    return indices.every((index) => !this.missing(index) || self.control.statusOf(images[index]) !== Status.Running);
  }

  /** Waits for a notice from each, and consumes none. */
  wait(indices: readonly number[]): void {
    const { group } = this.block;
    const peers = indices.map((index) => group.images[index]);
    waitForAll(group, peers, (peer) => this.missing(group.indexOf(peer)), ` to ${this.verb}`);
  }

  consume(indices: readonly number[]): void {
    for (const index of indices) {
      if (self.observer !== null && !this.missing(index)) sawSignals(this.block.segment, this.offset + 4 * index, 1);
      this.consumed.set(index, ((this.consumed.get(index) ?? 0) + 1) | 0);
    }
  }

  private missing(index: number): boolean {
    const received = Atomics.load(self.endpoint.memory.words, (this.block.segment.address + this.offset) / 4 + index);
    return ((received - (this.consumed.get(index) ?? 0)) | 0) <= 0;
  }
}
