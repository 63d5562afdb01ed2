import { ANY, type Message } from "./request.js";

interface Link {
  readonly message: Message;
  next: Link | null;
}

/** The unexpected messages of one context that came when the port had no node for them, the oldest first. */
export class Overflow {
  private first: Link | null = null;
  private last: Link | null = null;

  get empty(): boolean {
    return this.first === null;
  }

  add(message: Message): void {
    const link = { message, next: null };
    if (this.last === null) this.first = link;
    else this.last.next = link;
    this.last = link;
  }

  find(from: number, tag: number): Message | undefined {
    for (let link = this.first; link !== null; link = link.next) {
      const { message } = link;
      if ((from === ANY || from === message.from) && (tag === ANY || tag === message.tag)) return message;
    }
    return undefined;
  }

  /** Removes at most `most` of those for which `doomed` holds, and gives them. */
  remove(doomed: (message: Message) => boolean, most: number): Message[] {
    const removed = [];
    for (let before: Link | null = null, link = this.first; link !== null && removed.length < most; link = link.next) {
      if (!doomed(link.message)) {
        before = link;
        continue;
      }
      removed.push(link.message);
      if (before === null) this.first = link.next;
      else before.next = link.next;
      if (link === this.last) this.last = before;
    }
    return removed;
  }
}
