import { copyBytes } from "../../copy/bytes.js";
import { LINE, Stat } from "../../shm/control.js";
import type { LocalProcess } from "../../shm/local-process.js";
import {
  CHUNK,
  FrameBuffer,
  RecordHeader,
  HEADROOM,
  isAnswered,
  MAX_FRAME,
  recordSize,
  ShapeCode,
} from "../protocol/records.js";
import { Doorbell, Peer, RING_BYTES, type WireShare } from "./wire-share.js";

const enum RingWord {
  Tail,
  Head = LINE,
  Lock = LINE + 1,
  End = 2 * LINE,
}

const START = RingWord.End * 4 + HEADROOM;
const END = RING_BYTES - 8;
/** In place of a record: the next one is at the start. */
const WRAP = 0;

/** Takes frames out of a ring: the progress thread, or the image itself on direct sockets. */
export interface Sender {
  ready(peer: number): boolean;
  /** The frame is valid only during the call, and has headroom. */
  send(peer: number, buffer: FrameBuffer, start: number, end: number): void;
}

let gathered: FrameBuffer | undefined;

/** One image's outgoing requests, already as records. The image adds them, and whoever has the lock sends them. */
export class RequestRing {
  readonly buffer: FrameBuffer;
  private readonly words: Int32Array;
  private readonly doorbell: Doorbell;
  /** The processes that the next batch goes to; and by process, the replies that it asks for, or -1. */
  private readonly peers: number[] = [];
  private readonly replies: Int32Array;
  /** For the image: where its records end, published or not. */
  private tail = START;

  constructor(
    private readonly process: LocalProcess,
    private readonly image: number,
    share: WireShare,
  ) {
    const memory = share.rings[image - process.control.first];
    this.buffer = new FrameBuffer(new Uint8Array(memory));
    this.words = new Int32Array(memory);
    this.doorbell = new Doorbell(share);
    this.replies = new Int32Array(process.placement.processes).fill(-1);
  }

  get empty(): boolean {
    return Atomics.load(this.words, RingWord.Head) === Atomics.load(this.words, RingWord.Tail);
  }

  /** Where a record of `size` bytes can go, or -1. `add` must follow. */
  reserve(size: number): number {
    const { tail } = this;
    const head = START + this.words[RingWord.Head];
    if (tail < head) return tail + size + HEADROOM <= head ? tail : -1;
    if (tail + size <= END) return tail;
    if (START + size + HEADROOM > head) return -1;
    this.buffer.bytes[tail] = WRAP;
    return START;
  }

  add(end: number): void {
    this.tail = end;
  }

  /** Lets what has been added leave. */
  publish(): void {
    Atomics.store(this.words, RingWord.Tail, this.tail - START);
  }

  /** Where `size` more bytes of the last record can go, or -1. `extend` must follow. */
  reserveMore(size: number): number {
    return this.tail + size <= END && this.reserve(size) >= 0 ? this.tail : -1;
  }

  /** Makes them part of that record, at `at`, and publishes it. Returns false if it has left, or is leaving. */
  extend(at: number, size: number): boolean {
    const { words, buffer } = this;
    if (Atomics.compareExchange(words, RingWord.Lock, 0, 1) !== 0) return false;
    const here = START + words[RingWord.Head] !== this.tail;
    if (here) {
      words[RingWord.Tail] = (this.tail += size) - START;
      buffer.bytes[at + RecordHeader.Shape] = ShapeCode.Series;
      buffer.view.setInt32(at + RecordHeader.Length, this.tail - at, true);
    }
    Atomics.store(words, RingWord.Lock, 0);
    return here;
  }

  /**
   * Sends the oldest records, in batches of one frame for each process, for as long as `sender` is ready. Returns
   * whether it sent any. An image must have published all, and must nudge the doorbell if it leaves some.
   */
  drain(sender: Sender, byImage: boolean): boolean {
    const { words, peers } = this;
    if (Atomics.compareExchange(words, RingWord.Lock, 0, 1) !== 0) return false;
    const tail = START + Atomics.load(words, RingWord.Tail);
    let start = START + words[RingWord.Head];
    let sent = false;
    while (start !== tail) {
      if (this.buffer.bytes[start] === WRAP) start = START;
      const end = this.chooseBatch(start, tail);
      if (!peers.every(sender.ready, sender)) break;
      this.sendBatch(sender, start, end);
      Atomics.store(words, RingWord.Head, (start = end) - START);
      if (!byImage) this.process.control.wake(this.image);
      sent = true;
    }
    // The start of the ring is still in the image's cache.
    if (byImage && start === tail) {
      words[RingWord.Head] = words[RingWord.Tail] = 0;
      this.tail = START;
    }
    Atomics.store(words, RingWord.Lock, 0);
    return sent;
  }

  /** Sets `peers` and `replies`, and returns where the batch ends. */
  private chooseBatch(start: number, tail: number): number {
    const { peers, replies } = this;
    const { view, bytes } = this.buffer;
    while (peers.length > 0) replies[peers.pop()!] = -1;
    let at = start;
    while (at !== tail && bytes[at] !== WRAP) {
      const size = recordSize(view, at);
      // Short frames let the target apply one while the next is on its way. A quiet may still ride along.
      if (at + size - start > (size > RecordHeader.Body && at > start ? CHUNK : MAX_FRAME)) break;
      const peer = this.peerAt(at);
      if (replies[peer] < 0) {
        replies[peer] = 0;
        peers.push(peer);
      }
      if (isAnswered(bytes[at])) replies[peer]++;
      at += size;
    }
    return at;
  }

  private sendBatch(sender: Sender, start: number, end: number): void {
    const { buffer, doorbell, peers, replies } = this;
    this.process.control.addStat(this.image, Stat.Messages, peers.length);
    for (const peer of peers) {
      doorbell.add(peer, Peer.Sent, 1);
      if (replies[peer] > 0) doorbell.add(peer, Peer.Owed, replies[peer]);
      if (peers.length === 1) return sender.send(peer, buffer, start, end);
      gathered ??= new FrameBuffer(new Uint8Array(HEADROOM + MAX_FRAME));
      let used = HEADROOM;
      for (let at = start, size: number; at < end; at += size) {
        size = recordSize(buffer.view, at);
        if (this.peerAt(at) !== peer) continue;
        copyBytes(gathered.bytes, used, buffer.bytes, at, size);
        used += size;
      }
      sender.send(peer, gathered, HEADROOM, used);
    }
  }

  private peerAt(record: number): number {
    return this.process.placement.processOf(this.buffer.view.getInt32(record + RecordHeader.To, true));
  }
}
