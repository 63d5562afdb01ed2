// The unexpected messages, or the posted receives, that the port's lists do not hold. An index is made when a search
// first needs it, so that no search walks a list.

import { ANY } from "./request.js";

interface Addressed {
  readonly context: number;
  readonly from: number;
  readonly tag: number;
}

/** The bits of an index's number say what its keys are made of. Index 0 is one list of all. */
const enum By {
  From = 1,
  Tag = 2,
  Both = 3,
}

/** A place in a circular list, whose head is a link without an entry. */
class ListNode<Item> {
  previous: ListNode<Item> = this;
  next: ListNode<Item> = this;

  constructor(readonly entry: OverflowEntry<Item> | null) {}
}

interface OverflowEntry<Item> {
  readonly item: Item;
  readonly serial: number;
  /** By index. */
  readonly links: ListNode<Item>[];
}

export class Overflows<Item extends Addressed> {
  private readonly byContext = new Map<number, Overflow<Item>>();
  private readonly entries = new Map<Item, OverflowEntry<Item>>();

  /** `count` hears that a context has so many more items here. */
  constructor(private readonly count: (context: number, change: number) => void) {}

  of(context: number): Overflow<Item> | undefined {
    return this.entries.size === 0 ? undefined : this.byContext.get(context);
  }

  /** The oldest first. */
  items(): Item[] {
    return [...this.entries.keys()];
  }

  add(item: Item): void {
    let list = this.of(item.context);
    if (list === undefined) this.byContext.set(item.context, (list = new Overflow()));
    this.entries.set(item, list.add(item));
    this.count(item.context, 1);
  }

  /** Adds items that are older than those of their contexts here. */
  prepend(items: readonly Item[]): void {
    const contexts = new Set(items.map(({ context }) => context));
    const later = [...contexts].flatMap((context) => this.of(context)?.entries() ?? []).map(({ item }) => item);
    for (const item of later) this.remove(item);
    for (const item of items.concat(later)) this.add(item);
  }

  remove(item: Item): void {
    const list = this.of(item.context)!;
    list.remove(this.entries.get(item)!);
    this.entries.delete(item);
    if (list.size === 0) this.byContext.delete(item.context);
    this.count(item.context, -1);
  }
}

/** Those of one context. */
class Overflow<Item extends Addressed> {
  size = 0;
  private serial = 0;
  private readonly indices: (Map<number, ListNode<Item>> | undefined)[] = [new Map()];

  /** The oldest first. */
  entries(): OverflowEntry<Item>[] {
    const entries = [];
    for (let link = this.indices[0]!.get(0)?.next; link?.entry; link = link.next) entries.push(link.entry);
    return entries;
  }

  add(item: Item): OverflowEntry<Item> {
    const entry = { item, serial: this.serial++, links: [] };
    for (let by = 0; by < this.indices.length; by++) if (this.indices[by] !== undefined) this.link(by, entry);
    this.size++;
    return entry;
  }

  remove({ item, links }: OverflowEntry<Item>): void {
    for (let by = 0; by < links.length; by++) {
      if (links[by] === undefined) continue;
      const { previous, next } = links[by];
      previous.next = next;
      next.previous = previous;
      if (previous === next) this.indices[by]!.delete(keyOf(by, item.from, item.tag));
    }
    this.size--;
  }

  /** Among messages: the oldest that a receive would take. */
  messageFor(from: number, tag: number): OverflowEntry<Item> | null {
    return this.first((from === ANY ? 0 : By.From) | (tag === ANY ? 0 : By.Tag), from, tag);
  }

  /** Among receives: the oldest that would take a message. */
  receiveFor(from: number, tag: number): OverflowEntry<Item> | null {
    let oldest: OverflowEntry<Item> | null = null;
    for (let named = 0; named <= By.Both; named++) {
      const entry = this.first(By.Both, named & By.From ? from : ANY, named & By.Tag ? tag : ANY);
      if (entry !== null && (oldest === null || entry.serial < oldest.serial)) oldest = entry;
    }
    return oldest;
  }

  private first(by: number, from: number, tag: number): OverflowEntry<Item> | null {
    if (this.indices[by] === undefined) {
      this.indices[by] = new Map();
      for (const entry of this.entries()) this.link(by, entry);
    }
    return this.indices[by].get(keyOf(by, from, tag))?.next.entry ?? null;
  }

  private link(by: number, entry: OverflowEntry<Item>): void {
    const index = this.indices[by]!;
    const key = keyOf(by, entry.item.from, entry.item.tag);
    let head = index.get(key);
    if (head === undefined) index.set(key, (head = new ListNode<Item>(null)));
    const link = (entry.links[by] = new ListNode(entry));
    link.previous = head.previous;
    link.next = head;
    head.previous.next = link;
    head.previous = link;
  }
}

/** Senders are below 2^20, and either number may be -1. */
function keyOf(by: number, from: number, tag: number): number {
  return by === By.Both ? tag * 2 ** 21 + from : by === By.From ? from : by === By.Tag ? tag : 0;
}
