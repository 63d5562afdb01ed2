import { Flag } from "../../assembly/port.js";
import { moveBlock } from "../../transport/copy/across.js";
import { uncleared } from "../../transport/copy/bytes.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { copyIn, copyOut, SHORT_BYTES } from "../../transport/copy/short.js";
import { ARRAY, isComplex, SIZE, type OpCode, type TypeCode, type TypedArray } from "../../transport/memory/types.js";
import type { Views } from "../../transport/memory/views.js";
import { isWasm, SCRATCH_BYTES } from "../../transport/memory/wasm-memory.js";
import { bytesOf, TYPE_NAMES } from "../base/elements.js";
import { self } from "../rma/image.js";
import { Access } from "../rma/observer.js";
import type { Part } from "./parts.js";
import { Signature } from "./signature.js";

const MOST_SHAPES = 256;
const MOST_PLACES = 8;
const shapes = new Map<number, Signature>();

/** As in "f64 [8]". */
export function shapeOf(type: TypeCode, length: number): Signature {
  const key = length * SIZE.length + type;
  let shape = shapes.get(key);
  if (shape === undefined) {
    if (shapes.size === MOST_SHAPES) shapes.clear();
    shapes.set(key, (shape = new Signature(`${TYPE_NAMES[type]} [${length}]`)));
  }
  return shape;
}

/** Data that a collective reads or changes where it lies. Its methods count in bytes, as if the elements were packed. */
export class CollectiveOperand {
  readonly bytes: number;
  /** Where the data starts, if it is one block of this image's memory that others in reach can read; otherwise -1. */
  readonly address: number;
  /** The program's array, if the data is all of a short one that is aligned to 8 bytes. */
  private readonly short: TypedArray | null;
  /** The logarithm of an element's size. */
  private readonly shift: number;
  /** The places that all of it has been packed at. A small collective comes back to the same few. */
  private readonly places: LocalBuffer[] = [];

  constructor(
    readonly buffer: LocalBuffer,
    /** Other images can reach it, so ordering rule 4 applies: read it once all have entered, write it before any leaves. */
    readonly exposed: boolean,
    /** The type and shape, on which the images must agree. */
    readonly shape = shapeOf(buffer.layout.type, buffer.layout.length),
    /** The type as which the elements travel. */
    readonly type = buffer.layout.type,
  ) {
    const { layout } = buffer;
    this.shift = 31 - Math.clz32(SIZE[type]);
    this.bytes = layout.length * SIZE[type];
    const packed = layout.contiguous && layout.type === type;
    const start = buffer.base + layout.offset;
    // A compiled program's aliases of other images' pages follow the scratch areas, and no other process has them.
    this.address = packed && buffer.memory === self.memory && start < self.memory.scratch + SCRATCH_BYTES ? start : -1;
    const { array } = buffer;
    const whole = packed && array?.constructor === ARRAY[type] && !isComplex(type) && array.length === layout.length;
    this.short = whole && this.bytes <= SHORT_BYTES && array.byteOffset % 8 === 0 ? array : null;
  }

  /** Whatever lies in a Wasm memory is exposed, also where the program gives it as a typed array. */
  static of(buffer: LocalBuffer, shape?: Signature): CollectiveOperand {
    const { array, layout } = buffer;
    // No heap starts at address 0, and asking a small array for its buffer is slow.
    const memory = array !== null && array.byteOffset > 0 && self.process.memoryHolding(array.buffer);
    if (memory) buffer = LocalBuffer.inMemory(memory, array.byteOffset, layout);
    return new CollectiveOperand(buffer, buffer.memory !== null, shape);
  }

  static whole(array: TypedArray, type: TypeCode): CollectiveOperand {
    return CollectiveOperand.of(LocalBuffer.whole(array, type));
  }

  /** For the first step of its collective. */
  get flags(): number {
    return this.exposed ? Flag.Exposed : 0;
  }

  /** Copies some of the data to `at` in `target`. */
  read(target: Views, at: number, start = 0, bytes = this.bytes): void {
    const { short, type, shift } = this;
    if (short === null || ((at | start) & 7) !== 0) this.readAny(target, at, start, bytes);
    else copyIn(type, target.of(type), at >>> shift, short, start >>> shift, bytes >>> shift);
  }

  /** Overwrites some of the data with what lies at `at` in `source`. */
  write(source: Views, at: number, start = 0, bytes = this.bytes): void {
    const { short, type, shift } = this;
    if (short === null || ((at | start) & 7) !== 0) this.writeAny(source, at, start, bytes);
    else copyOut(type, short, start >>> shift, source.of(type), at >>> shift, bytes >>> shift);
  }

  /** As `write`, and combines the two. */
  combine(op: OpCode, source: Views, at: number, start: number, bytes: number): void {
    const size = SIZE[this.type];
    self.mover.combine(op, this.buffer, start / size, this.packed(source, at, bytes), 0, bytes / size);
  }

  /** Some of the data, if it lies together. */
  view(start: number, bytes: number): Uint8Array | null {
    const { array, layout } = this.buffer;
    if (this.address >= 0) return self.memory.bytes.subarray(this.address + start, this.address + start + bytes);
    if (array === null || !layout.contiguous || layout.type !== this.type) return null;
    return bytesOf(array).subarray(layout.offset + start, layout.offset + start + bytes);
  }

  /** A private copy of some of the data. */
  copy(start = 0, bytes = this.bytes): CollectiveOperand {
    const { type } = this;
    const copy = LocalBuffer.whole(new Uint8Array(uncleared(bytes)), type);
    self.mover.copy(copy, 0, this.buffer, start / SIZE[type], bytes / SIZE[type]);
    return new CollectiveOperand(copy, false);
  }

  /** Whether the two may have a byte in common. */
  mayOverlap(other: CollectiveOperand): boolean {
    const [store, low, high] = this.extent;
    const [otherStore, otherLow, otherHigh] = other.extent;
    return store === otherStore && low < otherHigh && otherLow < high;
  }

  private readAny(target: Views, at: number, start: number, bytes: number): void {
    const size = SIZE[this.type];
    if (this.address >= 0 && isWasm(target)) moveBlock(target, at, self.memory, this.address + start, bytes);
    else self.mover.copy(this.packed(target, at, bytes), 0, this.buffer, start / size, bytes / size);
  }

  private writeAny(source: Views, at: number, start: number, bytes: number): void {
    const size = SIZE[this.type];
    if (this.address >= 0 && isWasm(source)) moveBlock(self.memory, this.address + start, source, at, bytes);
    else self.mover.copy(this.buffer, start / size, this.packed(source, at, bytes), 0, bytes / size);
  }

  private get extent(): [store: ArrayBufferLike, low: number, high: number] {
    const { memory, array, base, layout } = this.buffer;
    const start = array?.byteOffset ?? base;
    return [(array ?? memory)!.buffer, start + layout.low, start + layout.high];
  }

  private packed(store: Views, at: number, bytes: number): LocalBuffer {
    const { places, type } = this;
    for (let k = 0; k < places.length; k++) if (places[k].base === at && places[k].memory === store) return places[k];
    if (!isWasm(store)) return LocalBuffer.inArray(store.bytes, Layout.contiguous(type, at, bytes / SIZE[type]));
    const place = LocalBuffer.inMemory(store, at, Layout.contiguous(type, 0, bytes / SIZE[type]));
    if (bytes === this.bytes && places.length < MOST_PLACES) places.push(place);
    return place;
  }
}

/** Some bytes of an operand, as a message or as a part of a collective. */
export class Slice implements Part {
  readonly tag = 0;
  readonly address: number;

  constructor(
    readonly data: CollectiveOperand,
    readonly start: number,
    readonly byteLength: number,
  ) {
    this.address = data.address < 0 ? -1 : data.address + start;
  }

  writeTo(target: Views, at: number, start: number, length: number): void {
    this.data.read(target, at, this.start + start, length);
  }

  view(): Uint8Array | null {
    return this.data.view(this.start, this.byteLength);
  }
}

/** Tells the race checker that a collective is about to use an operand. */
export function observeBefore({ buffer, exposed }: CollectiveOperand, written: boolean): void {
  self.observer!.local?.(buffer, exposed && written ? Access.Write : Access.Read, exposed);
}

/** An operand that is not exposed may be written when others have left the call. */
export function observeAfter({ buffer, exposed }: CollectiveOperand, written: boolean): void {
  if (written && !exposed) self.observer!.local?.(buffer, Access.Write);
}
