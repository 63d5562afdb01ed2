import { Status } from "./control.js";
import { forEachFragment } from "./fragments.js";
import { MAX_FRAGMENT } from "./inbox.js";
import type { LocalProcess } from "./local-process.js";
import { NOTICES, type Envelope } from "./message.js";

interface BackloggedMessage {
  readonly envelope: Envelope;
  readonly fragment: Uint8Array;
  next: BackloggedMessage | null;
}

/**
 * Delivers messages for the progress thread, which must not block: what does not fit an inbox waits here.
 * Senders bound that, since channels run on credit, replies are asked for, and collectives move in step.
 */
export class InboxBacklog {
  private readonly last = new Map<number, BackloggedMessage>();

  constructor(private readonly process: LocalProcess) {}

  /** Whether nothing is waiting for room. */
  get idle(): boolean {
    return this.last.size === 0;
  }

  /** Delivers a whole notice, of any size. */
  send(image: number, from: number, tag: number, bytes: Uint8Array): void {
    const envelope = { context: NOTICES, from, tag, epoch: 0, total: bytes.length };
    forEachFragment(bytes.length, MAX_FRAGMENT, (start, end) =>
      this.deliver(image, envelope, bytes.subarray(start, end)),
    );
  }

  /** Delivers at most MAX_FRAGMENT bytes of a message. The caller may reuse `fragment` afterwards. */
  deliver(image: number, envelope: Envelope, fragment: Uint8Array): void {
    if (this.process.control.statusOf(image) !== Status.Running) return;
    const last = this.last.get(image);
    if (last === undefined && this.process.inbox(image).push(envelope, fragment, 0, fragment.length)) return;
    const waiting = { envelope, fragment: new Uint8Array(fragment), next: null };
    this.last.set(image, waiting);
    if (last === undefined) void this.retry(image, waiting);
    else last.next = waiting;
  }

  /** Drops what waits for an image that has ended. */
  abandon(image: number): void {
    this.last.delete(image);
  }

  private async retry(image: number, waiting: BackloggedMessage | null): Promise<void> {
    const { control } = this.process;
    const inbox = this.process.inbox(image);
    control.setBacklog(image, true);
    while (waiting !== null && this.last.has(image)) {
      if (inbox.push(waiting.envelope, waiting.fragment, 0, waiting.fragment.length)) waiting = waiting.next;
      else await inbox.room();
    }
    this.last.delete(image);
    control.setBacklog(image, false);
    control.wake(image);
  }
}
