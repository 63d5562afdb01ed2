import type { Parcel } from "../serve/parcels.js";

/** What has been posted to an image's worker: the input of a call, or null to wake it. */
export class MessageQueue {
  /** Hears of each message as it comes. */
  onMessage: (() => void) | undefined;
  private readonly messages: Parcel[] = [];
  private waiting: ((message: Parcel | null) => void) | undefined;

  get empty(): boolean {
    return this.messages.length === 0;
  }

  add(message: Parcel | null): void {
    if (this.waiting !== undefined) this.waiting(message);
    // Null only wakes one that waits.
    else if (message !== null) this.messages.push(message);
    this.waiting = undefined;
    this.onMessage?.();
  }

  next(): Promise<Parcel | null> {
    return this.empty ? new Promise((resolve) => (this.waiting = resolve)) : Promise.resolve(this.messages.shift()!);
  }
}
