import { copyBytes, uncleared } from "../../transport/copy/bytes.js";
import type { Link } from "../../transport/net/links/link.js";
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

/** The byte before each fragment. A message's long arrays come first, each after its length, and then the rest of it. */
const enum Fragment {
  Last,
  More,
  ArrayLength,
  ArrayPart,
}

/**
 * A long message leaves as the link has room for it, so that neither end stalls or misses a heartbeat. Its arrays must
 * therefore not change after `send`.
 */
export function channelOver<In, Out>(link: Link): ControlChannel<In, Out> {
  const unsent: Generator<Uint8Array>[] = [];
  const sendWhile = (mayGoOn: () => boolean): void => {
    while (unsent.length > 0 && !link.closed && mayGoOn()) {
      const { done, value } = unsent[0].next();
      if (done) unsent.shift();
      else link.send(value);
    }
  };
  const drain = (link.onDrain = () => sendWhile(() => link.hasRoom()));
  const assembler = new Assembler();
  return {
    send(message) {
      const arrays: Uint8Array[] = [];
      if (!link.closed) unsent.push(fragmentsOf(serialize(message, Infinity, undefined, arrays), arrays));
      drain();
    },
    start(onMessage, onClose) {
      link.start((bytes) => {
        let message: In | undefined;
        try {
          message = assembler.add(bytes) as In | undefined;
        } catch {
          link.destroy();
          return onClose("it carried a bad control message");
        }
        if (message !== undefined) onMessage(message);
      }, onClose);
    },
    close() {
      sendWhile(() => true);
      link.close();
    },
  };
}

function* fragmentsOf(bytes: Uint8Array, arrays: readonly Uint8Array[]): Generator<Uint8Array> {
  const fragment = (kind: Fragment, source: Uint8Array, start: number): Uint8Array => {
    const length = Math.min(FRAGMENT_BYTES, source.length - start);
    const framed = new Uint8Array(uncleared(1 + length));
    framed[0] = kind;
    copyBytes(framed, 1, source, start, length);
    return framed;
  };
  for (const array of arrays) {
    yield fragment(Fragment.ArrayLength, serialize(array.length), 0);
    for (let start = 0; start < array.length; start += FRAGMENT_BYTES) yield fragment(Fragment.ArrayPart, array, start);
  }
  for (let start = 0; start < bytes.length; start += FRAGMENT_BYTES) {
    yield fragment(start + FRAGMENT_BYTES < bytes.length ? Fragment.More : Fragment.Last, bytes, start);
  }
}

class Assembler {
  private readonly parts: Uint8Array[] = [];
  private readonly arrays: Uint8Array[] = [];
  /** Bytes that the latest array lacks. */
  private missing = 0;

  /** Gives the message that this fragment completes, if it does. Throws if it is not one of a message. */
  add(fragment: Uint8Array): object | undefined {
    const [kind, data] = [fragment[0] as Fragment, fragment.subarray(1)];
    if (kind === Fragment.ArrayPart ? data.length > this.missing : this.missing > 0) throw new RangeError("bad array");
    if (kind === Fragment.ArrayLength) {
      const array = new Uint8Array(uncleared(deserialize(data) as number));
      this.missing = array.length;
      this.arrays.push(array);
    } else if (kind === Fragment.ArrayPart) {
      const array = this.arrays.at(-1)!;
      copyBytes(array, array.length - this.missing, data, 0, data.length);
      this.missing -= data.length;
    } else this.parts.push(new Uint8Array(data));
    if (kind !== Fragment.Last) return undefined;
    const message = deserialize(concatenate(this.parts.splice(0)), this.arrays.splice(0)) as { kind: unknown };
    if (typeof message.kind !== "string") throw new TypeError("no kind");
    return message;
  }
}

/**
 * Both ends of a channel within one thread. A message arrives in a microtask, or sooner if `flush` is called. An end
 * gets nothing that arrives before its `start`.
 */
export function channelPair(): [CoordinatorEnd, ProcessEnd, flush: () => void] {
  const handlers: (((message: never) => void) | null)[] = [null, null];
  const queues: unknown[][] = [[], []];
  const deliver = (side: number): void => {
    while (queues[side].length > 0) {
      const message = queues[side].shift();
      handlers[side]?.(message as never);
    }
  };
  const end = <In, Out>(side: number): ControlChannel<In, Out> => ({
    send: (message) => void (queues[1 - side].push(message), queueMicrotask(() => deliver(1 - side))),
    start: (onMessage) => void (handlers[side] = onMessage),
    close: () => void (handlers[side] = null),
  });
  return [end(0), end(1), () => deliver(1)];
}
