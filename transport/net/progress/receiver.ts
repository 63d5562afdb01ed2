import { Matching } from "../../../assembly/port.js";
import type { LocalProcess } from "../../shm/local-process.js";
import { Doorbell, Peer, type WireShare } from "../origin/wire-share.js";
import { checkReplies, type Ends } from "../protocol/decode.js";
import { ProtocolError, recordSize, REPLY, Reply, type FrameBuffer } from "../protocol/records.js";
import { Server, type Deliver, type ReplyPort } from "../target/server.js";

/** Acts on frames, for whichever thread has read them. */
export class Receiver {
  readonly server: Server;
  /** How many it has taken. */
  frames = 0;
  private readonly doorbell: Doorbell;

  /** Replies travel to their images as messages, unless `takeReply` takes them. */
  constructor(
    process: LocalProcess,
    share: WireShare,
    private readonly deliver: Deliver,
    private readonly takeReply?: (peer: number, buffer: FrameBuffer, at: number) => boolean,
  ) {
    this.server = new Server(process, share.deferred, deliver);
    this.doorbell = new Doorbell(share);
  }

  /** As `Server.serve`, for a frame of requests or of replies. */
  take(frame: FrameBuffer, start: number, end: number, ends: Ends, port: ReplyPort): number {
    const replies = frame.bytes[start] >= REPLY;
    const rest = replies ? this.hand(frame, start, end, ends) : this.server.serve(frame, start, end, ends, port);
    if (rest < end) return rest;
    this.doorbell.add(ends.peer, Peer.Received, 1);
    this.frames++;
    return end;
  }

  private hand(frame: FrameBuffer, start: number, end: number, ends: Ends): number {
    const { view } = frame;
    const { peer } = ends;
    if (checkReplies(view, start, end, ends) > this.doorbell.get(peer, Peer.Owed)) {
      throw new ProtocolError("a reply to no request");
    }
    let at = start;
    for (; at < end && (this.takeReply?.(peer, frame, at) || this.post(frame, at)); at += recordSize(view, at)) {
      this.doorbell.add(peer, Peer.Owed, -1);
    }
    return at;
  }

  private post({ view, bytes }: FrameBuffer, at: number): boolean {
    const reply = bytes.subarray(at, at + view.getInt32(at + Reply.Length, true));
    const [from, to] = [view.getInt32(at + Reply.From, true), view.getInt32(at + Reply.To, true)];
    return this.deliver(to, { context: Matching.Replies, from, tag: 0, epoch: 0, total: reply.length }, reply);
  }
}
