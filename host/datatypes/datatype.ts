import type { Layout } from "../../transport/copy/layout.js";
import type { TypeCode } from "../../transport/memory/types.js";
import { Signature } from "../collectives/signature.js";
import { Handle } from "../base/handle.js";
import { fail } from "../base/call.js";
import { oneRun, repeated, toLayout, type TypeMap } from "./type-map.js";
import type { TypeSignature } from "./type-signature.js";

/** A range of bytes, from the place of an item. */
export type Bounds = readonly [low: number, high: number];

/** @internal What a constructor has worked out. */
export interface Measure {
  /** For errors. */
  readonly name: string;
  /** Says all that sets the datatype apart from another. */
  readonly definition: string;
  readonly size: number;
  readonly signature: TypeSignature;
  readonly alignment: number;
  /** The room that an item takes among others. With a negative extent, it ends before it begins. */
  readonly room: Bounds;
  /** Whether the program chose that room, with `resized` or `subarray`: MPI's explicit bounds. */
  readonly explicit: boolean;
  /** The bytes that its elements lie in. */
  readonly reach: Bounds;
  /** Whether every byte of its room is its own: an element, or padding that the runtime chose. */
  readonly solid: boolean;
}

/** @internal A place in packed data, where elements follow one another with no gaps. */
export interface Packed {
  readonly view: DataView;
  at: number;
}

interface Flattened {
  readonly counts: readonly number[];
  readonly strides: readonly number[];
  readonly padded: boolean;
  readonly layout: Layout;
}

const REMEMBERED_LAYOUTS = 4;

/** Says where the elements of one item lie, and what types they have. It holds no data, and needs no freeing. */
export abstract class Datatype extends Handle {
  /** The bytes in an item's elements, which is what it takes when packed. */
  readonly size: number;
  /** The bytes from one item to the next, which can lie before it. */
  readonly extent: number;
  readonly lowerBound: number;
  /** @internal */
  readonly measure: Measure;
  /** @internal */
  readonly signature: TypeSignature;
  /** @internal What the elements move as. */
  readonly unit: TypeCode;
  /** @internal Whether an item is one real number. */
  plain = false;
  private knownTypeMap: TypeMap | undefined;
  private knownFingerprint: number | undefined;
  /** The latest first. */
  private readonly layouts: Flattened[] = [];

  /** @internal */
  constructor(measure: Measure) {
    super();
    if (![measure.size, ...measure.room, ...measure.reach].every(Number.isSafeInteger)) {
      fail("INVALID_ARGUMENT", "the datatype spans more than 2^53 bytes");
    }
    this.measure = measure;
    this.signature = measure.signature;
    this.unit = measure.signature.unit;
    this.size = measure.size;
    this.lowerBound = measure.room[0];
    this.extent = measure.room[1] - measure.room[0] || 0; // Never -0.
  }

  /** @internal */
  get typeMap(): TypeMap {
    return (this.knownTypeMap ??= this.size === 0 ? oneRun(0, 0) : this.makeTypeMap());
  }

  /** @internal Equal, on any image, for datatypes that were defined alike. */
  get fingerprint(): number {
    return (this.knownFingerprint ??= new Signature(this.measure.definition).low >>> 0);
  }

  /** @internal The elements of items at these strides, from 0; with `padded`, all the bytes of solid items. */
  layout(counts: readonly number[], strides: readonly number[], padded: boolean): Layout {
    const { layouts } = this;
    const known = layouts.find(
      (old) => old.padded === padded && same(old.counts, counts) && same(old.strides, strides),
    );
    if (known !== undefined) return known.layout;
    const item = padded ? oneRun(this.lowerBound, this.extent) : this.typeMap;
    const layout = toLayout(repeated(item, counts, strides), this.unit);
    if (layouts.unshift({ counts, strides, padded, layout }) > REMEMBERED_LAYOUTS) layouts.pop();
    return layout;
  }

  /** @internal */
  describe(): string {
    return this.measure.name;
  }

  /** @internal One item, as a JavaScript value. */
  abstract read(from: Packed): unknown;
  /** @internal */
  abstract write(to: Packed, value: unknown): void;
  /** @internal */
  protected abstract makeTypeMap(): TypeMap;
}

/** @internal The bounds of all the items at these strides, given those of one. */
export function spread([low, high]: Bounds, counts: readonly number[], strides: readonly number[]): Bounds {
  if (counts.includes(0)) return [0, 0];
  counts.forEach((count, axis) => {
    if (strides[axis] < 0) low += (count - 1) * strides[axis];
    else high += (count - 1) * strides[axis];
  });
  return [low, high];
}

/** @internal */
export function shift([low, high]: Bounds, bytes: number): Bounds {
  return [low + bytes, high + bytes];
}

/** @internal */
export function union(all: readonly Bounds[]): Bounds {
  return all.length === 0 ? [0, 0] : all.reduce((a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])]);
}

function same(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((value, k) => value === b[k]);
}
