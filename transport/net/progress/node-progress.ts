import { Stat } from "../../shm/control.js";
import type { Link } from "../links/link.js";
import { DirectLink } from "../links/node-direct-link.js";
import { Peer, socketMemory } from "../origin/wire-share.js";
import { Role } from "./connections.js";
import { Progress } from "./progress.js";

const TICK_MS = 1;
/** Ticks without a frame, after which all sockets are taken back and the timer stops. */
const IDLE_TICKS = 20;

/**
 * Progress in Node, where plain sockets become direct ones, and idle outbound ones are lent to the images. While any
 * is lent, a timer drains the rings, so that a put need not wake this thread and can wait for the quiet that follows.
 */
export class NodeProgress extends Progress {
  private readonly direct: DirectLink[] = [];
  private timer: ReturnType<typeof setInterval> | undefined;
  /** The frames that the images had sent at the last tick. */
  private frames = 0;
  private idleTicks = 0;

  override close(): void {
    super.close();
    this.setTimer(false);
  }

  protected override adopt(link: Link, role: Role, peer: number): Link {
    const memory = role <= Role.Inbound && socketMemory(this.share, this.direct.length);
    const outbound = role === Role.Outbound;
    const policy = { mayLend: () => outbound && this.mayLend(peer), mayPoll: () => !outbound && this.mayPoll() };
    const direct = memory && DirectLink.takeOver(link, memory, policy);
    if (!direct) return link;
    this.direct.push(direct);
    if (outbound) this.doorbell.add(peer, Peer.Socket, this.direct.length);
    return direct;
  }

  protected override drain(): void {
    super.drain();
    for (const link of this.direct) link.tend(false);
  }

  /** Starts the timer if the answer is yes. */
  private mayLend(peer: number): boolean {
    const lend = this.idleTicks < IDLE_TICKS && this.doorbell.spinning && this.doorbell.get(peer, Peer.Owed) === 0;
    if (lend && this.timer === undefined) this.setTimer(true);
    return lend;
  }

  /** Whether a core is free: each image has one and sleeps, and nothing else calls for this thread. */
  private mayPoll(): boolean {
    const { control } = this.process;
    if (!this.doorbell.spinning || this.doorbell.rung || !this.server.undisturbed) return false;
    for (let k = 0; k < control.count; k++) if (!control.isAsleep(control.first + k)) return false;
    return true;
  }

  private tick(): void {
    const { control } = this.process;
    let frames = 0;
    for (let k = 0; k < control.count; k++) frames += control.stat(control.first + k, Stat.Messages);
    this.idleTicks = frames === this.frames ? this.idleTicks + 1 : 0;
    this.frames = frames;
    if (this.idleTicks === IDLE_TICKS) {
      this.setTimer(false);
      for (const link of this.direct) link.tend(true);
      this.idleTicks = 0;
    }
    this.drain();
  }

  private setTimer(on: boolean): void {
    clearInterval(this.timer);
    this.timer = on ? setInterval(() => this.tick(), TICK_MS) : undefined;
    this.doorbell.polling = on;
  }
}
