import { Link } from "../links/link.js";
import type { Doorbell } from "../origin/wire-share.js";
import type { Network } from "./network.js";

/** What a link to another process is for. There is at most one of each. */
export const enum Role {
  /** Requests and replies, both ways. */
  Wire,
  /** This process sends the relay's envelopes on it. */
  Trunk,
  /** Another Node process's trunk, on which this one only reads. */
  Feeder,
}

/** Why a second link for one role is refused. */
export const connectedAlready = (peer: number): string => `process ${peer} is connected already`;

/** Stands in for a link that is not there yet, and keeps what is sent on it. */
class PendingLink extends Link {
  buffered = 0;
  readonly queue: Uint8Array[] = [];

  protected write(bytes: Uint8Array): void {
    this.queue.push(bytes);
    this.buffered += bytes.length;
  }

  protected shut(): void {
    this.queue.length = this.buffered = 0;
  }
}

/** A process's links, and the processes that it has given up. */
export class Connections {
  closed = false;
  readonly gone = new Set<number>();
  /** By role, so that tunnels close before the trunks that carry them. */
  private readonly links = Array.from({ length: Role.Feeder + 1 }, () => new Map<number, Link>());

  constructor(
    readonly here: number,
    readonly network: Network,
    private readonly doorbell: Doorbell,
  ) {}

  isTab(process: number): boolean {
    return typeof this.network.addresses[process] !== "string";
  }

  get(role: Role, peer: number): Link | undefined {
    return this.links[role].get(peer);
  }

  /** Whether a link from `peer` is still wanted. If not, it is closed with the reason. */
  admits(role: Role, peer: number, link: Link): boolean {
    const known = this.get(role, peer);
    if (this.closed || this.gone.has(peer)) link.close(`process ${peer} has been given up`);
    else if (known && !(known instanceof PendingLink)) link.close(connectedAlready(peer));
    else return true;
    return false;
  }

  /** Returns the link, if `admits` does. */
  add(role: Role, peer: number, link: Link): Link | null {
    if (!this.admits(role, peer, link)) return null;
    const pending = this.get(role, peer) as PendingLink | undefined;
    this.links[role].set(peer, link);
    for (const bytes of pending?.queue ?? []) link.send(bytes);
    return link;
  }

  /** Keeps the place of a link that must be added later, so that no other is dialed. */
  expect(role: Role, peer: number): Link {
    if (!this.links[role].has(peer)) this.links[role].set(peer, new PendingLink());
    return this.get(role, peer)!;
  }

  /** As `expect`, and dials `peer`, unless it is a tab, which dials by itself. */
  open(role: Role, peer: number, onDialed: (link: Link) => void): Link {
    const address = this.network.addresses[peer];
    const purpose = { kind: role === Role.Trunk ? "relay" : "wire", from: this.here, to: peer };
    const onError = (error: Error): void => this.lose(peer, error.message);
    if (typeof address === "string") this.network.dial(address, purpose).then(onDialed, onError);
    return this.expect(role, peer);
  }

  lose(peer: number, reason: string): void {
    if (this.closed || this.gone.has(peer)) return;
    this.drop(peer);
    this.network.onLost(peer, reason);
  }

  drop(peer: number): void {
    this.gone.add(peer);
    for (const links of this.links) links.get(peer)?.destroy();
    // Requests that waited for room can now be discarded.
    this.doorbell.ring();
  }

  close(): void {
    this.closed = true;
    for (const links of this.links) for (const link of links.values()) link.close("its job has ended");
  }
}
