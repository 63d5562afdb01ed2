import { moveBlock } from "../../transport/copy/across.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SIZE, type TypeCode, type TypedArray } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { TYPE_NAMES } from "../base/elements.js";
import { self } from "../rma/image.js";
import { Access } from "../rma/observer.js";
import { Flag } from "./flags.js";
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

/** Data that a collective changes where it lies. Its methods count in bytes, as if the elements were packed. */
export class Operand {
  readonly type: TypeCode;
  readonly bytes: number;
  /** Where the data starts, if it is one block of this image's memory; otherwise -1. */
  readonly address: number;
  /** The places that all of it has been packed at. A small collective comes back to the same few. */
  private readonly places: LocalBuffer[] = [];

  constructor(
    readonly buffer: LocalBuffer,
    /** Other images can reach it, so ordering rule 4 applies: read it once all have entered, write it before any leaves. */
    readonly exposed: boolean,
    /** The type and shape, on which the images must agree. */
    readonly shape = shapeOf(buffer.layout.type, buffer.layout.length),
  ) {
    const { type, contiguous, offset } = buffer.layout;
    this.type = type;
    this.bytes = buffer.byteLength;
    this.address = contiguous && buffer.memory === self.memory ? buffer.base + offset : -1;
  }

  /** Whatever lies in a Wasm memory is exposed, also where the program gives it as a typed array. */
  static of(buffer: LocalBuffer, shape?: Signature): Operand {
    const { array, layout } = buffer;
    // No heap starts at address 0, and asking a small array for its buffer is slow.
    const memory = array !== null && array.byteOffset > 0 && self.process.memoryHolding(array.buffer);
    if (memory) buffer = LocalBuffer.inMemory(memory, array.byteOffset, layout);
    return new Operand(buffer, buffer.memory !== null, shape);
  }

  static whole(array: TypedArray, type: TypeCode): Operand {
    return Operand.of(LocalBuffer.whole(array, type));
  }

  /** For the first step of its collective. */
  get flags(): number {
    return this.exposed ? Flag.Exposed : 0;
  }

  /** Copies some of the data to `address` in this image's memory. */
  read(address: number, start = 0, bytes = this.bytes): void {
    const { memory, mover } = self;
    const size = SIZE[this.type];
    if (this.address >= 0) moveBlock(memory, address, memory, this.address + start, bytes);
    else mover.copy(this.packed(memory, address, bytes), 0, this.buffer, start / size, bytes / size);
  }

  /** Overwrites some of the data with what lies at `address` in `memory`. */
  write(memory: WasmMemory, address: number, start = 0, bytes = this.bytes): void {
    const size = SIZE[this.type];
    if (this.address >= 0) moveBlock(self.memory, this.address + start, memory, address, bytes);
    else self.mover.copy(this.buffer, start / size, this.packed(memory, address, bytes), 0, bytes / size);
  }

  private packed(memory: WasmMemory, address: number, bytes: number): LocalBuffer {
    const { places, type } = this;
    for (let k = 0; k < places.length; k++) {
      if (places[k].base === address && places[k].memory === memory) return places[k];
    }
    const place = LocalBuffer.inMemory(memory, address, Layout.contiguous(type, 0, bytes / SIZE[type]));
    if (bytes === this.bytes && places.length < MOST_PLACES) places.push(place);
    return place;
  }
}

/** Tells the race checker that a collective is about to use an operand. */
export function observeBefore({ buffer, exposed }: Operand, written: boolean): void {
  self.observer!.local?.(buffer, exposed && written ? Access.Write : Access.Read, exposed);
}

/** An operand that is not exposed may be written when others have left the call. */
export function observeAfter({ buffer, exposed }: Operand, written: boolean): void {
  if (written && !exposed) self.observer!.local?.(buffer, Access.Write);
}
