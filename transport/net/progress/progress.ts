import type { InboxBacklog } from "../../shm/inbox-backlog.js";
import type { LocalProcess } from "../../shm/local-process.js";
import { REPLY_TAG } from "../../shm/mailbox.js";
import { Batch } from "../origin/batch.js";
import { checkReplies, type Ends } from "../protocol/decode.js";
import { Lanes } from "./lanes.js";
import type { Link, Purpose } from "../links/link.js";
import type { Network, ProgressControl, Traffic } from "./network.js";
import { PendingLink } from "../links/pending-link.js";
import { padded, ProtocolError, Reply, WINDOW, type FrameBuffer } from "../protocol/records.js";
import { Relay } from "./relay.js";
import { Ring } from "../origin/ring.js";
import { Server } from "../target/server.js";
import { Doorbell, Peer, type WireShare } from "../origin/wire-share.js";

/** Bytes that may wait in a link before the rings do. */
const HIGH_WATER = 2 ** 20;
/** Polling one socket keeps the thread from the others, so it is done only when they have been quiet this long. */
const ALONE_MS = 5;

/**
 * The progress thread's part of the wire. It has up to two links with each other process: on the one that it
 * dialed it sends requests and gets replies, and on the other it serves.
 */
export class Progress implements ProgressControl {
  private readonly here: number;
  private readonly doorbell: Doorbell;
  private readonly rings: Ring[];
  private readonly batch: Batch;
  private readonly server: Server;
  private readonly lanes: Lanes;
  private readonly relay: Relay;
  private readonly outbound = new Map<number, Link>();
  private readonly inbound = new Map<number, Link>();
  private readonly gone = new Set<number>();
  private closed = false;
  private draining = false;
  private firstRing = 0;
  private lastServed = -1;
  private aloneSince = 0;

  constructor(
    private readonly process: LocalProcess,
    private readonly backlog: InboxBacklog,
    share: WireShare,
    private readonly network: Network,
  ) {
    this.here = process.share.process;
    this.doorbell = new Doorbell(share);
    this.rings = share.rings.map((buffer) => new Ring(buffer));
    this.batch = new Batch(process, this.doorbell);
    this.server = new Server(process, backlog);
    this.lanes = new Lanes(share, this.doorbell, this.drain);
    this.relay = new Relay(this.here, network, (link, peer) => this.serve(link, peer), this.lose);
    void this.run();
  }

  accept(link: Link, purpose: Purpose): boolean {
    if (purpose.kind !== "wire" && purpose.kind !== "relay") return false;
    const peer = purpose.from as number;
    const known = Number.isInteger(peer) && peer !== this.here && peer in this.network.addresses;
    if (purpose.to !== this.here) link.close(`this is process ${this.here}`);
    else if (!known) link.close("no such process");
    else if (purpose.kind === "relay") this.relay.accept(link, peer);
    else this.serve(link, peer);
    return true;
  }

  drop(process: number): void {
    this.gone.add(process);
    for (const links of [this.outbound, this.inbound]) links.get(process)?.destroy();
    this.relay.drop(process);
    this.doorbell.ring();
  }

  traffic(): Traffic {
    const idle = this.rings.every((ring) => ring.empty);
    const count = (field: Peer): number[] => this.network.addresses.map((_, peer) => this.doorbell.get(peer, field));
    return { sent: count(Peer.Sent), received: count(Peer.Received), idle };
  }

  close(): void {
    this.closed = true;
    for (const links of [this.outbound, this.inbound])
      for (const link of links.values()) link.close("its job has ended");
    this.relay.close();
    this.lanes.rest();
    this.doorbell.ring();
  }

  private async run(): Promise<void> {
    while (!this.closed) {
      const accused = this.doorbell.takeComplaint();
      if (accused >= 0) this.lose(accused, "a bad frame: a reply that does not match its request");
      this.lanes.tend();
      this.drain();
      await this.doorbell.listen();
    }
  }

  /** Moves requests from the rings to the links, as far as those have room. */
  private readonly drain = (): void => {
    if (this.draining || this.closed) return;
    this.draining = true;
    const {
      rings,
      batch,
      process: { control },
    } = this;
    for (let turn = 0, first = this.firstRing; turn < rings.length; turn++) {
      const index = (first + turn) % rings.length;
      const ring = rings[index];
      // An image that holds the lock empties its ring, or rings the bell.
      if (ring.empty || !ring.lock()) continue;
      for (const { tail } = ring; batch.scan(ring, tail) && batch.peers.every(this.hasRoom);) {
        batch.send(ring, control.first + index, this.dispatch);
        control.wake(control.first + index);
        this.firstRing = index + 1;
      }
      ring.unlock();
    }
    this.draining = false;
  };

  private readonly hasRoom = (peer: number): boolean =>
    this.gone.has(peer) || (this.outbound.get(peer)?.buffered ?? 0) < HIGH_WATER;

  private readonly dispatch = (peer: number, buffer: FrameBuffer, start: number, end: number): void => {
    if (!this.gone.has(peer)) (this.outbound.get(peer) ?? this.connect(peer)).sendFrom(buffer, start, end);
  };

  private connect(peer: number): Link {
    const { addresses, dial } = this.network;
    const address = addresses[peer];
    if (typeof address !== "string" || typeof addresses[this.here] !== "string") {
      return this.ask(this.relay.open(peer), peer);
    }
    const pending = new PendingLink();
    this.outbound.set(peer, pending);
    dial(address, { kind: "wire", from: this.here, to: peer }).then(
      (link) => {
        if (pending.closed) return link.destroy();
        const idle = (): boolean => this.doorbell.get(peer, Peer.Owed) === 0;
        pending.handOver(
          this.ask(
            this.lanes.adopt(link, peer, Peer.Outbound, idle, () => false),
            peer,
          ),
        );
        this.drain();
      },
      (error: Error) => this.lose(peer, error.message),
    );
    return pending;
  }

  private ask(link: Link, peer: number): Link {
    this.outbound.set(peer, link);
    link.onDrain = this.drain;
    this.read(link, peer, ({ view, bytes }, start, end, ends) => {
      const count = checkReplies(view, start, end, ends);
      if (count > this.doorbell.get(peer, Peer.Owed)) throw new ProtocolError("a reply to no request");
      this.doorbell.add(peer, Peer.Owed, -count);
      for (let at = start, length: number; at < end; at += padded(length)) {
        length = view.getInt32(at + Reply.Length, true);
        const from = view.getInt32(at + Reply.From, true);
        this.backlog.deliver(
          view.getInt32(at + Reply.To, true),
          from,
          REPLY_TAG,
          length,
          bytes.subarray(at, at + length),
        );
      }
    });
    return link;
  }

  private serve(offered: Link, peer: number): void {
    if (this.closed || this.gone.has(peer)) return offered.close(`process ${peer} has been given up`);
    if (this.inbound.has(peer)) return offered.close(`process ${peer} is connected already`);
    const link = this.lanes.adopt(offered, peer, Peer.Inbound, () => false, this.mayPoll);
    this.inbound.set(peer, link);
    // Images keep to their windows, so there is no need to stop reading, which could deadlock.
    const mostUnread = 2 * WINDOW * this.process.placement.imagesOf(peer).length;
    const answer = (buffer: FrameBuffer, start: number, end: number): void => {
      link.sendFrom(buffer, start, end);
      this.doorbell.add(peer, Peer.Sent, 1);
    };
    this.read(link, peer, (buffer, start, end, ends) => {
      if (link.buffered > mostUnread) throw new ProtocolError("requests beyond the window");
      this.server.serve(buffer, start, end, ends, answer);
      if (peer !== this.lastServed) this.aloneSince = performance.now() + ALONE_MS;
      this.lastServed = peer;
    });
  }

  /** Whether a core is free: an image that has one sleeps, and nothing has just woken it. */
  private readonly mayPoll = (): boolean => {
    const {
      doorbell,
      process: { control },
    } = this;
    if (!doorbell.spinning || this.server.roused || doorbell.rung || performance.now() < this.aloneSince) return false;
    for (let k = 0; k < control.count; k++) if (!control.isAsleep(control.first + k)) return false;
    return true;
  };

  private read(
    link: Link,
    peer: number,
    take: (buffer: FrameBuffer, start: number, end: number, ends: Ends) => void,
  ): void {
    const ends = { placement: this.process.placement, here: this.here, peer };
    link.startFrames(
      (buffer, start, end) => {
        try {
          take(buffer, start, end, ends);
          this.doorbell.add(peer, Peer.Received, 1);
        } catch (error) {
          if (!(error instanceof ProtocolError)) throw error;
          link.close(`process ${this.here} refused a bad frame: ${error.message}`);
          this.lose(peer, `a bad frame: ${error.message}`);
        }
      },
      (reason) => this.lose(peer, reason),
    );
  }

  private readonly lose = (peer: number, reason: string): void => {
    if (this.closed || this.gone.has(peer)) return;
    this.drop(peer);
    this.network.onLost(peer, reason);
  };
}
