import { imageName } from "../../transport/memory/image-names.js";
import { Status } from "../../transport/shm/control.js";
import type { Envelope } from "../../transport/shm/message.js";
import { begin } from "../base/call.js";
import { Flow } from "../p2p/flow.js";
import { iprobe, irecv, matcher, spinForMessage } from "../p2p/messages.js";
import { adopt, pack, unpack } from "../p2p/packed.js";
import { QuickMessages } from "../p2p/quick-messages.js";
import {
  ANY,
  envelopeOf,
  ReceiveState,
  type Message,
  type ReceiveBuffer,
  type ReceiveRequest,
} from "../p2p/request.js";
import { checkAborted, checkMayWait } from "../rma/abort.js";
import { waitInBackground } from "../rma/background.js";
import { self } from "../rma/image.js";
import { Pairing } from "../rma/observer.js";
import { fence } from "../rma/order.js";
import { staysInKernels } from "../rma/quick.js";
import { waitOn, waitUntil, Watch } from "../rma/wait.js";
import type { Group } from "../teams/group.js";
import { TeamObject, type NameOptions } from "./team-object.js";

const noMessage = (): string => "has no message";

/** A channel, but for the buffers of `receive`, which are the front end's to decode. */
export class ValueChannel<V> extends TeamObject {
  private readonly flow: Flow;
  private readonly watch: Watch;
  /** @internal */
  protected readonly quick: QuickMessages | null;

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "channel", 0, options);
    const room = Math.max(2 ** 20, 2 ** 24 / group.size);
    this.flow = this.block.flow = new Flow(this.block.id, room, ({ from }) => this.observeReceipt(from));
    this.watch = new Watch(group.images);
    this.quick = staysInKernels() ? new QuickMessages(this.flow) : null;
  }

  /** Is ordered as a put is, and after this image's earlier ones. It waits for the receiver only when that is far behind. */
  send(image: number, value: V): void {
    const { quick, block } = this;
    const member = typeof image === "number" && arguments.length === 2 ? block.group.images[image] : undefined;
    if (member !== undefined && quick !== null && block.live && quick.send(member, value)) return;
    this.sendAny(image, value, arguments[2]);
  }

  /** Waits for a message from any image. */
  receive(): { from: number; value: V } {
    const { quick, block } = this;
    if (arguments.length === 0 && quick !== null && block.live && quick.receive(ANY, Infinity)) {
      const value = unpack(quick.tag, quick.memory, quick.body, quick.bytes) as V;
      return { from: this.received(quick.from, quick.bytes), value };
    }
    this.begin("receive on", arguments[0]);
    return this.open(this.next());
  }

  /** A message that has come, or else undefined. Never waits. */
  tryReceive(): { from: number; value: V } | undefined {
    this.begin("tryReceive on", arguments[0]);
    checkAborted();
    const message = iprobe(this.flow.context, ANY, ANY);
    return message && this.open(message);
  }

  /** As `receive`, while the image's event loop goes on. Calls get their messages in the order in which they were made. */
  receiveAsync(): Promise<{ from: number; value: V }> {
    const verb = "receiveAsync on";
    begin(verb, this, arguments[0]);
    return waitInBackground({
      verb,
      subject: this,
      reason: noMessage,
      ready: () => !this.block.live || this.hasMessage() || this.watch.cannotComplete,
      finish: () => (this.begin(verb), this.open(this.next())),
    });
  }

  /** @internal Its messages die with their epoch, and it has no other state. */
  protected reset(): void {}

  /**
   * @internal Waits for the next message, and has it written to `buffer` as it comes. One that the buffer declines stays.
   */
  protected receiveInto(buffer: ReceiveBuffer): Readonly<Envelope> {
    checkMayWait();
    const message = matcher.probe(this.flow.context, ANY, ANY);
    if (message === undefined) return this.stream(buffer);
    const envelope = envelopeOf(message);
    if (buffer.admits?.(envelope) === false) return envelope;
    buffer.write(message.source, message.at, 0, envelope.total, envelope);
    matcher.remove(message);
    this.received(envelope.from, envelope.total);
    return envelope;
  }

  /** @internal Ends a receive, and gives the sender's number in the team. */
  protected received(from: number, bytes: number): number {
    if (self.observer !== null) this.observeReceipt(from);
    this.flow.credit(from, bytes);
    return this.block.group.indexOf(from);
  }

  private sendAny(image: number, value: V, extra: unknown): void {
    begin("send on", this, extra);
    const target = this.block.target(image);
    const packed = pack(value);
    target.check();
    const to = target.image;
    if (!this.flow.hasRoom(to)) this.waitForCredit(to, image);
    fence(to);
    self.observer?.release?.(this.keyOf(self.image, to), Pairing.Queue);
    this.flow.send(to, packed.tag, packed, true);
  }

  private next(): Message {
    checkMayWait();
    const { context } = this.flow;
    const message = matcher.probe(context, ANY, ANY);
    if (message !== undefined) return message;
    this.watch.until(this.hasMessage, noMessage, spinForMessage);
    return matcher.find(context, ANY, ANY)!;
  }

  private readonly hasMessage = (): boolean => matcher.find(this.flow.context, ANY, ANY) !== undefined;

  private open(message: Message): { from: number; value: V } {
    const { from, tag, total, source } = message;
    const value = (message.alone ? adopt(tag, source.buffer) : unpack(tag, source, message.at, total)) as V;
    matcher.remove(message);
    return { from: this.received(from, total), value };
  }

  /** A message whose sender fails half-way never counts, and the wait goes on. */
  private stream(buffer: ReceiveBuffer): Readonly<Envelope> {
    for (;;) {
      const request = irecv(this.flow.context, ANY, ANY, buffer);
      try {
        this.complete(request);
      } finally {
        matcher.cancel(request);
      }
      if (request.state === ReceiveState.Complete) this.received(request.envelope.from, request.envelope.total);
      if (request.state !== ReceiveState.Cancelled) return request.envelope;
    }
  }

  private complete(request: ReceiveRequest): void {
    const is = (state: ReceiveState): boolean => request.state === state;
    if (is(ReceiveState.Posted)) this.watch.until(() => !is(ReceiveState.Posted), noMessage, spinForMessage);
    // The rest of a message depends on no program, so an abort does not cut it short.
    const { from } = request.envelope;
    const cutOff = (): boolean => self.control.statusOf(from) === Status.Failed && self.endpoint.settled;
    const reason = (): string => `for the rest of a message from ${imageName(from)}`;
    if (is(ReceiveState.Filling)) waitUntil(() => !is(ReceiveState.Filling) || cutOff(), reason, spinForMessage);
  }

  private observeReceipt(from: number): void {
    self.observer?.acquire?.(this.keyOf(from, self.image), Pairing.Queue, 1);
  }

  private keyOf(from: number, to: number): string {
    return `message ${this.flow.context} ${from} ${to}`;
  }

  private waitForCredit(to: number, index: number): void {
    const reason = (): string => `for ${imageName(to)} to receive earlier messages`;
    waitOn(to, index, () => this.flow.hasRoom(to), reason, spinForMessage);
  }
}
