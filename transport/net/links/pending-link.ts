import { Link } from "./link.js";

/** Stands in for a link that is not there yet, and keeps what is sent on it. */
export class PendingLink extends Link {
  private queue: Uint8Array[] = [];
  private queued = 0;

  get buffered(): number {
    return this.queued;
  }

  handOver(link: Link): void {
    for (const bytes of this.queue) link.send(bytes);
    this.destroy();
  }

  protected write(bytes: Uint8Array): void {
    this.queue.push(bytes);
    this.queued += bytes.length;
  }

  protected shut(): void {
    this.queue = [];
    this.queued = 0;
  }
}
