import type { Endpoint } from "../../shm/endpoint.js";
import type { Wire } from "../../shm/remote-segment.js";
import { DirectSocket } from "../links/node-direct-socket.js";
import { Poller } from "../links/poller.js";
import type { Ends } from "../protocol/decode.js";
import { ProtocolError, type FrameBuffer } from "../protocol/records.js";
import { Opcode } from "../protocol/websocket-frame.js";
import { WireClient } from "./client.js";
import type { Outbox } from "./outbox.js";
import { splitReplies } from "./replies.js";
import type { Sender } from "./ring.js";
import { Peer, socketMemory, type WireShare } from "./wire-share.js";

/** An image's end of the wire in Node. If it has a core to spin on, it borrows idle sockets and uses them itself. */
export function connectInNode(endpoint: Endpoint, share: WireShare): Wire {
  const client = new WireClient(endpoint, share);
  if (endpoint.waiter.spin > 0) {
    client.outbox.sendDirectly = new DirectSender(client.outbox, share).push;
    client.outbox.doorbell.spinning = true;
  }
  return client;
}

/** A direct socket, as an image sees it. One is lent only while no reply is owed, so all that come are the image's. */
interface SocketLease {
  readonly socket: DirectSocket;
  readonly poller: Poller;
  readonly ends: Ends;
  held: boolean;
}

/** Saves a round trip its hand-offs between threads. It never sleeps while it holds a socket. */
class DirectSender implements Sender {
  private readonly leases = new Map<number, SocketLease>();
  private readonly held: SocketLease[] = [];

  constructor(
    private readonly outbox: Outbox,
    private readonly share: WireShare,
  ) {}

  readonly push = (poll: boolean): void => {
    const { ring, doorbell } = this.outbox;
    ring.drain(this, true);
    for (let lease; (lease = this.held.shift()); lease.held = false) {
      if (poll && ring.empty && !lease.socket.hasUnsent) this.collect(lease);
      if (!lease.socket.release(doorbell.get(lease.ends.peer, Peer.Owed) === 0)) doorbell.ring();
    }
  };

  ready(peer: number): boolean {
    const lease = this.leases.get(peer) ?? this.find(peer);
    if (lease === null) return false;
    if (!lease.held && (lease.held = lease.socket.borrow())) this.held.push(lease);
    return lease.held && !lease.socket.hasUnsent;
  }

  send(peer: number, buffer: FrameBuffer, start: number, end: number): void {
    this.leases.get(peer)!.socket.send(buffer, start, end);
  }

  private find(peer: number): SocketLease | null {
    const index = this.outbox.doorbell.get(peer, Peer.Socket) - 1;
    if (index < 0) return null;
    const { placement, share } = this.outbox.endpoint.process;
    const socket = new DirectSocket(socketMemory(this.share, index)!);
    const poller = new Poller(socket, () => !socket.wanted);
    const lease = { socket, poller, ends: { placement, here: share.process, peer }, held: false };
    this.leases.set(peer, lease);
    return lease;
  }

  /** Takes replies for as long as they come quickly. Any other frame is left for the progress thread. */
  private collect({ socket, poller, ends }: SocketLease): void {
    const { replies, doorbell, endpoint } = this.outbox;
    const { frame, buffer } = socket;
    // Earlier replies that are still in the inbox must be taken first.
    if (replies.due(ends.peer) !== doorbell.get(ends.peer, Peer.Owed)) return;
    const take = (at: number): void => replies.accept(ends.peer, buffer, at);
    try {
      while (replies.due(ends.peer) > 0 && poller.poll(endpoint.waiter.spin)) {
        for (; socket.peek(); socket.consume()) {
          if (frame.opcode !== Opcode.Binary || !frame.final || frame.mask !== 0) return;
          if (frame.end > frame.start) splitReplies(doorbell, buffer.view, frame.start, frame.end, ends, take);
        }
      }
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
    }
  }
}
