// What MPI means by a datatype, for any front end: where an item's elements lie, and what types they have.

import { sameNumbers } from "../../transport/copy/conform.js";
import type { Layout } from "../../transport/copy/layout.js";
import { SIZE, type TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { Signature } from "../collectives/signature.js";
import { spread, type Bounds } from "./bounds.js";
import { firstOf, oneRun, repeated, toLayout, type TypeMap } from "./type-map.js";
import type { TypeSignature } from "./type-signature.js";

/** How an item's elements are grouped, whatever their places. */
export type Structure =
  | { readonly kind: "real"; readonly code: TypeCode }
  | { readonly kind: "complex" | "struct"; readonly fields: readonly StructField[] }
  | { readonly kind: "copies"; readonly type: TypeDefinition; readonly count: number };

export interface StructField {
  readonly name: string;
  readonly type: TypeDefinition;
  readonly offset: number;
}

/** Items of `type`. The offset and the strides are in bytes. */
export interface StridedArray<Type = TypeDefinition> {
  readonly type: Type;
  readonly offset: number;
  readonly counts: readonly number[];
  readonly strides: readonly number[];
}

/**
 * All that a constructor works out about a datatype. Some programs make a datatype for each transfer, so whatever takes
 * long is left until it is asked for, and the constructors set fields in place, which is far quicker than a spread.
 */
export interface TypeTraits {
  /** The bytes in an item's elements. */
  size: number;
  signature: TypeSignature;
  structure: Structure;
  alignment: number;
  /** MPI's lower and upper bound. With a negative extent, the upper is the lesser. */
  bounds: Bounds;
  /** Whether the program chose those bounds, with `resized` or `subarray`. */
  explicit: boolean;
  /** MPI's true bounds: the bytes that the elements lie in. */
  trueBounds: Bounds;
  /** Whether every byte within the bounds is the item's own: an element, or padding that the runtime chose. */
  dense: boolean;
  /** Set if the item is an array with strides. As a field, it adds its axes to the section. */
  array: StridedArray | undefined;
  /** For errors. */
  makeName: () => string;
  /** Says all that sets the datatype apart from another. */
  makeKey: () => string;
  makeTypeMap: () => TypeMap;
}

interface CachedLayout {
  readonly counts: readonly number[];
  readonly strides: readonly number[];
  readonly padded: boolean;
  readonly layout: Layout;
}

const CACHED_LAYOUTS = 4;

/** A datatype, as define.ts makes it. It never changes, and works out its type map and layouts when first asked. */
export class TypeDefinition {
  readonly size: number;
  readonly signature: TypeSignature;
  readonly structure: Structure;
  readonly alignment: number;
  readonly bounds: Bounds;
  readonly explicit: boolean;
  readonly trueBounds: Bounds;
  readonly dense: boolean;
  readonly array: StridedArray | undefined;
  /** The bytes from one item to the next, which can lie before it. */
  readonly extent: number;
  private knownName: string | null = null;
  private knownTypeMap: TypeMap | null = null;
  private knownFingerprint = -1;
  /** The latest first. */
  private readonly layouts: CachedLayout[] = [];

  constructor(readonly traits: Readonly<TypeTraits>) {
    const { size, bounds, trueBounds } = traits;
    if (!Number.isSafeInteger(size) || !bounds.every(Number.isSafeInteger) || !trueBounds.every(Number.isSafeInteger)) {
      fail("INVALID_ARGUMENT", "the datatype spans more than 2^53 bytes");
    }
    this.size = size;
    this.signature = traits.signature;
    this.structure = traits.structure;
    this.alignment = traits.alignment;
    this.bounds = bounds;
    this.explicit = traits.explicit;
    this.trueBounds = trueBounds;
    this.dense = traits.dense;
    this.array = traits.array;
    this.extent = bounds[1] - bounds[0] || 0; // Never -0.
  }

  get name(): string {
    return (this.knownName ??= this.traits.makeName());
  }

  get typeMap(): TypeMap {
    return (this.knownTypeMap ??= this.size === 0 ? oneRun(0, 0) : this.traits.makeTypeMap());
  }

  /** Equal, on any image, for datatypes that were defined alike. */
  get fingerprint(): number {
    if (this.knownFingerprint < 0) this.knownFingerprint = new Signature(this.traits.makeKey()).low >>> 0;
    return this.knownFingerprint;
  }

  /** One item that lies at `offset`, as an array. Most items are one of no axes. */
  asArray(offset: number): StridedArray {
    const { array } = this;
    if (array === undefined) return { type: this, offset, counts: [], strides: [] };
    return { type: array.type, offset: offset + array.offset, counts: array.counts, strides: array.strides };
  }

  /** The elements of items at these strides, from 0; with `padded`, all the bytes of dense items. */
  layout(counts: readonly number[], strides: readonly number[], padded = false): Layout {
    const { layouts } = this;
    const known = layouts.find(
      (old) => old.padded === padded && sameNumbers(old.counts, counts) && sameNumbers(old.strides, strides),
    );
    if (known !== undefined) return known.layout;
    const item = padded ? oneRun(this.bounds[0], this.extent) : this.typeMap;
    const layout =
      (item.starts.length > 1 ? this.cutFromLonger(counts, strides) : undefined) ??
      toLayout(repeated(item, counts, strides), this.signature.unit);
    if (layouts.unshift({ counts, strides, padded, layout }) > CACHED_LAYOUTS) layouts.pop();
    return layout;
  }

  /** A list takes long to make, and a program's messages may have another count of irregular items each time. */
  private cutFromLonger(counts: readonly number[], strides: readonly number[]): Layout | undefined {
    const { layouts } = this;
    const [count] = counts;
    // With a negative stride, the longer list would count from a place that these items do not have.
    if (counts.length !== 1 || count === 0 || strides[0] < 0) return undefined;
    const at = layouts.findLastIndex(
      (old) => old.layout.index !== null && old.counts[0] > count && sameNumbers(old.strides, strides),
    );
    if (at < 0) return undefined;
    layouts.unshift(...layouts.splice(at, 1));
    const length = (count * this.size) / SIZE[this.signature.unit];
    return firstOf(layouts[0].layout, length, spread(this.trueBounds, counts, strides));
  }
}
