import type { InboxBacklog } from "../../shm/inbox-backlog.js";
import type { LocalProcess } from "../../shm/local-process.js";
import type { Link, Purpose } from "../links/link.js";
import { RequestRing, type Sender } from "../origin/ring.js";
import { Doorbell, Peer, type WireShare } from "../origin/wire-share.js";
import { ProtocolError, WINDOW } from "../protocol/records.js";
import type { ReplyPort } from "../target/server.js";
import { connectedAlready, Connections, Role } from "./connections.js";
import type { Network, ProgressControl, Traffic } from "./network.js";
import { Receiver } from "./receiver.js";
import { Relay } from "./relay.js";

/** The first message each way on a dialed connection. */
const READY = 1;

/** The progress thread's part of the wire. It sends the images' requests, hands them their replies, and serves. */
export class Progress implements ProgressControl {
  protected readonly doorbell: Doorbell;
  protected readonly receiver: Receiver;
  private readonly rings: RequestRing[];
  protected readonly connections: Connections;
  private readonly relay: Relay;
  /** The ring whose turn is next, so that a full link serves all images. */
  private firstRing = 0;
  /** Gives the link to use in place of a new one. */
  protected adopt?(link: Link): Link;
  /** The link is now the one to `peer`. */
  protected established?(link: Link, peer: number): void;

  constructor(
    protected readonly process: LocalProcess,
    backlog: InboxBacklog,
    protected readonly share: WireShare,
    network: Network,
  ) {
    const here = process.processMemory.process;
    this.doorbell = new Doorbell(share);
    this.receiver = new Receiver(process, share, (...parcel) => (backlog.deliver(...parcel), true));
    this.rings = process.placement.imagesOf(here).map((image) => new RequestRing(process, image, share));
    this.connections = new Connections(here, network, this.doorbell);
    this.relay = new Relay(this.connections, (link, peer) => this.establish(link, peer));
    void this.run();
  }

  accept(link: Link, purpose: Purpose): boolean {
    if (purpose.kind !== "wire" && purpose.kind !== "relay") return false;
    const { here, network } = this.connections;
    const peer = purpose.from as number;
    if (purpose.to !== here) link.close(`this is process ${here}`);
    else if (!Number.isInteger(peer) || peer === here || !(peer in network.addresses)) link.close("no such process");
    else if (purpose.kind === "relay") this.relay.accept(link, peer);
    // If both have dialed, the lower one's connection stays.
    else if (peer > here && this.connections.get(Role.Wire, peer)) link.close(connectedAlready(peer));
    else this.confirm(link, peer, false);
    return true;
  }

  async drop(process: number): Promise<void> {
    this.connections.drop(process);
  }

  traffic(): Traffic {
    const count = (field: Peer) => this.connections.network.addresses.map((_, peer) => this.doorbell.get(peer, field));
    const idle = this.rings.every((ring) => ring.empty);
    return { sent: count(Peer.Sent), received: count(Peer.Received), idle };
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
    ready: (peer) => this.linkTo(peer)?.hasRoom() ?? true,
    send: (peer, buffer, start, end) => this.linkTo(peer)?.sendFrom(buffer, start, end),
  };

  /** Connects on first use. Null for a process that has been given up. */
  private linkTo(peer: number): Link | null {
    const { connections } = this;
    if (connections.gone.has(peer)) return null;
    const known = connections.get(Role.Wire, peer);
    if (known !== undefined) return known;
    if (connections.isTab(peer) || connections.isTab(connections.here)) {
      return this.establish(this.relay.openTunnel(peer), peer);
    }
    return connections.open(Role.Wire, peer, (link) => this.confirm(link, peer, true));
  }

  /** Neither end sends frames before the other is ready. So each can adopt the link while its stream is idle. */
  private confirm(offered: Link, peer: number, dialed: boolean): void {
    const { connections } = this;
    if (!connections.admits(Role.Wire, peer, offered)) return;
    connections.expect(Role.Wire, peer);
    const link = this.adopt?.(offered) ?? offered;
    if (dialed) link.send(Uint8Array.of(READY));
    const onReady = (bytes: Uint8Array): void => {
      if (bytes.length !== 1 || bytes[0] !== READY) throw new ProtocolError("a frame before its sender was ready");
      if (!dialed) link.send(Uint8Array.of(READY));
      if (this.establish(link, peer)) this.drain();
    };
    link.start(onReady, (reason) => {
      const crossed = dialed && peer < connections.here && reason === connectedAlready(connections.here);
      if (!crossed) connections.lose(peer, reason);
    });
  }

  private establish(link: Link, peer: number): Link | null {
    const { connections, doorbell, receiver } = this;
    if (connections.add(Role.Wire, peer, link) === null) return null;
    const { placement } = this.process;
    const ends = { placement, here: connections.here, peer };
    // Images keep to their windows, so there is no need to stop reading, which could deadlock.
    const mostUnread = 2 * WINDOW * placement.imagesOf(peer).length;
    const port: ReplyPort = {
      ready: () => true,
      send(buffer, start, end) {
        doorbell.add(peer, Peer.Sent, 1);
        link.sendFrom(buffer, start, end);
      },
    };
    link.onDrain = () => this.drain();
    link.startFrames(
      (frame, start, end) => {
        if (link.buffered > mostUnread) throw new ProtocolError("requests beyond the window");
        receiver.take(frame, start, end, ends, port);
      },
      (reason) => connections.lose(peer, reason),
    );
    this.established?.(link, peer);
    return link;
  }
}
