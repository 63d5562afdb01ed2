import type { Endpoint } from "../../shm/endpoint.js";
import { bindSyscalls } from "../../shm/node-syscalls.js";
import type { Wire } from "../../shm/remote-segment.js";
import type { InlineProgress } from "../../shm/waiter.js";
import { WireClient } from "../origin/client.js";
import type { DirectSender, Outbox } from "../origin/outbox.js";
import type { Sender } from "../origin/ring.js";
import { Hint, Peer, socketMemory, type WireShare } from "../origin/wire-share.js";
import type { FrameBuffer } from "../protocol/records.js";
import { SocketWriter } from "./node-writer.js";
import { SocketReader, type Arrived } from "./node-reader.js";

/** An image's end of the wire in Node. It writes to direct sockets itself, and reads them if it has a core to spin on. */
export function connectInNode(endpoint: Endpoint, share: WireShare, arrived = findArrived(endpoint)): Wire {
  const client = new WireClient(endpoint, share);
  const progress = (client.outbox.direct = new SocketProgress(client.outbox, share, arrived));
  if (endpoint.waiter.spin > 0) {
    endpoint.waiter.progress = progress;
    client.outbox.doorbell.raise(Hint.Spinning);
  }
  return client;
}

/** Without it an empty socket costs more to look at, and all that comes is copied. */
function findArrived({ waiter }: Endpoint): Arrived | null {
  try {
    return waiter.spin > 0 ? bindSyscalls().arrived : null;
  } catch {
    return null;
  }
}

/** Does the progress thread's work on the image's own thread, which saves a round trip its hand-offs. */
class SocketProgress implements InlineProgress, DirectSender, Sender {
  private readonly reader: SocketReader;
  private readonly byPeer: (SocketWriter | undefined)[] = [];
  private readonly writers: SocketWriter[] = [];
  /** Those that a drain has asked about. */
  private readonly asked: SocketWriter[] = [];
  /** Whether a full socket stopped the last drain. */
  private full = false;
  /** Each poll looks at the socket that was last used, and at one other in turn. */
  private recent: SocketWriter | undefined;
  private turn = 0;

  constructor(
    private readonly outbox: Outbox,
    private readonly share: WireShare,
    arrived: Arrived | null,
  ) {
    this.reader = new SocketReader(outbox, share, arrived);
  }

  get lent(): boolean {
    return this.outbox.doorbell.reader.offered;
  }

  poll(): boolean {
    const { doorbell, ring, unpushed } = this.outbox;
    if (!doorbell.reader.take()) {
      doorbell.raise(Hint.Wanted);
      return false;
    }
    try {
      const sent = unpushed === 0 && !ring.empty && this.sendRing();
      this.findSockets();
      const next = this.writers[this.turn++];
      if (this.turn >= this.writers.length) {
        this.turn = 0;
        doorbell.raise(Hint.Polled);
      }
      const moved = this.look(this.recent);
      return (next !== this.recent && this.look(next)) || moved || sent;
    } finally {
      if (!doorbell.reader.release()) doorbell.ring();
    }
  }

  beforeSleep(): void {
    const { doorbell } = this.outbox;
    if (this.lent && doorbell.reader.claim()) doorbell.ring();
  }

  drain(): boolean {
    this.sendRing();
    if (this.outbox.ring.empty) return true;
    this.outbox.doorbell.nudge();
    return this.full;
  }

  sendWith(peer: number, buffer: FrameBuffer, start: number, end: number, data: Uint8Array, live: boolean): boolean {
    const { doorbell } = this.outbox;
    const writer = this.writerOf(peer);
    if (writer === undefined || (live && !(this.reader.alone && doorbell.reader.take()))) return false;
    try {
      if (!writer.ready()) return false;
      writer.send(buffer, start, end, data);
      this.recent = writer;
      return true;
    } finally {
      writer.release();
      if (live && !doorbell.reader.release()) doorbell.ring();
    }
  }

  ready(peer: number): boolean {
    const writer = this.writerOf(peer);
    if (writer === undefined) return false;
    this.asked.push(writer);
    if (writer.ready()) return true;
    this.full = writer.socket.hasUnsent;
    return false;
  }

  send(peer: number, buffer: FrameBuffer, start: number, end: number): void {
    (this.recent = this.byPeer[peer]!).socket.send(buffer, start, end);
  }

  private sendRing(): boolean {
    this.full = false;
    try {
      return this.outbox.ring.drain(this, true);
    } finally {
      while (this.asked.length > 0) this.asked.pop()!.release();
    }
  }

  private look(writer: SocketWriter | undefined): boolean {
    if (writer === undefined || !writer.socket.shared) return false;
    const flushed = writer.socket.hasUnsent && writer.flush();
    if (!this.reader.read(writer)) return flushed;
    this.outbox.doorbell.raise(Hint.Found);
    this.recent = writer;
    return true;
  }

  private writerOf(peer: number): SocketWriter | undefined {
    if (this.byPeer[peer] === undefined) this.findSockets();
    return this.byPeer[peer];
  }

  private findSockets(): void {
    const { doorbell, endpoint } = this.outbox;
    if (this.writers.length >= doorbell.hint(Hint.Sockets)) return;
    const { placement, processMemory } = endpoint.process;
    for (let peer = 0; peer < placement.processes; peer++) {
      const index = doorbell.get(peer, Peer.Socket) - 1;
      if (index < 0 || this.byPeer[peer] !== undefined) continue;
      const ends = { placement, here: processMemory.process, peer };
      const writer = new SocketWriter(socketMemory(this.share, index)!, ends, doorbell, endpoint.waiter.spin > 0);
      this.writers.push((this.byPeer[peer] = writer));
    }
  }
}
