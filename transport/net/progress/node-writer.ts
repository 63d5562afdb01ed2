import { DirectSocket } from "../links/node-direct-socket.js";
import { Peer, type Doorbell } from "../origin/wire-share.js";
import type { Ends } from "../protocol/decode.js";
import type { FrameBuffer } from "../protocol/records.js";
import type { ReplyPort } from "../target/server.js";

/** One image's hold on a direct socket, for writing requests and replies. After `ready` it must `release`. */
export class SocketWriter implements ReplyPort {
  readonly socket: DirectSocket;
  /** Looks at the socket that found nothing, and in a row that found a frame and could not go on with it. */
  empty = 0;
  stalls = 0;
  inPlace = false;
  private held = false;

  /** A `patient` one has a core, on which to wait a moment for another image's write. */
  constructor(
    memory: Uint8Array,
    readonly ends: Ends,
    private readonly doorbell: Doorbell,
    private readonly patient: boolean,
  ) {
    this.socket = new DirectSocket(memory);
  }

  ready(): boolean {
    const { socket } = this;
    if (!(this.held ||= socket.writer.take(this.patient)) || !socket.shared) return false;
    if (socket.hasUnsent) socket.flush();
    return !socket.hasUnsent;
  }

  /** Goes on with what the socket did not take, and returns whether any left. */
  flush(): boolean {
    const moved = (this.held = this.socket.writer.take()) && this.socket.shared && this.socket.flush();
    this.release();
    return moved;
  }

  send(buffer: FrameBuffer, start: number, end: number, data?: Uint8Array): void {
    this.doorbell.add(this.ends.peer, Peer.Sent, 1);
    if (data === undefined) this.socket.send(buffer, start, end);
    else this.socket.sendWith(buffer, start, end, data);
  }

  release(): void {
    if (!this.held) return;
    this.held = false;
    if (!this.socket.writer.release()) this.doorbell.ring();
    else if (this.socket.hasUnsent) this.doorbell.nudge();
  }
}
