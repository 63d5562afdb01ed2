import { Port } from "../../assembly/port.js";
import type { Futex } from "./futex.js";

export const enum Status {
  Running,
  Stopped,
  Failed,
}

/** Counters that the progress thread keeps for each image. */
export const enum Stat {
  Messages,
  WireBytes,
}

/** Words in a cache line. */
export const LINE = 16;

/** The words on which an image sleeps. Every thread in reach of the image can ring them. */
const enum DoorbellWord {
  Rings = 0,
  Asleep = (Port.Asleep - Port.Rings) / 4,
  Alarm = (Port.Alarm - Port.Rings) / 4,
  /** Of a process's first image: how many lost processes its process has stopped reading. */
  LossesSettled = 2 * LINE - 1,
}
export const DOORBELL_BYTES = 2 * LINE * 4;

const enum Shared {
  Endings,
  Failures,
  StopRequested,
  AbortedCall,
}
const enum Own {
  Inspect,
  Backlog,
  Stats = LINE,
}
const OWN_WORDS = 2 * LINE;

/** How every image of the job stands, as far as this process has heard; and how images in reach are woken. */
export class Control {
  /** By image, for the whole job. Only `end` writes it. */
  readonly status: Int32Array;
  /** Runs just before a failure shows. */
  onFailure = (): void => undefined;
  private readonly words: Int32Array;
  private readonly counters: Float64Array;

  /** The process runs `count` images, from `first` on. `doorbells` go by image. */
  constructor(
    buffer: SharedArrayBuffer,
    readonly first: number,
    readonly count: number,
    private readonly doorbells: readonly (Int32Array | undefined)[],
    private readonly futex: Futex,
  ) {
    const words = LINE + count * OWN_WORDS;
    this.words = new Int32Array(buffer, 0, words);
    this.counters = new Float64Array(buffer, 0, words / 2);
    this.status = new Int32Array(buffer, words * 4);
  }

  static bytes(images: number, count: number): number {
    return (LINE + count * OWN_WORDS + images) * 4;
  }

  /** Rises with each image that is known to have stopped or failed. A wait that depends on others watches this. */
  get endings(): number {
    return this.words[Shared.Endings];
  }

  /** Rises with each image that is known to have failed. */
  get failures(): number {
    return this.words[Shared.Failures];
  }

  get stopRequested(): boolean {
    return Atomics.load(this.words, Shared.StopRequested) !== 0;
  }

  requestStop(): void {
    Atomics.store(this.words, Shared.StopRequested, 1);
  }

  /** The number of the latest served call that was aborted. */
  get abortedCall(): number {
    return Atomics.load(this.words, Shared.AbortedCall);
  }

  abortCall(serial: number): void {
    Atomics.store(this.words, Shared.AbortedCall, serial);
    this.wakeOwn();
  }

  statusOf(image: number): Status {
    return Atomics.load(this.status, image);
  }

  /** Records that an image has ended, and lets every wait look again. A stopped image can still fail. */
  end(image: number, status: Status.Stopped | Status.Failed): void {
    if (this.statusOf(image) >= status) return;
    for (let k = 0; k < this.count; k++) Atomics.store(this.doorbells[this.first + k]!, DoorbellWord.Alarm, 1);
    // The counts rise before the status is stored, so that whoever sees the status finds them changed. They rise again
    // after it, so that whoever saw them rise and found no status looks once more.
    this.countEnding(status);
    if (status === Status.Failed) this.onFailure();
    Atomics.store(this.status, image, status);
    this.countEnding(status);
    this.wakeOwn();
  }

  /** Call this after an atomic write that `image` may be waiting for. */
  wake(image: number): void {
    const doorbell = this.doorbells[image]!;
    if (Atomics.load(doorbell, DoorbellWord.Asleep) === 0) return;
    Atomics.add(doorbell, DoorbellWord.Rings, 1);
    this.futex.notify(doorbell, DoorbellWord.Rings);
  }

  /** Wakes every image in reach. */
  wakeAll(): void {
    this.doorbells.forEach((_, image) => this.wake(image));
  }

  /** Whether `image` is past the spinning part of a wait. */
  isAsleep(image: number): boolean {
    return Atomics.load(this.doorbells[image]!, DoorbellWord.Asleep) !== 0;
  }

  setAsleep(image: number, asleep: boolean): void {
    Atomics.store(this.doorbells[image]!, DoorbellWord.Asleep, asleep ? 1 : 0);
  }

  /** Read this before the last look at a condition, and pass it to `sleep`, so that no wake is lost. */
  bell(image: number): number {
    return Atomics.load(this.doorbells[image]!, DoorbellWord.Rings);
  }

  /** It may return early. */
  sleep(image: number, bell: number, milliseconds: number): void {
    this.futex.wait(this.doorbells[image]!, DoorbellWord.Rings, bell, milliseconds);
  }

  /** Of the process whose first image is `first`, which must be in reach. */
  lossesSettled(first: number): number {
    return Atomics.load(this.doorbells[first]!, DoorbellWord.LossesSettled);
  }

  settleLoss(): void {
    Atomics.add(this.doorbells[this.first]!, DoorbellWord.LossesSettled, 1);
  }

  /** Asks `image` to look at its condition again and, if it must still wait, to say what for. */
  inspect(image: number, serial: number): void {
    Atomics.store(this.words, this.own(image) + Own.Inspect, serial);
    this.wake(image);
  }

  inspection(image: number): number {
    return Atomics.load(this.words, this.own(image) + Own.Inspect);
  }

  /** Whether messages for `image` have reached this process, and wait for room in its inbox. */
  hasBacklog(image: number): boolean {
    return Atomics.load(this.words, this.own(image) + Own.Backlog) !== 0;
  }

  setBacklog(image: number, backlog: boolean): void {
    Atomics.store(this.words, this.own(image) + Own.Backlog, backlog ? 1 : 0);
  }

  stat(image: number, stat: Stat): number {
    return this.counters[(this.own(image) + Own.Stats) / 2 + stat];
  }

  addStat(image: number, stat: Stat, amount: number): void {
    this.counters[(this.own(image) + Own.Stats) / 2 + stat] += amount;
  }

  private countEnding(status: Status): void {
    if (status === Status.Failed) Atomics.add(this.words, Shared.Failures, 1);
    Atomics.add(this.words, Shared.Endings, 1);
  }

  private wakeOwn(): void {
    for (let k = 0; k < this.count; k++) this.wake(this.first + k);
  }

  private own(image: number): number {
    return LINE + (image - this.first) * OWN_WORDS;
  }
}
