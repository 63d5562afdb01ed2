// Tells whatever relies on some of a compiled program's memory that its frame has returned, or its block is freed.

/** `freed` tells a block from a frame. */
export type EndListener = (name: string | undefined, freed: boolean) => void;

interface Reliance {
  readonly address: number;
  readonly onEnd: EndListener;
}

export class WatchedMemory {
  /** These two go by key, and are apart because the stack moves at almost every call. */
  private readonly inFrames = new Map<string, Reliance & { readonly name: string | undefined }>();
  private readonly elsewhere = new Map<string, Reliance>();

  addInFrame(key: string, address: number, name: string | undefined, onEnd: EndListener): void {
    this.inFrames.set(key, { address, name, onEnd });
  }

  add(key: string, address: number, onEnd: EndListener): void {
    this.elsewhere.set(key, { address, onEnd });
  }

  remove(key: string): boolean {
    return this.inFrames.delete(key) || this.elsewhere.delete(key);
  }

  stackMoved(pointer: number): void {
    if (this.inFrames.size === 0) return;
    for (const [key, { address, name, onEnd }] of this.inFrames)
      if (address < pointer && this.remove(key)) onEnd(name, false);
  }

  freed(low: number, high: number, name: string | undefined): void {
    for (const [key, { address, onEnd }] of this.elsewhere) {
      if (address >= low && address < high && this.remove(key)) onEnd(name, true);
    }
  }
}
