// Gives each of MPI's messages one name at both its ends. An offer may be cancelled, and goes by its serial. The other
// messages with one envelope are matched in the order of their sends, and so are counted.

import { self } from "../../rma/image.js";
import type { MpiObserver, Receipt } from "../../rma/observer.js";

export interface MessageListener {
  sent(message: string, to: number, bytes: number): void;
  /** A probe `leaves` the message for a receive. */
  arrived(message: string, leaves: boolean, from: number, receipt?: Receipt): void;
}

const LEFT = "?";

export function messageCalls(listeners: readonly MessageListener[]): MpiObserver {
  /** By envelope: how many there have been. */
  const [sent, matched] = [new Map<string, number>(), new Map<string, number>()];
  const next = (counts: Map<string, number>, envelope: string, offer: number | undefined, step = 1): string => {
    if (offer !== undefined) return `${envelope} offer ${offer}`;
    const count = counts.get(envelope) ?? 0;
    counts.set(envelope, count + step);
    return `${envelope} ${count}`;
  };
  return {
    sending(context, to, tag, bytes, offer) {
      const message = next(sent, `message ${self.image} ${to} ${context} ${tag}`, offer);
      for (const listener of listeners) listener.sent(message, to, bytes);
    },
    matched: (context, from, tag, leaves, offer) =>
      next(matched, `message ${from} ${self.image} ${context} ${tag}`, offer, leaves ? 0 : 1) + (leaves ? LEFT : ""),
    received(name, receipt) {
      const from = Number(name.split(" ")[1]);
      for (const listener of listeners) listener.arrived(name.replace(LEFT, ""), name.endsWith(LEFT), from, receipt);
    },
  };
}
