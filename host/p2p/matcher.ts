// The JavaScript half of assembly/matcher.ts. It joins fragments, keeps the bodies that do not fit a node, and fills
// posted receives.

import { List, Matching, Packet } from "../../assembly/port.js";
import { copyBytes, uncleared } from "../../transport/copy/bytes.js";
import { briefCopy } from "../../transport/copy/slab.js";
import type { Kernels } from "../../transport/memory/kernels.js";
import { Views } from "../../transport/memory/views.js";
import type { Endpoint } from "../../transport/shm/endpoint.js";
import type { Envelope, MessageSink } from "../../transport/shm/message.js";
import { Overflows } from "./overflow.js";
import { envelopeOf, ReceiveRequest, ReceiveState, type Message, type ReceiveBuffer } from "./request.js";

/** A body up to this size shares a buffer with others. */
const BRIEF_BYTES = 2 ** 11;
const MOST_SPARE = 16;

/** A message of which more fragments are to come. They go to a request, or else into a message of their own. */
interface Unfinished {
  readonly request: ReceiveRequest | null;
  readonly message: Message | null;
  readonly total: number;
  filled: number;
}

/** One image's messages and receives. A message that is found stays valid until the next call that looks or waits. */
export class Matcher implements MessageSink {
  private readonly kernels: Kernels;
  private readonly port: number;
  /** By the address of their nodes. */
  private readonly longMessages = new Map<number, Message>();
  private readonly requests = new Map<number, ReceiveRequest>();
  private readonly keptMessages: Overflows<Message>;
  private readonly keptReceives: Overflows<ReceiveRequest>;
  /** By sender. */
  private readonly unfinished = new Map<number, Unfinished>();
  /** Shows a message that lies in the port. */
  private readonly inPort: Message;
  private readonly spare: Views[] = [];
  /** The node or packet of the message that was found last; 0 for one of the overflow. */
  private found = 0;

  constructor(private readonly endpoint: Endpoint) {
    const { memory, port } = endpoint.inbox;
    this.kernels = memory.kernels;
    this.port = port;
    this.inPort = { context: 0, from: 0, tag: 0, epoch: 0, total: 0, source: memory, at: 0, alone: false };
    const counting = (list: List) => (context: number, change: number) =>
      this.kernels.countOverflow(port, context, list, change);
    this.keptMessages = new Overflows(counting(List.Unexpected));
    this.keptReceives = new Overflows(counting(List.Posted));
    endpoint.messages = this;
  }

  /** The oldest message that fits, among those that have been taken in. It stays until `remove`. */
  find(context: number, from: number, tag: number): Message | undefined {
    const node = this.kernels.findUnexpected(this.port, context, from, tag) >>> 0;
    if (node > Matching.NeedsHost) return this.messageAt(node);
    if (node === Matching.NeedsHost) this.keepMessages(context);
    this.found = 0;
    return this.keptMessages.of(context)?.messageFor(from, tag)?.item;
  }

  /** A quick look, which may also find a message in the ring, and spin for one. If it finds none, wait and `find`. */
  probe(context: number, from: number, tag: number): Message | undefined {
    const { endpoint } = this;
    const place = this.kernels.probe(this.port, context, from, tag, endpoint.waiter.firstTurns) >>> 0;
    endpoint.wakeWriters();
    return place > Matching.NeedsHost ? this.messageAt(place) : undefined;
  }

  /** Forgets the message that was found last. Its bytes may then be overwritten, unless they lie `alone`. */
  remove(message: Message): void {
    if (this.found === 0) return this.keptMessages.remove(message);
    this.kernels.removeFound(this.port);
    if (message === this.inPort) this.endpoint.wakeWriters();
    else this.longMessages.delete(this.found);
  }

  /** Starts a receive, which takes the oldest message that fits. */
  irecv(context: number, from: number, tag: number, buffer: ReceiveBuffer): ReceiveRequest {
    const request = new ReceiveRequest(context, from, tag, buffer);
    const message = this.find(context, from, tag);
    if (message !== undefined) {
      if (this.fill(request, message, message.source, message.at, message.total)) this.remove(message);
      return request;
    }
    request.node = this.kernels.postReceive(this.port, context, from, tag) >>> 0;
    if (request.node === 0) this.keptReceives.add(request);
    else this.requests.set(request.node, request);
    return request;
  }

  /** Nothing more is written to the request's buffer. The rest of a message that had matched is dropped. */
  cancel(request: ReceiveRequest): void {
    if (request.state === ReceiveState.Posted && request.node === 0) {
      this.keptReceives.remove(request);
    } else if (request.state === ReceiveState.Posted) {
      this.kernels.cancelReceive(this.port, request.node);
      this.requests.delete(request.node);
    }
    if (request.state < ReceiveState.Complete) request.state = ReceiveState.Cancelled;
  }

  /** Removes the unexpected messages for which `doomed` holds, and gives their envelopes. */
  discard(doomed: (envelope: Readonly<Envelope>) => boolean): Envelope[] {
    const dropped: Envelope[] = [];
    for (let kept = 0, node; (node = this.kernels.findFollowing(this.port, kept) >>> 0) !== 0;) {
      const message = this.messageAt(node);
      if (!doomed(message)) {
        kept = node;
        continue;
      }
      dropped.push(envelopeOf(message));
      this.remove(message);
    }
    for (const message of this.keptMessages.items().filter(doomed)) {
      dropped.push(envelopeOf(message));
      this.keptMessages.remove(message);
    }
    return dropped;
  }

  /** A buffer of this size, which need not hold zeros. */
  allocate(bytes: number): Views {
    const index = this.spare.findLastIndex((views) => views.bytes.length === bytes);
    return index < 0 ? new Views(uncleared(bytes)) : this.spare.splice(index, 1)[0];
  }

  /** Takes back the buffer of a message, for a later one of its size. */
  recycle(views: Views): void {
    if (this.spare.push(views) > MOST_SPARE) this.spare.shift();
  }

  accept(envelope: Readonly<Envelope>, source: Views, at: number, length: number): void {
    const { from, total } = envelope;
    if (length === total) return this.arrive(envelope, source, at, false);
    let part = this.unfinished.get(from);
    if (part === undefined) {
      const request = this.claim(envelope, source, at, length);
      const message = request === null ? messageOf(envelope, this.allocate(total), 0, true) : null;
      this.unfinished.set(from, (part = { request, message, total, filled: request === null ? 0 : length }));
      if (request !== null) return;
    }
    const { request, message, filled } = part;
    // Only another process that breaks the protocol sends more than it has announced.
    length = Math.min(length, part.total - filled);
    if (message !== null) copyBytes(message.source.bytes, filled, source.bytes, at, length);
    else if (request!.state === ReceiveState.Filling) this.write(request!, source, at, filled, length);
    if ((part.filled += length) < part.total) return;
    this.unfinished.delete(from);
    if (message !== null) this.arrive(message, message.source, 0, true);
  }

  /** A whole message goes to the receive that awaits it, or else becomes an unexpected one. */
  private arrive(envelope: Readonly<Envelope>, source: Views, at: number, alone: boolean): void {
    const { context, from, tag, epoch, total } = envelope;
    if (this.claim(envelope, source, at, total) !== null) return;
    const node = this.kernels.addUnexpected(this.port, context, from, tag, epoch, total) >>> 0;
    if (node !== 0 && total <= Matching.InlineBytes) {
      return copyBytes(this.inPort.source.bytes, node + Packet.Body, source.bytes, at, total);
    }
    const message = alone ? messageOf(envelope, source, at, true) : this.copy(envelope, source, at);
    if (node !== 0) this.longMessages.set(node, message);
    else this.keptMessages.add(message);
  }

  /** Gives the first fragment of a message to the oldest posted receive that will have it. */
  private claim(envelope: Readonly<Envelope>, source: Views, at: number, length: number): ReceiveRequest | null {
    for (let request; (request = this.takeReceive(envelope)) !== undefined;) {
      if (this.fill(request, envelope, source, at, length)) return request;
    }
    return null;
  }

  private takeReceive({ context, from, tag }: Readonly<Envelope>): ReceiveRequest | undefined {
    const node = this.requests.size === 0 ? 0 : this.kernels.claimReceive(this.port, context, from, tag) >>> 0;
    if (node > Matching.NeedsHost) return this.releaseNode(node);
    if (node === Matching.NeedsHost) {
      this.keptReceives.prepend(this.emptyList(context, List.Posted, (node) => this.releaseNode(node)));
    }
    const request = this.keptReceives.of(context)?.receiveFor(from, tag)?.item;
    if (request !== undefined) this.keptReceives.remove(request);
    return request;
  }

  private releaseNode(node: number): ReceiveRequest {
    const request = this.requests.get(node)!;
    this.requests.delete(node);
    request.node = 0;
    return request;
  }

  private keepMessages(context: number): void {
    const messages = this.emptyList(context, List.Unexpected, (node) => {
      const message = this.messageAt(node);
      this.longMessages.delete(node);
      return message === this.inPort ? this.copy(message, message.source, message.at) : message;
    });
    this.keptMessages.prepend(messages);
  }

  /** Empties the port's list that `context` uses, which other contexts may share. */
  private emptyList<Item>(context: number, list: List, itemOf: (node: number) => Item): Item[] {
    const items = [];
    for (let node; (node = this.kernels.takeOldest(this.port, context, list) >>> 0) !== 0;) items.push(itemOf(node));
    return items;
  }

  private fill(request: ReceiveRequest, envelope: Envelope, source: Views, at: number, length: number): boolean {
    request.envelope = envelopeOf(envelope);
    request.state = request.buffer.admits?.(envelope) === false ? ReceiveState.Declined : ReceiveState.Filling;
    if (request.state === ReceiveState.Declined) return false;
    this.write(request, source, at, 0, length);
    return true;
  }

  private write(request: ReceiveRequest, source: Views, at: number, start: number, length: number): void {
    request.buffer.write(source, at, start, length, request.envelope);
    if (start + length === request.envelope.total) request.state = ReceiveState.Complete;
  }

  private copy(envelope: Readonly<Envelope>, source: Views, at: number): Message {
    const { total } = envelope;
    if (total <= BRIEF_BYTES) {
      const bytes = briefCopy(source.bytes, at, total);
      return messageOf(envelope, viewsOf(bytes.buffer), bytes.byteOffset, false);
    }
    const views = this.allocate(total);
    copyBytes(views.bytes, 0, source.bytes, at, total);
    return messageOf(envelope, views, 0, true);
  }

  private messageAt(place: number): Message {
    const { inPort, longMessages } = this;
    this.endpoint.inbox.open((this.found = place), inPort);
    inPort.at = place + Packet.Body;
    return (inPort.total > Matching.InlineBytes && longMessages.get(place)) || inPort;
  }
}

function messageOf({ context, from, tag, epoch, total }: Envelope, source: Views, at: number, alone: boolean): Message {
  return { context, from, tag, epoch, total, source, at, alone };
}

let latestViews = new Views(new ArrayBuffer(0));

/** Brief copies come from one buffer after the other. */
function viewsOf(buffer: ArrayBufferLike): Views {
  return latestViews.buffer === buffer ? latestViews : (latestViews = new Views(buffer));
}
