// Active messages: items are gathered for each target, and a handler runs on them there.

import { copyBytes } from "../../transport/copy/bytes.js";
import { storeElement } from "../../transport/copy/element.js";
import { briefCopy } from "../../transport/copy/slab.js";
import { ARRAY, isBigInt, SIZE, TypeCode, type NumberArray, type TypedArray } from "../../transport/memory/types.js";
import { checkFunction, isAsync, listOf } from "../base/arguments.js";
import { begin, fail, reentrant } from "../base/call.js";
import { checkScalar, TYPE_NAMES } from "../base/elements.js";
import { Handle } from "../base/handle.js";
import { show } from "../base/phrases.js";
import { deserialize, serialize } from "../base/serialize.js";
import { drain } from "../rma/order.js";
import type { Group } from "../teams/group.js";
import { Batches } from "./batches.js";
import type { Batch } from "./post-office.js";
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
  /** Collective. Items that were not drained are dropped. */
  free(): void;
  [Symbol.dispose](): void;
}

/** The items for one target. `count` and `room` are in elements. */
interface Lane {
  readonly elements: TypedArray;
  readonly bytes: Uint8Array;
  count: number;
  /** 0 for bigints and plain data, which keeps them from the path for numbers. */
  readonly room: number;
}

/** Each item of plain data follows its length. */
const LENGTH_BYTES = 4;

export class AnyMailbox extends TeamObject implements Mailbox<unknown> {
  private readonly handler: (items: unknown, from: number) => void;
  private readonly batches: Batches;
  /** By index in the team. */
  private readonly lanes: (Lane | undefined)[];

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
    const lanes: (Lane | undefined)[] = (this.lanes = Array.from(group.images, () => undefined));
    this.batches = new Batches(this.block, {
      get holding() {
        return lanes.some((lane) => lane?.count);
      },
      deliver: (batch) => (type === null ? this.deliverValues(batch) : this.deliverElements(batch, type)),
      postAll: () => lanes.forEach((_, index) => this.post(index)),
      discard: () => lanes.fill(undefined),
    });
  }

  send(image: number, item: unknown): void {
    const lane = typeof image === "number" ? this.lanes[image] : undefined;
    if (lane !== undefined && typeof item === "number" && lane.count < lane.room) lane.elements[lane.count++] = item;
    else this.sendAny(image, item, arguments[2]);
  }

  drain(): void {
    this.begin("drain of", arguments[0]);
    this.batches.office.drain(this);
  }

  override free(): void {
    begin("free of", this, arguments[0]);
    // Nothing may arrive for a tag that has been forgotten.
    drain();
    super.free();
  }

  private sendAny(image: number, item: unknown, extra: unknown): void {
    this.begin("send on", extra);
    if (this.lanes[image] === undefined || typeof image !== "number") this.block.target(image).check();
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
    const lane = this.reserve(image, length);
    for (let k = 0; k < length; k++) storeElement(lane.elements, type, lane.count++, values[k] as number);
  }

  private sendValue(image: number, item: unknown): void {
    const bytes = reentrant(() => serialize(item, Infinity, briefCopy));
    const lane = this.reserve(image, LENGTH_BYTES + bytes.length);
    for (let k = 0; k < LENGTH_BYTES; k++) (lane.elements as NumberArray)[lane.count++] = bytes.length >>> (8 * k);
    copyBytes(lane.bytes, lane.count, bytes, 0, bytes.length);
    lane.count += bytes.length;
  }

  /** The target's lane, with room for so many elements. If a handler throws meanwhile, the item is not sent. */
  private reserve(index: number, count: number): Lane {
    const { lanes, batches } = this;
    const fits = (lane: Lane | undefined): lane is Lane =>
      lane !== undefined && lane.count + count <= lane.elements.length;
    if (fits(lanes[index])) return lanes[index];
    this.block.target(index).check();
    this.post(index);
    batches.makeRoom(index);
    if (fits(lanes[index])) return lanes[index];
    // Handlers may have sent to the same target.
    this.post(index);
    if (fits(lanes[index])) return lanes[index];
    const type = this.type ?? TypeCode.U8;
    const elements = new ARRAY[type](Math.max(count, batches.batchBytes / SIZE[type]));
    const room = this.type === null || isBigInt(type) ? 0 : elements.length;
    return (lanes[index] = { elements, bytes: new Uint8Array(elements.buffer), count: 0, room });
  }

  private post(index: number): void {
    const lane = this.lanes[index];
    if (lane === undefined || lane.count === 0) return;
    this.batches.post(index, lane.bytes, lane.count * lane.elements.BYTES_PER_ELEMENT);
    lane.count = 0;
    // It was made for one long item.
    if (lane.bytes.length > this.batches.batchBytes) this.lanes[index] = undefined;
  }

  private deliverElements(batch: Batch, type: TypeCode): void {
    const { handler } = this;
    batch.at = batch.length;
    handler(new ARRAY[type](batch.bytes.buffer, 0, batch.length / SIZE[type]), this.block.group.indexOf(batch.from));
  }

  private deliverValues(batch: Batch): void {
    const { handler } = this;
    const { bytes, length } = batch;
    const data = new DataView(bytes.buffer);
    const from = this.block.group.indexOf(batch.from);
    while (batch.at < length) {
      const start = batch.at + LENGTH_BYTES;
      batch.at = start + data.getUint32(batch.at, true);
      handler(deserialize(bytes.subarray(start, batch.at)), from);
    }
  }
}
