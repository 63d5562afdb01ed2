// Gives each of MPI's messages one name at both its ends. Those with one envelope are matched in the order of their sends.

import { self } from "../../rma/image.js";
import type { MpiObserver } from "../../rma/observer.js";

export interface MessageListener {
  sent(message: string, to: number, bytes: number): void;
  /** A probe `leaves` the message for a receive. */
  arrived(message: string, leaves: boolean, from: number): void;
}

const LEFT = "?";

export function messageCalls(listeners: readonly MessageListener[]): MpiObserver {
  /** By envelope: how many there have been. */
  const [sent, matched] = [new Map<string, number>(), new Map<string, number>()];
  const next = (counts: Map<string, number>, envelope: string, step = 1): string => {
    const count = counts.get(envelope) ?? 0;
    counts.set(envelope, count + step);
    return `${envelope} ${count}`;
  };
  return {
    sending(context, to, tag, bytes) {
      const message = next(sent, `message ${self.image} ${to} ${context} ${tag}`);
      for (const listener of listeners) listener.sent(message, to, bytes);
    },
    matched: (context, from, tag, leaves) =>
      next(matched, `message ${from} ${self.image} ${context} ${tag}`, leaves ? 0 : 1) + (leaves ? LEFT : ""),
    received(name) {
      const from = Number(name.split(" ")[1]);
      for (const listener of listeners) listener.arrived(name.replace(LEFT, ""), name.endsWith(LEFT), from);
    },
  };
}
