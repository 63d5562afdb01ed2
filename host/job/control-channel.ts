import { MAX_MESSAGE, type Link } from "../../transport/net/links/link.js";
import { deserialize, serialize } from "../base/serialize.js";

/** One end of the connection between a process and the coordinator. It carries plain data, in order. */
export interface ControlChannel<In, Out> {
  send(message: Out): void;
  /** May be called again, to change the handlers. `onClose` is not called after `close`. */
  start(onMessage: (message: In) => void, onClose: (reason: string) => void): void;
  close(): void;
}

/** The purpose with which a process dials its coordinator. */
export const JOIN = "join";

/** The first byte of each piece of a message. */
const enum Piece {
  Last,
  More,
}
const PIECE_BYTES = Math.min(2 ** 20, MAX_MESSAGE - 1);

export function channelOver<In, Out>(link: Link): ControlChannel<In, Out> {
  let pieces: Uint8Array[] = [];
  return {
    send(message) {
      const bytes = serialize(message);
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        const more = at + PIECE_BYTES < bytes.length;
        link.send(concatenate([Uint8Array.of(more ? Piece.More : Piece.Last), bytes.subarray(at, at + PIECE_BYTES)]));
      }
    },
    start(onMessage, onClose) {
      link.start((bytes) => {
        pieces.push(new Uint8Array(bytes.subarray(1)));
        if (bytes[0] === Piece.More) return;
        const whole = concatenate(pieces);
        pieces = [];
        let message: In;
        try {
          message = deserialize(whole) as In;
          if (typeof (message as { kind: unknown }).kind !== "string") throw new TypeError("no kind");
        } catch {
          link.destroy();
          return onClose("it carried a bad control message");
        }
        onMessage(message);
      }, onClose);
    },
    close: () => link.close(),
  };
}

/** Both ends of a channel within one thread. Each must be started before the thread's current task ends. */
export function channelPair<A, B>(): [ControlChannel<A, B>, ControlChannel<B, A>] {
  const handlers: (((message: never) => void) | null)[] = [null, null];
  const end = <In, Out>(side: number): ControlChannel<In, Out> => ({
    send: (message) => queueMicrotask(() => handlers[1 - side]?.(message as never)),
    start: (onMessage) => void (handlers[side] = onMessage),
    close: () => void (handlers[side] = null),
  });
  return [end(0), end(1)];
}

export function concatenate(parts: readonly Uint8Array[]): Uint8Array {
  if (parts.length === 1) return parts[0];
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}
