import { copyBytes } from "../../copy/bytes.js";
import { Stat } from "../../shm/control.js";
import type { LocalProcess } from "../../shm/local-process.js";
import { Ask, CHUNK, HEADROOM, isAnswered, MAX_FRAME, padded, FrameBuffer } from "../protocol/records.js";
import type { Ring } from "./ring.js";
import { Peer, type Doorbell } from "./wire-share.js";

/** Takes a frame for `process`, which is valid only during the call and has headroom. */
export type Dispatch = (process: number, buffer: FrameBuffer, start: number, end: number, replies: number) => void;

/** The oldest records of a ring, as one frame for each process that they go to. Use it under the ring's lock. */
export class Batch {
  /** The processes that the batch goes to. */
  readonly peers: number[] = [];
  /** By process: the replies that the batch asks for, or -1. */
  private readonly replies: Int32Array;
  private start = 0;
  private end = 0;
  private gathered: FrameBuffer | null = null;

  constructor(
    private readonly process: LocalProcess,
    private readonly doorbell: Doorbell,
  ) {
    this.replies = new Int32Array(process.placement.processes).fill(-1);
  }

  /** Chooses records that lie before `tail`. Returns false if there are none. */
  scan(ring: Ring, tail: number): boolean {
    const { peers, replies } = this;
    const { placement } = this.process;
    const { view } = ring.buffer;
    while (peers.length > 0) replies[peers.pop()!] = -1;
    const start = (this.start = ring.oldest(tail));
    let at = start;
    while (at !== tail && !ring.wrapsAt(at)) {
      const size = padded(view.getInt32(at + Ask.Length, true));
      // Short frames let the target unpack one while the next is on its way. A flush may still ride along.
      if (at + size - start > (size > Ask.Body && at > start ? CHUNK : MAX_FRAME)) break;
      const peer = placement.processOf(view.getInt32(at + Ask.To, true));
      if (replies[peer] < 0) {
        replies[peer] = 0;
        peers.push(peer);
      }
      if (isAnswered(view.getUint8(at))) replies[peer]++;
      at += size;
    }
    this.end = at;
    return at !== start;
  }

  /** Hands over the frames, counts them, and frees their records. */
  send(ring: Ring, image: number, dispatch: Dispatch): void {
    const { doorbell, peers } = this;
    this.process.control.addStat(image, Stat.Messages, peers.length);
    for (const peer of peers) {
      const replies = this.replies[peer];
      doorbell.add(peer, Peer.Sent, 1);
      if (replies > 0) doorbell.add(peer, Peer.Owed, replies);
      if (peers.length === 1) dispatch(peer, ring.buffer, this.start, this.end, replies);
      else this.gather(ring.buffer, peer, dispatch);
    }
    ring.take(this.end);
  }

  private gather({ view, bytes }: FrameBuffer, peer: number, dispatch: Dispatch): void {
    const { starts } = this.process.placement;
    const frame = (this.gathered ??= new FrameBuffer(new Uint8Array(HEADROOM + MAX_FRAME)));
    let used = HEADROOM;
    for (let at = this.start, size: number; at < this.end; at += size) {
      size = padded(view.getInt32(at + Ask.Length, true));
      const to = view.getInt32(at + Ask.To, true);
      if (to < starts[peer] || to >= starts[peer + 1]) continue;
      copyBytes(frame.bytes, used, bytes, at, size);
      used += size;
    }
    dispatch(peer, frame, HEADROOM, used, this.replies[peer]);
  }
}
