import type { Lendable, Link } from "../links/link.js";
import { LANE_BYTES, type Doorbell, type Peer, type WireShare } from "../origin/wire-share.js";

const TICK_MS = 1;
/** Ticks without a use, after which all lanes are taken back and the timer stops. */
const IDLE_TICKS = 20;
/** Ticks between looks at a lent lane, which nobody may be reading, for its end. */
const LOOK_TICKS = 64;

/**
 * The progress thread's sockets that images may borrow. While they do, it lingers: it looks at the rings every
 * millisecond, so that a put need not wake it, and can wait for the flush that mostly follows.
 */
export class Lanes {
  private readonly links: Lendable[] = [];
  private timer: ReturnType<typeof setInterval> | null = null;
  private recalling = false;
  private uses = 0;
  private idle = 0;
  private ticks = 0;

  constructor(
    private readonly share: WireShare,
    private readonly doorbell: Doorbell,
    private readonly drain: () => void,
  ) {}

  /** The link that takes over from `link`: a lane if it can be one, or else itself. */
  adopt(
    link: Link,
    peer: number,
    role: Peer.Outbound | Peer.Inbound,
    idle: () => boolean,
    mayPoll: () => boolean,
  ): Link {
    const index = this.links.length;
    if ((index + 1) * LANE_BYTES > this.share.lanes.byteLength) return link;
    const mayLend = (): boolean => !this.recalling && this.doorbell.spinning && idle() && this.linger();
    const lane = link.intoLane?.({ share: this.share, index, mayLend, mayPoll });
    if (!lane) return link;
    this.links.push(lane);
    this.doorbell.add(peer, role, index + 1);
    return lane;
  }

  /** Takes up the lanes that images have given back. */
  tend(look = false): void {
    for (const link of this.links) link.tend(look);
  }

  /** Stops lingering. */
  rest(): void {
    if (this.timer !== null) clearInterval(this.timer);
    this.timer = null;
    this.doorbell.lingering = false;
  }

  private linger(): true {
    if (this.timer !== null) return true;
    this.idle = 0;
    this.timer = setInterval(() => this.tick(), TICK_MS);
    this.doorbell.lingering = true;
    return true;
  }

  private tick(): void {
    this.idle = this.uses === this.doorbell.uses ? this.idle + 1 : 0;
    this.uses = this.doorbell.uses;
    this.recalling = this.idle >= IDLE_TICKS;
    if (this.recalling) this.rest();
    if (this.recalling || ++this.ticks % LOOK_TICKS === 0) this.tend(true);
    this.recalling = false;
    this.drain();
  }
}
