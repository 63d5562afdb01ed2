// A tab cannot listen. It dials one Node process, its hub, and all its links are tunnels through that one.

import { DEFAULT_SILENCE, Link } from "../links/link.js";
import type { Network } from "./network.js";
import { PendingLink } from "../links/pending-link.js";

const enum Field {
  Kind,
  Side,
  From = 4,
  To = 8,
  Credit = 12,
  Payload = 16,
}
const enum Kind {
  Data = 1,
  Credit,
  Close,
}
/** Which end of its tunnel sent an envelope. */
const enum Side {
  Dialer,
  Listener,
}

const CREDIT_STEP = 2 ** 17;

/** Bytes count as buffered until the far end has taken them, which bounds what a hub has to hold. */
class Tunnel extends Link {
  private unconfirmed = 0;
  private taken = 0;

  constructor(private readonly post: (kind: Kind, credit: number, payload?: Uint8Array) => void) {
    super();
  }

  get buffered(): number {
    return this.unconfirmed;
  }

  take(kind: Kind, credit: number, payload: Uint8Array): void {
    if (this.closed) return;
    if (kind === Kind.Close) return this.ended(new TextDecoder().decode(payload.slice(0, 256)));
    if (kind === Kind.Credit) {
      this.heard();
      this.unconfirmed = Math.max(0, this.unconfirmed - credit);
      return this.onDrain();
    }
    this.received(payload);
    if ((this.taken += payload.length) < CREDIT_STEP) return;
    this.post(Kind.Credit, this.taken);
    this.taken = 0;
  }

  protected write(bytes: Uint8Array): void {
    this.unconfirmed += bytes.length;
    this.post(Kind.Data, 0, bytes);
  }

  protected shut(reason: string): void {
    this.post(Kind.Close, 0, new TextEncoder().encode(reason));
  }
}

/** One process's tunnels, the trunks that carry them, and for a hub the forwarding between trunks. */
export class Relay {
  /** By next process: the trunk to send on. */
  private readonly trunks = new Map<number, Link>();
  /** Trunks that other Node processes dialed, and only send on. */
  private readonly feeders = new Map<number, Link>();
  /** By this end's side, then by far process. */
  private readonly tunnels = [new Map<number, Tunnel>(), new Map<number, Tunnel>()];
  private readonly gone = new Set<number>();
  private closed = false;

  constructor(
    private readonly here: number,
    private readonly network: Network,
    private readonly onTunnel: (link: Link, peer: number) => void,
    private readonly onLost: (peer: number, reason: string) => void,
  ) {
    if (this.isTab(here)) this.trunk(this.hubOf(here));
  }

  open(peer: number): Link {
    return this.createTunnel(peer, Side.Dialer);
  }

  /** Takes a trunk that `peer` dialed. */
  accept(link: Link, peer: number): void {
    const tab = this.isTab(peer);
    const known = (tab ? this.trunks : this.feeders).get(peer);
    if (this.closed || this.gone.has(peer)) return link.close(`process ${peer} has been given up`);
    if (tab && this.hubOf(peer) !== this.here) return link.close(`process ${this.here} does not relay for ${peer}`);
    if (known !== undefined && !(known instanceof PendingLink)) {
      return link.close(`process ${peer} is connected already`);
    }
    (tab ? this.trunks : this.feeders).set(peer, link);
    known?.handOver(link);
    this.read(link, peer);
  }

  drop(peer: number): void {
    this.gone.add(peer);
    for (const links of [...this.tunnels, this.trunks, this.feeders]) links.get(peer)?.destroy();
  }

  close(): void {
    this.closed = true;
    for (const links of [...this.tunnels, this.trunks, this.feeders]) {
      for (const link of links.values()) link.close("its job has ended");
    }
  }

  private isTab(process: number): boolean {
    return typeof this.network.addresses[process] !== "string";
  }

  /** A process that listens is its own hub. */
  private hubOf(process: number): number {
    const address = this.network.addresses[process];
    return typeof address === "string" ? process : address.via;
  }

  private nextHop(to: number): number {
    if (this.isTab(this.here)) return this.hubOf(this.here);
    return this.hubOf(to) === this.here ? to : this.hubOf(to);
  }

  private createTunnel(peer: number, side: Side): Tunnel {
    const tunnel = new Tunnel((kind, credit, payload) => {
      const envelope = new Uint8Array(Field.Payload + (payload?.length ?? 0));
      const view = new DataView(envelope.buffer);
      envelope[Field.Kind] = kind;
      envelope[Field.Side] = side;
      view.setUint32(Field.From, this.here, true);
      view.setUint32(Field.To, peer, true);
      view.setUint32(Field.Credit, credit, true);
      if (payload !== undefined) envelope.set(payload, Field.Payload);
      this.forward(peer, envelope);
    });
    this.tunnels[side].set(peer, tunnel);
    tunnel.watch(this.network.silence ?? DEFAULT_SILENCE);
    return tunnel;
  }

  private forward(to: number, envelope: Uint8Array): void {
    const next = this.nextHop(to);
    if (!this.closed && !this.gone.has(next)) this.trunk(next).send(envelope);
  }

  private trunk(peer: number): Link {
    const known = this.trunks.get(peer);
    if (known !== undefined) return known;
    const pending = new PendingLink();
    this.trunks.set(peer, pending);
    const address = this.network.addresses[peer];
    if (typeof address !== "string") return pending;
    this.network.dial(address, { kind: "relay", from: this.here, to: peer }).then(
      (link) => {
        if (pending.closed) return link.destroy();
        this.trunks.set(peer, link);
        pending.handOver(link);
        this.read(link, peer);
      },
      (error: Error) => this.onLost(peer, error.message),
    );
    return pending;
  }

  private read(link: Link, peer: number): void {
    link.start(
      (envelope) => {
        if (!this.take(envelope, peer)) this.onLost(peer, "a bad frame: an envelope that cannot be relayed");
      },
      (reason) => this.onLost(peer, reason),
    );
  }

  private take(envelope: Uint8Array, peer: number): boolean {
    if (envelope.length < Field.Payload) return false;
    const view = new DataView(envelope.buffer, envelope.byteOffset);
    const kind = envelope[Field.Kind];
    const side = envelope[Field.Side];
    const from = view.getUint32(Field.From, true);
    const to = view.getUint32(Field.To, true);
    const { length } = this.network.addresses;
    if (kind < Kind.Data || kind > Kind.Close || side > Side.Listener) return false;
    if (from >= length || to >= length || from === to || this.nextHop(from) !== peer) return false;
    if (!this.isTab(from) && !this.isTab(to)) return false;
    if (to !== this.here && this.hubOf(from) !== this.here && this.hubOf(to) !== this.here) return false;
    if (this.gone.has(from)) return true;
    if (to !== this.here) {
      this.forward(to, new Uint8Array(envelope));
      return true;
    }
    let tunnel = this.tunnels[side === Side.Dialer ? Side.Listener : Side.Dialer].get(from);
    if (tunnel === undefined && side === Side.Dialer) {
      this.onTunnel((tunnel = this.createTunnel(from, Side.Listener)), from);
    }
    tunnel?.take(kind, view.getUint32(Field.Credit, true), envelope.subarray(Field.Payload));
    return true;
  }
}
