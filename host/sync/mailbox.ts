// Active messages: items are gathered for each target, and a handler runs on them there.

import { copyBytes } from "../../transport/copy/bytes.js";
import { storeElement } from "../../transport/copy/element.js";
import { briefCopy } from "../../transport/copy/slab.js";
import { ARRAY, isBigInt, SIZE, TypeCode, type NumberArray, type TypedArray } from "../../transport/memory/types.js";
import { checkFunction, isAsync, listOf } from "../base/arguments.js";
import { fail, reentrant } from "../base/call.js";
import { checkScalar, TYPE_NAMES } from "../base/elements.js";
import { Handle } from "../base/handle.js";
import { show } from "../base/phrases.js";
import { deserialize, serialize } from "../base/serialize.js";
import type { Group } from "../teams/group.js";
import { Aggregator, type Batch } from "./aggregator.js";
import { TeamObject, type NameOptions } from "./team-object.js";

/**
 * Handlers run inside `send` and `drain` of any of the team's mailboxes, one at a time, and in order for each sender. A
 * handler may send, and make one-sided calls. It may not wait, nor make a collective call.
 */
export interface Mailbox<Item> {
  /** Outside a handler it may wait for the target to send or drain, so drain before any other wait. It orders nothing. */
  send(image: number, item: Item): void;
  /** Collective. Returns when every item of the team's mailboxes has been handled, those that handlers send included. */
  drain(): void;
  /** Collective. Throws NOT_DRAINED, once it has freed the mailbox, if any item was never handled. */
  free(): void;
  [Symbol.dispose](): void;
}

/** The items for one target. `count` and `room` are in elements. */
interface SendBuffer {
  readonly elements: TypedArray;
  readonly bytes: Uint8Array;
  count: number;
  /** The elements beyond one for each item. */
  surplus: number;
  /** 0 for bigints and plain data, which keeps them from the path for numbers. */
  readonly room: number;
}

/** Each item of plain data follows its length. */
const LENGTH_BYTES = 4;

export class AnyMailbox extends TeamObject implements Mailbox<unknown> {
  private readonly handler: (items: unknown, from: number) => void;
  private readonly aggregator: Aggregator;
  /** By index in the team. */
  private readonly buffers: (SendBuffer | undefined)[];

  /** `type` is null for plain data. */
  constructor(
    group: Group,
    private readonly type: TypeCode | null,
    handler: unknown,
    options?: NameOptions,
  ) {
    const checked = checkFunction(handler);
    if (isAsync(checked)) fail("INVALID_ARGUMENT", "the handler must not be async");
    super(group, "mailbox", 0, options, `mailbox of ${type === null ? "plain data" : TYPE_NAMES[type]}`);
    this.handler = checked;
    const buffers: (SendBuffer | undefined)[] = (this.buffers = Array.from(group.images, () => undefined));
    this.aggregator = new Aggregator(this.block, {
      get buffered() {
        return buffers.reduce((sum, buffer) => sum + (buffer === undefined ? 0 : buffer.count - buffer.surplus), 0);
      },
      deliver: (batch) => (type === null ? this.deliverValues(batch) : this.deliverElements(batch, type)),
      postAll: () => buffers.forEach((_, index) => this.post(index)),
      discard: () => buffers.fill(undefined),
    });
  }

  send(image: number, item: unknown): void {
    const buffer = typeof image === "number" ? this.buffers[image] : undefined;
    if (buffer !== undefined && typeof item === "number" && buffer.count < buffer.room)
      buffer.elements[buffer.count++] = item;
    else this.sendAny(image, item, arguments[2]);
  }

  drain(): void {
    this.beginCollective("drain of", arguments[0]);
    this.aggregator.queue.drain(this);
  }

  /** @internal */
  protected reset(epoch: number): void {
    this.aggregator.reset(epoch);
  }

  private sendAny(image: number, item: unknown, extra: unknown): void {
    this.begin("send on", extra);
    if (typeof image !== "number" || this.buffers[image] === undefined) this.block.target(image).check();
    const { type } = this;
    if (type === null) return this.sendValue(image, item);
    const single = typeof item !== "object" || item === null;
    const length = single ? 1 : reentrant(() => (item as ArrayLike<unknown>).length);
    if (length >>> 0 !== length || item instanceof Handle) {
      fail("INVALID_ARGUMENT", `an item is a scalar or an array of them, not ${show(item)}`);
    }
    // Handlers may run before there is room, and change the program's array.
    const values = single ? [item] : listOf(item as ArrayLike<unknown>, length);
    for (let k = 0; k < length; k++) checkScalar(values[k], type);
    if (length === 0) return;
    const buffer = this.reserve(image, length);
    buffer.surplus += length - 1;
    for (let k = 0; k < length; k++) storeElement(buffer.elements, type, buffer.count++, values[k] as number);
  }

  private sendValue(image: number, item: unknown): void {
    const bytes = reentrant(() => serialize(item, Infinity, briefCopy));
    const buffer = this.reserve(image, LENGTH_BYTES + bytes.length);
    for (let k = 0; k < LENGTH_BYTES; k++) (buffer.elements as NumberArray)[buffer.count++] = bytes.length >>> (8 * k);
    copyBytes(buffer.bytes, buffer.count, bytes, 0, bytes.length);
    buffer.count += bytes.length;
    buffer.surplus += LENGTH_BYTES + bytes.length - 1;
  }

  /** The target's buffer, with room for so many elements. If a handler throws meanwhile, the item is not sent. */
  private reserve(index: number, count: number): SendBuffer {
    const { buffers, aggregator } = this;
    const fits = (buffer: SendBuffer | undefined): buffer is SendBuffer =>
      buffer !== undefined && buffer.count + count <= buffer.elements.length;
    if (fits(buffers[index])) return buffers[index];
    this.block.target(index).check();
    this.post(index);
    aggregator.makeRoom(index);
    if (fits(buffers[index])) return buffers[index];
    // Handlers may have sent to the same target.
    this.post(index);
    if (fits(buffers[index])) return buffers[index];
    const type = this.type ?? TypeCode.U8;
    const elements = new ARRAY[type](Math.max(count, aggregator.batchBytes / SIZE[type]));
    const room = this.type === null || isBigInt(type) ? 0 : elements.length;
    return (buffers[index] = { elements, bytes: new Uint8Array(elements.buffer), count: 0, surplus: 0, room });
  }

  private post(index: number): void {
    const buffer = this.buffers[index];
    if (buffer === undefined || buffer.count === 0) return;
    const { bytes, count, surplus, elements } = buffer;
    buffer.count = buffer.surplus = 0;
    this.aggregator.post(index, bytes.subarray(0, count * elements.BYTES_PER_ELEMENT), count - surplus);
    // It was made for one long item.
    if (buffer.bytes.length > this.aggregator.batchBytes) this.buffers[index] = undefined;
  }

  private deliverElements(batch: Batch, type: TypeCode): void {
    const { handler } = this;
    batch.at = batch.length;
    batch.items = 0;
    handler(new ARRAY[type](batch.views.buffer), this.block.group.indexOf(batch.from));
  }

  private deliverValues(batch: Batch): void {
    const { handler } = this;
    const { bytes, data } = batch.views;
    const from = this.block.group.indexOf(batch.from);
    while (batch.at < batch.length) {
      const start = batch.at + LENGTH_BYTES;
      batch.at = start + data.getUint32(batch.at, true);
      batch.items--;
      handler(deserialize(bytes.subarray(start, batch.at)), from);
    }
  }
}
