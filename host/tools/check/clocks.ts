import { Pairing } from "../../rma/observer.js";

/** The vector clocks of a job: `of[i][j]` is the last stretch of image j that happened before image i's present. */
export class Clocks {
  readonly of: Int32Array[];
  private readonly joined = new Map<string, { clock: Int32Array; acquires: number }>();
  private readonly queued = new Map<string, { clocks: Int32Array[]; head: number }>();

  constructor(images: number) {
    this.of = Array.from({ length: images }, (_, image) => {
      const clock = new Int32Array(images);
      clock[image] = 1;
      return clock;
    });
  }

  release(image: number, key: string, pairing: Pairing): void {
    const clock = this.of[image];
    if (pairing === Pairing.Queue) {
      const queue = this.queued.get(key) ?? { clocks: [], head: 0 };
      this.queued.set(key, queue);
      queue.clocks.push(clock.slice());
    } else {
      const known = this.joined.get(key);
      if (known === undefined) this.joined.set(key, { clock: clock.slice(), acquires: 0 });
      else join(known.clock, clock);
    }
    clock[image]++;
  }

  acquire(image: number, key: string, pairing: Pairing, count: number): void {
    if (pairing === Pairing.Queue || pairing === Pairing.Peek) {
      const queue = this.queued.get(key);
      if (queue === undefined) return;
      for (const clock of queue.clocks.slice(queue.head, queue.head + count)) join(this.of[image], clock);
      if (pairing === Pairing.Queue && (queue.head += count) >= queue.clocks.length) this.queued.delete(key);
      else if (queue.head * 2 > queue.clocks.length)
        this.queued.set(key, { clocks: queue.clocks.slice(queue.head), head: 0 });
      return;
    }
    const known = this.joined.get(key);
    if (known === undefined) return;
    join(this.of[image], known.clock);
    if (pairing === Pairing.Gathering && ++known.acquires === count) this.joined.delete(key);
  }
}

function join(clock: Int32Array, other: Int32Array): void {
  for (let image = 0; image < clock.length; image++) if (other[image] > clock[image]) clock[image] = other[image];
}
