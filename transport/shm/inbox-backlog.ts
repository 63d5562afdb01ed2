import { forEachFragment } from "./fragments.js";
import { MAX_FRAGMENT } from "./inbox.js";
import type { LocalProcess } from "./local-process.js";
import { Status } from "./control.js";

interface Parcel {
  from: number;
  tag: number;
  total: number;
  fragment: Uint8Array;
  next: Parcel | null;
}

/**
 * Delivers messages for the progress thread, which must not block: what does not fit an inbox waits here.
 * Senders bound that, since channels run on credit, replies are asked for, and collectives move in step.
 */
export class InboxBacklog {
  private readonly last = new Map<number, Parcel>();

  constructor(private readonly process: LocalProcess) {}

  /** Whether nothing is waiting for room. */
  get idle(): boolean {
    return this.last.size === 0;
  }

  /** Delivers a whole message, of any size. */
  send(image: number, from: number, tag: number, bytes: Uint8Array): void {
    forEachFragment(bytes.length, MAX_FRAGMENT, (start, end) =>
      this.deliver(image, from, tag, bytes.length, bytes.subarray(start, end)),
    );
  }

  /** Delivers at most MAX_FRAGMENT bytes of a message of `total`. The caller may reuse `fragment` afterwards. */
  deliver(image: number, from: number, tag: number, total: number, fragment: Uint8Array): void {
    const { control } = this.process;
    if (control.statusOf(image) !== Status.Running) return;
    const last = this.last.get(image);
    if (last === undefined && this.process.inbox(image).push(from, tag, total, fragment)) return control.wake(image);
    const parcel = { from, tag, total, fragment: new Uint8Array(fragment), next: null };
    this.last.set(image, parcel);
    if (last === undefined) void this.retry(image, parcel);
    else last.next = parcel;
  }

  /** Drops what waits for an image that has ended. */
  abandon(image: number): void {
    this.last.delete(image);
  }

  private async retry(image: number, parcel: Parcel | null): Promise<void> {
    const { control } = this.process;
    const inbox = this.process.inbox(image);
    control.setBacklog(image, true);
    while (parcel !== null && this.last.has(image)) {
      const delivered = inbox.push(parcel.from, parcel.tag, parcel.total, parcel.fragment);
      control.wake(image);
      if (delivered) parcel = parcel.next;
      else await inbox.room();
    }
    this.last.delete(image);
    control.setBacklog(image, false);
    control.wake(image);
  }
}
