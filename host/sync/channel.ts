import { begin } from "../base/call.js";
import { deserialize, serialize } from "../base/serialize.js";
import { packValue } from "../collectives/exchange.js";
import { self } from "../rma/image.js";
import { receiveOrdered, send, sendOrdered, TagKind, tagOf } from "../rma/messages.js";
import { drain } from "../rma/order.js";
import { waitOn, Watch } from "../rma/wait.js";
import type { Group } from "../teams/group.js";
import { TeamObject, type NameOptions } from "./team-object.js";

/** What a waiting message costs its receiver, beyond its bytes. */
const OVERHEAD = 64;

/** Carries plain data between the images of a team, in order for each sender. */
export class Channel<V> extends TeamObject {
  private readonly watch: Watch;
  private readonly dataTag: number;
  private readonly creditTag: number;
  /** A sender waits when this many of its bytes lie unreceived at one image. */
  private readonly room: number;
  /** By world image: bytes sent and not yet credited, and bytes received and not yet credited. */
  private readonly owed = new Map<number, number>();
  private readonly taken = new Map<number, number>();

  /** @internal */
  constructor(group: Group, options?: NameOptions) {
    super(group, "channel", 0, options);
    const { mailbox } = self.endpoint;
    this.watch = new Watch(group.images);
    this.dataTag = tagOf(TagKind.ChannelData, this.block.id);
    this.creditTag = tagOf(TagKind.ChannelCredit, this.block.id);
    this.room = Math.max(2 ** 20, 2 ** 24 / group.size);
    mailbox.listen(this.creditTag, (from, bytes) => add(this.owed, from, -(deserialize(bytes.slice()) as number)));
    this.block.onClose = () => [this.dataTag, this.creditTag].forEach((tag) => mailbox.drop(tag));
  }

  /** Takes effect after this image's earlier puts. It waits for the receiver only when that is far behind. */
  send(image: number, value: V): void {
    begin("send on", this, arguments[2]);
    const target = this.block.target(image);
    const bytes = packValue(value);
    target.check();
    const to = target.image;
    const hasRoom = (): boolean => to === self.image || (this.owed.get(to) ?? 0) < this.room;
    if (!hasRoom()) waitOn(to, image, hasRoom, () => `for image ${to} to receive earlier messages`);
    add(this.owed, to, bytes.length + OVERHEAD);
    sendOrdered(to, this.dataTag, bytes);
  }

  /** Waits for a message from any image. */
  receive(): { from: number; value: V } {
    this.begin("receive on", arguments[0]);
    const { from, bytes } = receiveOrdered(this.dataTag, this.watch);
    const taken = add(this.taken, from, bytes.length + OVERHEAD);
    if (taken >= this.room / 4) {
      this.taken.delete(from);
      send(from, this.creditTag, serialize(taken));
    }
    return { from: this.block.group.indexOf(from), value: deserialize(bytes) as V };
  }

  /** Collective. Messages that were not received are dropped. */
  override free(): void {
    begin("free of", this, arguments[0]);
    // Nothing may arrive for a tag that has been forgotten.
    drain();
    super.free();
  }
}

function add(counts: Map<number, number>, image: number, amount: number): number {
  const sum = (counts.get(image) ?? 0) + amount;
  counts.set(image, sum);
  return sum;
}
