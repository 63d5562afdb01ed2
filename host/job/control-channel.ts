import type { Link } from "../../transport/net/links/link.js";
import { forEachFragment } from "../../transport/shm/fragments.js";
import { deserialize, serialize } from "../base/serialize.js";
import { concatenate } from "./lines.js";
import type { ToCoordinator, ToProcess } from "./messages.js";

/** One end of the connection between a process and the coordinator. It carries plain data, in order. */
interface ControlChannel<In, Out> {
  send(message: Out): void;
  /** May be called again, to change the handlers. `onClose` is not called after `close`. */
  start(onMessage: (message: In) => void, onClose: (reason: string) => void): void;
  close(): void;
}
export type CoordinatorEnd = ControlChannel<ToCoordinator, ToProcess>;
export type ProcessEnd = ControlChannel<ToProcess, ToCoordinator>;

/** The purposes with which a process, and a tab that has no rank yet, dial the coordinator. */
export const JOIN = "join";
export const TAB = "tab";

const FRAGMENT_BYTES = 2 ** 20;

/** Each fragment follows a byte that says whether there are more. */
export function channelOver<In, Out>(link: Link): ControlChannel<In, Out> {
  const fragments: Uint8Array[] = [];
  return {
    send(message) {
      const bytes = serialize(message);
      forEachFragment(bytes.length, FRAGMENT_BYTES, (start, end) => {
        link.send(concatenate([Uint8Array.of(end < bytes.length ? 1 : 0), bytes.subarray(start, end)]));
      });
    },
    start(onMessage, onClose) {
      link.start((bytes) => {
        fragments.push(new Uint8Array(bytes.subarray(1)));
        if (bytes[0] === 1) return;
        let message: In;
        try {
          message = deserialize(concatenate(fragments.splice(0))) as In;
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

/** Both ends of a channel within one thread. An end gets nothing that was sent before its `start`. */
export function channelPair(): [CoordinatorEnd, ProcessEnd] {
  const handlers: (((message: never) => void) | null)[] = [null, null];
  const end = <In, Out>(side: number): ControlChannel<In, Out> => ({
    send: (message) => queueMicrotask(() => handlers[1 - side]?.(message as never)),
    start: (onMessage) => void (handlers[side] = onMessage),
    close: () => void (handlers[side] = null),
  });
  return [end(0), end(1)];
}
