// Gives back the heaps of a process that has died. Its file lives on for as long as any survivor has it mapped.

import { FixedSlot } from "../memory/segment-table.js";
import type { LocalProcess } from "./local-process.js";
import { PAGE } from "./process-memory.js";

/** An access that began before the news of the loss has this long to end. A longer one looks again when it has. */
const GRACE_MS = 1000;
/** The progress thread must go on answering, so it gives back this much at a time. */
const PIECE_BYTES = 2 ** 27;

const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds).unref?.());

/**
 * A page that is given back reads as zeros in every process. So each survivor counts the losses that it has settled,
 * which all hear of in one order, and whichever is the last to settle a loss gives the pages back.
 */
export class LostMemory {
  private readonly lost: number[] = [];
  private givenBack = 0;

  constructor(private readonly process: LocalProcess) {}

  /** For the progress thread, as it marks the images of process `lost` as failed. */
  async add(lost: number): Promise<void> {
    const { control, placement, processMemory } = this.process;
    if (!processMemory.peers?.[lost] || this.lost.includes(lost)) return;
    this.lost.push(lost);
    await sleep(GRACE_MS);
    control.settleLoss();
    const survivors = processMemory.peers.flatMap((peer, other) => (peer && !this.lost.includes(other) ? [other] : []));
    const settled = Math.min(...survivors.map((other) => control.lossesSettled(placement.starts[other])));
    while (this.givenBack < Math.min(settled, this.lost.length)) {
      for (const image of placement.imagesOf(this.lost[this.givenBack++])) await this.giveBack(image);
    }
  }

  /** The rest of the image's slot stays: survivors may still read a collective step that it had finished. */
  private async giveBack(image: number): Promise<void> {
    const { calls, processMemory } = this.process;
    const { base } = this.process.slot(image);
    const { bytes } = this.process.memory(image);
    const isGuest = this.process.segments(image).fault(FixedSlot.Guest, 1) === 0;
    const end = base + Math.floor(processMemory.geometry.heapBytes / PAGE) * PAGE;
    for (let at = isGuest ? 0 : base; at < end; at += PIECE_BYTES) {
      calls!.remove(bytes.subarray(at, Math.min(at + PIECE_BYTES, end)));
      await sleep(0);
    }
  }
}
