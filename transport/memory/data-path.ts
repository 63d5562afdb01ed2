import type { List } from "../../assembly/port.js";
import type { OpCode, TypeCode } from "./types.js";

/** The exports of assembly/data-path.ts, where each is described. An address comes back as a signed 32-bit number. */
export type DataPath = {
  watch(word: number, seen: number, turns: number): number;
  ringDoorbell(port: number): void;
  postTo(counter: number): void;
  consumePosts(counter: number, count: number, turns: number): number;

  reservePacket(port: number, length: number): number;
  commitPacket(port: number, packet: number, ...envelope: EnvelopeFields): void;
  peekPacket(port: number, turns: number): number;
  popPacket(port: number): void;

  findUnexpected(port: number, context: number, from: number, tag: number): number;
  probe(port: number, context: number, from: number, tag: number, turns: number): number;
  sortPackets(port: number): number;
  findFollowing(port: number, node: number): number;
  removeFound(port: number): void;
  addUnexpected(port: number, ...envelope: EnvelopeFields): number;
  countOverflow(port: number, context: number, list: List, change: number): void;
  takeOldest(port: number, context: number, list: List): number;
  postReceive(port: number, context: number, from: number, tag: number): number;
  claimReceive(port: number, context: number, from: number, tag: number): number;
  cancelReceive(port: number, node: number): void;

  announceStep(cell: number, step: number, low: number, high: number, info: number): void;
  awaitStep(port: number, cell: number, step: number, turns: number): number;
  takeStep(port: number, cell: number, step: number, low: number, high: number, info: number, turns: number): number;
  wakeMembers(port: number, cell: number): void;
  reduceStep(port: number, cell: number, step: number, op: OpCode, type: TypeCode, bytes: number): void;

  tryStep(port: number, cell: number, low: number, high: number, from: number, bytes: number): number;
  tryReduce(port: number, cell: number, low: number, high: number, op: OpCode, type: TypeCode, bytes: number): number;
  tryGather(port: number, cell: number, low: number, high: number, from: number, bytes: number, into: number): number;
  tryBroadcast(
    port: number,
    cell: number,
    low: number,
    high: number,
    root: number,
    header: number,
    data: number,
  ): number;
  trySend(
    port: number,
    to: number,
    context: number,
    from: number,
    tag: number,
    epoch: number,
    body: number,
    bytes: number,
  ): number;
  tryReceive(port: number, context: number, tag: number, most: number): number;
  takeFreeLock(locks: number, state: number, image: number): number;
  releaseFreely(locks: number, state: number, image: number): number;
};

/** The imports of assembly/patience.ts. */
export interface Patience {
  linger(round: number): boolean;
  wakeWriters(): void;
}

type EnvelopeFields = [context: number, from: number, tag: number, epoch: number, total: number];
