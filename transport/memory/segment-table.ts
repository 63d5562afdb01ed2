/** Why an operation changed nothing at its target. The wire uses these numbers too. */
export const enum Fault {
  Failed = 1,
  Stale,
  Private,
  OutOfBounds,
  /** The array of a started get was transferred or shrunk before its data came. It never crosses the wire. */
  Detached,
}

/** The segments that one image can have at a time, and the generations that one slot can go through. */
export const SLOTS = 2 ** 21;
export const GENERATIONS = 2 ** 23;

/** Segments that exist from the start of a job, in generation 1. */
export const enum FixedSlot {
  /** The runtime's own counters and buffers. */
  System,
  /** All that a compiled program can point at, from address 0 to the end of its symmetric heap. */
  Guest,
  Count,
}

const enum SlotField {
  Generation,
  Address,
  Bytes,
  Private,
  Count,
}

/**
 * The ranges of one image's memory that others may name. A name is a slot and a generation, so that an old name
 * never reaches a new allocation. Only the image writes its table; any thread in reach reads it.
 */
export class SegmentTable {
  /** A live slot holds its generation at `SegmentTable.stamp(slot)`; a closed one holds it negated. */
  constructor(readonly words: Int32Array) {}

  static readonly bytes = SLOTS * SlotField.Count * 4;

  static stamp(slot: number): number {
    return slot * SlotField.Count + SlotField.Generation;
  }

  open(slot: number, generation: number, address: number, bytes: number, isPrivate: boolean): void {
    const at = slot * SlotField.Count;
    this.words[at + SlotField.Address] = address;
    this.words[at + SlotField.Bytes] = bytes;
    this.words[at + SlotField.Private] = isPrivate ? 1 : 0;
    Atomics.store(this.words, at + SlotField.Generation, generation);
  }

  close(slot: number): void {
    Atomics.store(this.words, SegmentTable.stamp(slot), -this.lastGeneration(slot));
  }

  lastGeneration(slot: number): number {
    return Math.abs(this.words[SegmentTable.stamp(slot)]);
  }

  /** What keeps another image from this segment, or 0. Takes any numbers. */
  fault(slot: number, generation: number): Fault | 0 {
    const live =
      slot >= 0 && slot < SLOTS && generation > 0 && Atomics.load(this.words, SegmentTable.stamp(slot)) === generation;
    if (!live) return Fault.Stale;
    return this.words[slot * SlotField.Count + SlotField.Private] === 0 ? 0 : Fault.Private;
  }

  address(slot: number): number {
    return this.words[slot * SlotField.Count + SlotField.Address] >>> 0;
  }

  bytes(slot: number): number {
    return this.words[slot * SlotField.Count + SlotField.Bytes] >>> 0;
  }
}
