// A tab cannot listen. It dials one Node process, its hub, and all its links are tunnels through that one.

import { DEFAULT_SILENCE, Link } from "../links/link.js";
import { ProtocolError } from "../protocol/records.js";
import { Role, type Connections } from "./connections.js";

const enum RelayField {
  Kind,
  From = 4,
  To = 8,
  Credit = 12,
  Payload = 16,
}
const enum RelayKind {
  Data = 1,
  Credit,
  Close,
}

const CREDIT_STEP = 2 ** 17;

/** Bytes count as buffered until the far end has taken them, which bounds what a hub has to hold. */
class Tunnel extends Link {
  private unconfirmed = 0;
  private taken = 0;

  constructor(private readonly post: (kind: RelayKind, credit: number, payload?: Uint8Array) => void) {
    super();
  }

  get buffered(): number {
    return this.unconfirmed;
  }

  take(kind: RelayKind, credit: number, payload: Uint8Array): void {
    if (this.closed) return;
    if (kind === RelayKind.Close) return this.ended(new TextDecoder().decode(payload.slice(0, 256)));
    if (kind === RelayKind.Credit) {
      this.heard();
      this.unconfirmed = Math.max(0, this.unconfirmed - credit);
      return this.onDrain();
    }
    this.received(payload);
    if ((this.taken += payload.length) < CREDIT_STEP) return;
    this.post(RelayKind.Credit, this.taken);
    this.taken = 0;
  }

  protected write(bytes: Uint8Array): void {
    this.unconfirmed += bytes.length;
    this.post(RelayKind.Data, 0, bytes);
  }

  protected shut(reason: string): void {
    this.post(RelayKind.Close, 0, new TextEncoder().encode(reason));
  }
}

/** Carries a process's tunnels on trunks, and for a hub forwards between trunks. */
export class Relay {
  private readonly here: number;

  constructor(
    private readonly connections: Connections,
    private readonly onTunnel: (link: Link, peer: number) => void,
  ) {
    this.here = connections.here;
    if (connections.isTab(this.here)) this.trunk(this.hubOf(this.here));
  }

  openTunnel(peer: number): Link {
    const tunnel = new Tunnel((kind, credit, payload) => {
      const envelope = new Uint8Array(RelayField.Payload + (payload?.length ?? 0));
      const view = new DataView(envelope.buffer);
      envelope[RelayField.Kind] = kind;
      view.setUint32(RelayField.From, this.here, true);
      view.setUint32(RelayField.To, peer, true);
      view.setUint32(RelayField.Credit, credit, true);
      if (payload !== undefined) envelope.set(payload, RelayField.Payload);
      this.forward(peer, envelope);
    });
    tunnel.watch(this.connections.network.silence ?? DEFAULT_SILENCE);
    return tunnel;
  }

  /** Takes a trunk that `peer` dialed. A tab's serves both ways. */
  accept(link: Link, peer: number): void {
    if (!this.connections.isTab(peer)) this.read(Role.Feeder, peer, link);
    else if (this.hubOf(peer) === this.here) this.read(Role.Trunk, peer, link);
    else link.close(`process ${this.here} does not relay for ${peer}`);
  }

  /** A process that listens is its own hub. */
  private hubOf(process: number): number {
    const address = this.connections.network.addresses[process];
    return typeof address === "string" ? process : address.via;
  }

  private nextHop(to: number): number {
    if (this.connections.isTab(this.here)) return this.hubOf(this.here);
    return this.hubOf(to) === this.here ? to : this.hubOf(to);
  }

  private forward(to: number, envelope: Uint8Array): void {
    const next = this.nextHop(to);
    if (!this.connections.gone.has(next)) this.trunk(next).send(envelope);
  }

  private trunk(peer: number): Link {
    const known = this.connections.get(Role.Trunk, peer);
    return known ?? this.connections.open(Role.Trunk, peer, (link) => this.read(Role.Trunk, peer, link));
  }

  private read(role: Role, peer: number, link: Link): void {
    this.connections.add(role, peer, link)?.start(
      (envelope) => {
        if (!this.take(envelope, peer)) throw new ProtocolError("an envelope that cannot be relayed");
      },
      (reason) => this.connections.lose(peer, reason),
    );
  }

  private take(envelope: Uint8Array, peer: number): boolean {
    if (envelope.length < RelayField.Payload) return false;
    const { connections, here } = this;
    const view = new DataView(envelope.buffer, envelope.byteOffset);
    const kind = envelope[RelayField.Kind];
    const from = view.getUint32(RelayField.From, true);
    const to = view.getUint32(RelayField.To, true);
    const { length } = connections.network.addresses;
    if (kind < RelayKind.Data || kind > RelayKind.Close) return false;
    if (from >= length || to >= length || from === to || this.nextHop(from) !== peer) return false;
    if (!connections.isTab(from) && !connections.isTab(to)) return false;
    if (to !== here && this.hubOf(from) !== here && this.hubOf(to) !== here) return false;
    if (connections.gone.has(from)) return true;
    if (to !== here) {
      this.forward(to, new Uint8Array(envelope));
      return true;
    }
    if (!connections.get(Role.Wire, from)) this.onTunnel(this.openTunnel(from), from);
    const tunnel = connections.get(Role.Wire, from);
    if (tunnel instanceof Tunnel)
      tunnel.take(kind, view.getUint32(RelayField.Credit, true), envelope.subarray(RelayField.Payload));
    return true;
  }
}
