import { imageName } from "../../transport/memory/image-names.js";
import type { Message } from "../../transport/shm/mailbox.js";
import { begin } from "../base/call.js";
import { pack, unpackBytes, unpackLone } from "../base/packed.js";
import { checkAborted } from "../rma/abort.js";
import { waitInBackground } from "../rma/background.js";
import { self } from "../rma/image.js";
import { noMessage, OrderedReceiver, send, sendOrdered, TagKind, tagOf } from "../rma/messages.js";
import { drain } from "../rma/order.js";
import { takeIn, waitOn, Watch } from "../rma/wait.js";
import type { Group } from "../teams/group.js";
import { TeamObject, type NameOptions } from "./team-object.js";

/** What a waiting message costs its receiver, beyond its bytes. */
const OVERHEAD = 64;

/** Carries plain data between the images of a team, in order for each sender. */
export class Channel<V> extends TeamObject {
  private readonly receiver: OrderedReceiver;
  private readonly dataTag: number;
  private readonly creditTag: number;
  /** A sender waits when this many of its bytes lie unreceived at one image. */
  private readonly room: number;
  /** By world image: bytes sent and not yet credited, and bytes received and not yet credited. */
  private readonly owed = new Float64Array(self.images);
  private readonly taken = new Float64Array(self.images);

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "channel", 0, options);
    const { mailbox } = self.endpoint;
    this.dataTag = tagOf(TagKind.Data, this.block.id);
    this.creditTag = tagOf(TagKind.Credit, this.block.id);
    this.room = Math.max(2 ** 20, 2 ** 24 / group.size);
    this.receiver = new OrderedReceiver(this.dataTag, new Watch(group.images), unpackLone);
    mailbox.listen(this.creditTag, (from, bytes) => (this.owed[from] -= unpackBytes(bytes) as number));
    this.block.onClose = () => [this.dataTag, this.creditTag].forEach((tag) => mailbox.drop(tag));
  }

  /** Takes effect after this image's earlier puts. It waits for the receiver only when that is far behind. */
  send(image: number, value: V): void {
    begin("send on", this, arguments[2]);
    const target = this.block.target(image);
    const packed = pack(value);
    target.check();
    const to = target.image;
    if (this.owed[to] >= this.room && to !== self.image) this.waitForCredit(to, image);
    this.owed[to] += packed.byteLength + OVERHEAD;
    sendOrdered(to, this.dataTag, packed);
  }

  /** Waits for a message from any image. */
  receive(): { from: number; value: V } {
    this.begin("receive on", arguments[0]);
    return this.open(this.receiver.receive());
  }

  /** A message that has come, or else undefined. Never waits. */
  tryReceive(): { from: number; value: V } | undefined {
    this.begin("tryReceive on", arguments[0]);
    checkAborted();
    takeIn();
    const message = this.receiver.take();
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
      ready: () => !this.block.live || this.receiver.ready,
      finish: () => (this.begin(verb), this.open(this.receiver.receive())),
    });
  }

  /** Collective. Messages that were not received are dropped. */
  override free(): void {
    begin("free of", this, arguments[0]);
    // Nothing may arrive for a tag that has been forgotten.
    drain();
    super.free();
  }

  private open({ from, byteLength, bytes, value }: Message): { from: number; value: V } {
    if ((this.taken[from] += byteLength + OVERHEAD) >= this.room / 4) {
      send(from, this.creditTag, pack(this.taken[from]));
      this.taken[from] = 0;
    }
    return { from: this.block.group.indexOf(from), value: (value ?? unpackBytes(bytes)) as V };
  }

  private waitForCredit(to: number, index: number): void {
    const hasRoom = (): boolean => this.owed[to] < this.room;
    waitOn(to, index, hasRoom, () => `for ${imageName(to)} to receive earlier messages`);
  }
}
