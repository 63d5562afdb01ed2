import { FAREWELL_MS, type Link } from "../links/link.js";
import { DirectLink, type ReadOwnership } from "../links/node-direct-link.js";
import { Hint, Peer, socketMemory } from "../origin/wire-share.js";
import { Progress } from "./progress.js";

const TICK_MS = 1;
/** A request that is answered this soon after the sockets were taken back had kept its sender waiting. */
const WAITING_MS = 0.25;
const LONGEST_PAUSE_MS = 64;

/**
 * Progress in Node, where plain sockets become direct ones. When frames come while an image waits, it lends the images
 * the reading of them all. A timer then drains the rings, and takes the sockets back once no image has looked at them.
 */
export class NodeProgress extends Progress implements ReadOwnership {
  private readonly direct: DirectLink[] = [];
  /** The links that images have been given, whose memory is never used again. */
  private readonly given = new Set<Link>();
  private timer: ReturnType<typeof setInterval> | undefined;
  private frames = 0;
  private answers = 0;
  private abandonedAt = -Infinity;
  /** Loans that were of no use, or kept requests waiting, are followed by ever longer pauses. */
  private pause = 0;
  private pausedUntil = 0;

  get lent(): boolean {
    return this.timer !== undefined;
  }

  recall(): boolean {
    if (!this.lent) return true;
    const returned = this.doorbell.reader.claim();
    // The caller may be in the middle of a frame, so `drain` does the rest.
    if (returned) this.doorbell.ring();
    return returned;
  }

  afterInput(): void {
    const { doorbell, receiver } = this;
    if (receiver.frames === this.frames || doorbell.hint(Hint.Spinning) === 0) return;
    this.frames = receiver.frames;
    const now = performance.now();
    if (receiver.server.answers !== this.answers && now - this.abandonedAt < WAITING_MS) this.backOff();
    this.answers = receiver.server.answers;
    this.abandonedAt = -Infinity;
    if (now >= this.pausedUntil && this.direct.every((link) => link.lendable)) this.lend();
  }

  override async drop(process: number): Promise<void> {
    void super.drop(process);
    // An image may be applying a frame from it.
    for (let waited = 0; !this.recall() && waited < FAREWELL_MS; waited++) {
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
  }

  override close(): void {
    super.close();
    for (const link of this.direct) link.destroy();
    clearInterval(this.timer);
  }

  protected override adopt(link: Link): Link {
    const unused = this.direct.findIndex((old) => old.gone && !this.given.has(old));
    const index = unused < 0 ? this.direct.length : unused;
    const memory = socketMemory(this.share, index);
    const direct = memory && DirectLink.takeOver(link, memory, this);
    if (!direct) return link;
    this.direct[index] = direct;
    if (this.lent) this.recall();
    else direct.listen(true);
    return direct;
  }

  protected override established(link: Link, peer: number): void {
    if (!(link instanceof DirectLink)) return this.doorbell.raise(Hint.Indirect);
    link.share();
    this.given.add(link);
    this.doorbell.add(peer, Peer.Socket, this.direct.indexOf(link) + 1);
    this.doorbell.setHint(Hint.Sockets, this.given.size);
  }

  protected override drain(): void {
    if (this.lent && !this.doorbell.reader.offered && this.doorbell.reader.claim()) this.takeBack();
    for (const link of this.direct) link.tend();
    super.drain();
  }

  private lend(): void {
    const { doorbell } = this;
    const { control, placement, processMemory } = this.process;
    const sleepers = placement.imagesOf(processMemory.process).some((image) => control.isAsleep(image));
    if (this.connections.closed || !(doorbell.lower(Hint.Wanted) || sleepers)) return;
    for (const link of this.direct) link.listen(false);
    this.timer = setInterval(() => this.tick(), TICK_MS);
    doorbell.raise(Hint.Ticking);
    doorbell.reader.offer();
    for (let k = 0; k < control.count; k++) control.wake(control.first + k);
  }

  private tick(): void {
    const { doorbell } = this;
    if (doorbell.lower(Hint.Polled) || doorbell.reader.inUse) this.pause = Math.max(0, this.pause - TICK_MS);
    else if (doorbell.reader.claim()) this.abandonedAt = performance.now();
    this.drain();
  }

  private takeBack(): void {
    const { doorbell } = this;
    clearInterval(this.timer);
    this.timer = undefined;
    for (const hint of [Hint.Ticking, Hint.Polled, Hint.Wanted]) doorbell.lower(hint);
    if (!doorbell.lower(Hint.Found)) this.backOff();
    for (const link of this.direct) link.listen(true);
  }

  private backOff(): void {
    this.pause = Math.min(2 * this.pause + TICK_MS, LONGEST_PAUSE_MS);
    this.pausedUntil = performance.now() + this.pause;
  }
}
