import type { Endpoint } from "../../shm/endpoint.js";
import type { Wire } from "../../shm/remote-segment.js";
import { Batch } from "./batch.js";
import { WireClient } from "./client.js";
import { checkReplies, type Ends } from "../protocol/decode.js";
import { DirectSocket, Poller } from "../links/node-direct-socket.js";
import type { Outbox, Shortcut } from "./outbox.js";
import { padded, Reply, type FrameBuffer } from "../protocol/records.js";
import { Opcode, prependHeader } from "../protocol/websocket-frame.js";
import { Peer, type WireShare } from "./wire-share.js";

/** An image's end of the wire in Node. If it has a core to spin on, it borrows idle sockets and uses them itself. */
export function connectInNode(endpoint: Endpoint, share: WireShare): Wire {
  const client = new WireClient(endpoint, share);
  if (endpoint.waiter.spin > 0) client.outbox.shortcut = new Borrower(client.outbox);
  return client;
}

/** A lane, as an image sees it. */
class SocketLease {
  held = false;
  /** Replies asked for since it was borrowed, that have not come. */
  owed = 0;
  readonly poller = new Poller();

  constructor(
    readonly lane: DirectSocket,
    readonly ends: Ends,
  ) {}

  readonly keen = (): boolean => !this.lane.wanted;
}

/** Saves a round trip its hand-offs between threads. It never sleeps while it holds a lane. */
class Borrower implements Shortcut {
  private readonly batch: Batch;
  private readonly loans: (SocketLease | undefined)[];
  private readonly held: SocketLease[] = [];
  private stalled = false;

  constructor(private readonly outbox: Outbox) {
    const { process } = outbox.endpoint;
    this.batch = new Batch(process, outbox.doorbell);
    this.loans = new Array(process.placement.processes).fill(undefined);
    outbox.doorbell.spinning = true;
  }

  send(listen: boolean): boolean {
    const {
      outbox: { ring, doorbell, endpoint },
      batch,
      held,
    } = this;
    if (!ring.lock()) return false;
    doorbell.use();
    this.stalled = false;
    const { tail } = ring;
    while (!this.stalled && batch.scan(ring, tail) && batch.peers.every(this.borrow)) {
      batch.send(ring, endpoint.image, this.write);
    }
    const { empty } = ring;
    if (empty) ring.rewind();
    ring.unlock();
    for (const loan of held) {
      if (listen && empty && !this.stalled) this.collect(loan);
      loan.held = false;
      if (!loan.lane.release(loan.owed === 0)) doorbell.ring();
    }
    while (held.length > 0) held.pop();
    return empty;
  }

  private readonly borrow = (peer: number): boolean => {
    const loan = (this.loans[peer] ??= this.find(peer));
    if (loan === undefined) return false;
    if (loan.held) return true;
    if (!loan.lane.borrow()) return false;
    loan.held = true;
    loan.owed = 0;
    this.held.push(loan);
    return true;
  };

  private find(peer: number): SocketLease | undefined {
    const {
      doorbell,
      share,
      endpoint: { process },
    } = this.outbox;
    const index = doorbell.get(peer, Peer.Outbound) - 1;
    const ends = { placement: process.placement, here: process.share.process, peer };
    return index < 0 ? undefined : new SocketLease(new DirectSocket(share, index), ends);
  }

  private readonly write = (peer: number, buffer: FrameBuffer, start: number, end: number, replies: number): void => {
    const loan = this.loans[peer]!;
    let at = prependHeader(buffer.view, start, end, Opcode.Binary, true);
    at += loan.lane.write(buffer.bytes, at, end);
    loan.owed += replies;
    if (at === end) return;
    loan.lane.setUnsent(buffer.bytes, at, end);
    this.stalled = true;
  };

  /** Takes replies for as long as they come quickly. Anything unusual is left to the progress thread. */
  private collect(loan: SocketLease): void {
    const { replies, doorbell, endpoint } = this.outbox;
    const {
      lane,
      ends: { peer },
    } = loan;
    const { frame, buffer } = lane;
    // Earlier replies that are still in the inbox must be taken first.
    if (replies.due(peer) !== loan.owed) return;
    while (loan.owed > 0 && loan.poller.poll(lane, endpoint.waiter.spin, loan.keen)) {
      while (lane.peek()) {
        const count = frame.opcode === Opcode.Binary && frame.mask === 0 ? this.countOwn(loan) : -1;
        if (count < 0 || count > loan.owed) return;
        lane.consume();
        if (count === 0) continue;
        loan.owed -= count;
        doorbell.add(peer, Peer.Owed, -count);
        doorbell.add(peer, Peer.Received, 1);
        for (let at = frame.start; at < frame.end;) at = replies.accept(peer, buffer, at);
      }
    }
  }

  /** How many replies the next frame has, if it is sound and all are for this image; or -1. */
  private countOwn({
    lane: {
      frame,
      buffer: { view },
    },
    ends,
  }: SocketLease): number {
    try {
      const count = checkReplies(view, frame.start, frame.end, ends);
      for (let at = frame.start; at < frame.end; at += padded(view.getInt32(at + Reply.Length, true))) {
        if (view.getInt32(at + Reply.To, true) !== this.outbox.endpoint.image) return -1;
      }
      return count;
    } catch {
      return -1;
    }
  }
}
