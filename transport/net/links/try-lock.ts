const enum Holder {
  Progress,
  Nobody,
  Image,
  /** The progress thread gets it next. */
  ImageAndWanted,
}

/** About as long as a short write to a socket takes. */
const LOOKS = 2000;

/**
 * A lock between the progress thread, which holds it at first, and the images. Nobody sleeps on it: an image never waits
 * while it holds it, and the progress thread is rung when its turn has come.
 */
export class TryLock {
  constructor(
    private readonly words: Int32Array,
    private readonly index: number,
  ) {}

  /** Whether it is the images', and the progress thread has not asked for it. */
  get offered(): boolean {
    const holder = Atomics.load(this.words, this.index);
    return holder === Holder.Nobody || holder === Holder.Image;
  }

  get inUse(): boolean {
    return Atomics.load(this.words, this.index) === Holder.Image;
  }

  /** For the progress thread, which must hold it. */
  offer(): void {
    Atomics.store(this.words, this.index, Holder.Nobody);
  }

  /** Gives it to the progress thread. Returns false if that must wait for an image to `release` it. */
  claim(): boolean {
    for (;;) {
      const holder = Atomics.load(this.words, this.index);
      const next = holder >= Holder.Image ? Holder.ImageAndWanted : Holder.Progress;
      if (Atomics.compareExchange(this.words, this.index, holder, next) === holder) return next === Holder.Progress;
    }
  }

  /** For an image. If `patient`, it waits a moment for another image. */
  take(patient = false): boolean {
    for (let looks = patient ? LOOKS : 1; looks > 0; looks--) {
      const holder = Atomics.compareExchange(this.words, this.index, Holder.Nobody, Holder.Image);
      if (holder !== Holder.Image) return holder === Holder.Nobody;
    }
    return false;
  }

  /** Returns false if it went to the progress thread, which the caller must then wake. */
  release(): boolean {
    if (Atomics.compareExchange(this.words, this.index, Holder.Image, Holder.Nobody) === Holder.Image) return true;
    Atomics.store(this.words, this.index, Holder.Progress);
    return false;
  }
}
