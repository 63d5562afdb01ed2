import type { InboxBacklog } from "../../shm/inbox-backlog.js";
import type { LocalProcess } from "../../shm/local-process.js";
import { REPLY_TAG } from "../../shm/mailbox.js";
import type { Link, OnClose, OnFrame, Purpose } from "../links/link.js";
import { splitReplies } from "../origin/replies.js";
import { Ring, type Sender } from "../origin/ring.js";
import { Doorbell, Peer, type WireShare } from "../origin/wire-share.js";
import type { Ends } from "../protocol/decode.js";
import { Reply } from "../protocol/records.js";
import { Server } from "../target/server.js";
import { Connections, Role } from "./connections.js";
import type { Network, ProgressControl, Traffic } from "./network.js";
import { Relay } from "./relay.js";

/** The progress thread's part of the wire. It sends the images' requests, hands them their replies, and serves. */
export class Progress implements ProgressControl {
  protected readonly doorbell: Doorbell;
  protected readonly server: Server;
  private readonly rings: Ring[];
  private readonly connections: Connections;
  private readonly relay: Relay;
  /** The ring whose turn is next, so that a full link serves all images. */
  private firstRing = 0;
  /** Gives the link to use in place of a new one. */
  protected adopt?(link: Link, role: Role, peer: number): Link;

  constructor(
    protected readonly process: LocalProcess,
    private readonly backlog: InboxBacklog,
    protected readonly share: WireShare,
    network: Network,
  ) {
    const here = process.share.process;
    this.doorbell = new Doorbell(share);
    this.server = new Server(process, backlog);
    this.rings = process.placement.imagesOf(here).map((image) => new Ring(process, image, share));
    this.connections = new Connections(here, network, this.doorbell, (...offer) => this.adopt?.(...offer) ?? offer[0]);
    this.relay = new Relay(this.connections, (link, peer) => this.serve(link, peer));
    void this.run();
  }

  accept(link: Link, purpose: Purpose): boolean {
    if (purpose.kind !== "wire" && purpose.kind !== "relay") return false;
    const { here, network } = this.connections;
    const peer = purpose.from as number;
    if (purpose.to !== here) link.close(`this is process ${here}`);
    else if (!Number.isInteger(peer) || peer === here || !(peer in network.addresses)) link.close("no such process");
    else if (purpose.kind === "relay") this.relay.accept(link, peer);
    else this.serve(link, peer);
    return true;
  }

  drop(process: number): void {
    this.connections.drop(process);
  }

  traffic(): Traffic {
    const { doorbell, server, rings } = this;
    const idle = rings.every((ring) => ring.empty);
    const count = (served: Int32Array, field: Peer) => [...served.map((n, peer) => n + doorbell.get(peer, field))];
    return { sent: count(server.sent, Peer.Sent), received: count(server.received, Peer.Received), idle };
  }

  close(): void {
    this.connections.close();
    this.doorbell.ring();
  }

  /** Moves requests from the rings to the links, as far as those have room. */
  protected drain(): void {
    const { rings, firstRing } = this;
    for (let turn = 0; turn < rings.length && !this.connections.closed; turn++) {
      const index = (firstRing + turn) % rings.length;
      if (!rings[index].empty && rings[index].drain(this.sender, false)) this.firstRing = index + 1;
    }
  }

  private async run(): Promise<void> {
    while (!this.connections.closed) {
      await this.doorbell.listen();
      const peer = this.doorbell.takeBadReply();
      if (peer >= 0) this.connections.lose(peer, "a bad frame: a reply that does not match its request");
      this.drain();
    }
  }

  private readonly sender: Sender = {
    ready: (peer) => this.outbound(peer)?.hasRoom() ?? true,
    send: (peer, buffer, start, end) => this.outbound(peer)?.sendFrom(buffer, start, end),
  };

  /** Connects on first use. Null for a process that has been given up. */
  private outbound(peer: number): Link | null {
    const { connections } = this;
    if (connections.gone.has(peer)) return null;
    const known = connections.get(Role.Outbound, peer);
    if (known !== undefined) return known;
    if (connections.isTab(peer) || connections.isTab(connections.here)) {
      return this.request(this.relay.openTunnel(peer, Role.Outbound), peer);
    }
    return connections.open(Role.Outbound, peer, (link) => this.request(link, peer) && this.drain());
  }

  private request(offered: Link, peer: number): Link | null {
    const link = this.connections.add(Role.Outbound, peer, offered);
    if (link === null) return null;
    const ends = this.endsOf(peer);
    const deliver: OnFrame = ({ view, bytes }, start, end) =>
      splitReplies(this.doorbell, view, start, end, ends, (at) => {
        const reply = bytes.subarray(at, at + view.getInt32(at + Reply.Length, true));
        const from = view.getInt32(at + Reply.From, true);
        this.backlog.deliver(view.getInt32(at + Reply.To, true), from, REPLY_TAG, reply.length, reply);
      });
    link.onDrain = () => this.drain();
    link.startFrames(deliver, this.onClose(peer));
    return link;
  }

  private serve(offered: Link, peer: number): void {
    const link = this.connections.add(Role.Inbound, peer, offered);
    if (link !== null) this.server.attach(link, this.endsOf(peer), this.onClose(peer));
  }

  private endsOf(peer: number): Ends {
    return { placement: this.process.placement, here: this.connections.here, peer };
  }

  private onClose(peer: number): OnClose {
    return (reason) => this.connections.lose(peer, reason);
  }
}
