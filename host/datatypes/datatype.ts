import type { Layout } from "../../transport/copy/layout.js";
import type { TypeCode } from "../../transport/memory/types.js";
import { Signature } from "../collectives/signature.js";
import { Handle } from "../base/handle.js";
import { fail } from "../base/call.js";
import { show } from "../base/phrases.js";
import type { Bounds } from "./bounds.js";
import { oneRun, repeated, toLayout, type TypeMap } from "./type-map.js";
import type { TypeSignature } from "./type-signature.js";

/** @internal All that a constructor works out about a datatype. */
export interface Definition {
  /** For errors. */
  readonly name: string;
  /** Says all that sets the datatype apart from another. */
  readonly key: string;
  readonly size: number;
  readonly signature: TypeSignature;
  readonly alignment: number;
  /** MPI's lower and upper bound. With a negative extent, the upper is the lesser. */
  readonly bounds: Bounds;
  /** Whether the program chose those bounds, with `resized` or `subarray`. */
  readonly explicit: boolean;
  /** MPI's true bounds: the bytes that the elements lie in. */
  readonly trueBounds: Bounds;
  /** Whether every byte within the bounds is the item's own: an element, or padding that the runtime chose. */
  readonly dense: boolean;
  /** Of a record or a complex number. */
  readonly fields?: readonly Field[];
  /** Set if the item is an array with strides. As a field, it adds its axes to the section. */
  readonly array?: StridedArray;
  makeTypeMap(): TypeMap;
  /** One item, as a JavaScript value. */
  read(from: Packed): unknown;
  write(to: Packed, value: unknown): void;
}

/** @internal */
export interface Field {
  readonly name: string;
  readonly type: Datatype;
  readonly offset: number;
}

/** @internal Items of `type`. The offset and the strides are in bytes. */
export interface StridedArray {
  readonly type: Datatype;
  readonly offset: number;
  readonly counts: readonly number[];
  readonly strides: readonly number[];
}

/** @internal A position in packed data, where elements follow one another with no gaps. */
export interface Packed {
  readonly view: DataView;
  at: number;
}

interface CachedLayout {
  readonly counts: readonly number[];
  readonly strides: readonly number[];
  readonly padded: boolean;
  readonly layout: Layout;
}

const CACHED_LAYOUTS = 4;

/** Says where the elements of one item lie, and what types they have. It holds no data, and needs no freeing. */
export abstract class Datatype extends Handle {
  /** The bytes in an item's elements, which is what it takes when packed. */
  readonly size: number;
  /** The bytes from one item to the next, which can lie before it. */
  readonly extent: number;
  readonly lowerBound: number;
  /** @internal */
  readonly definition: Definition;
  /** @internal */
  readonly signature: TypeSignature;
  /** @internal What the elements move as. */
  readonly unit: TypeCode;
  /** @internal Whether an item is one real number. */
  plain = false;
  private knownTypeMap: TypeMap | undefined;
  private knownFingerprint: number | undefined;
  /** The latest first. */
  private readonly layouts: CachedLayout[] = [];

  /** @internal */
  constructor(definition: Definition) {
    super();
    const { size, signature, bounds, trueBounds } = definition;
    if (![size, ...bounds, ...trueBounds].every(Number.isSafeInteger)) {
      fail("INVALID_ARGUMENT", "the datatype spans more than 2^53 bytes");
    }
    this.definition = definition;
    this.signature = signature;
    this.unit = signature.unit;
    this.size = size;
    this.lowerBound = bounds[0];
    this.extent = bounds[1] - bounds[0] || 0; // Never -0.
  }

  /** @internal */
  get typeMap(): TypeMap {
    return (this.knownTypeMap ??= this.size === 0 ? oneRun(0, 0) : this.definition.makeTypeMap());
  }

  /** @internal Equal, on any image, for datatypes that were defined alike. */
  get fingerprint(): number {
    return (this.knownFingerprint ??= new Signature(this.definition.key).low >>> 0);
  }

  /** @internal One item that lies at `offset`, as an array. Most items are one of no axes. */
  asArray(offset: number): StridedArray {
    const { array } = this.definition;
    return array ? { ...array, offset: offset + array.offset } : { type: this, offset, counts: [], strides: [] };
  }

  /** @internal */
  field(name: unknown): StridedArray {
    const field = this.definition.fields?.find((field) => field.name === name);
    if (field === undefined) fail("INVALID_ARGUMENT", `${this.describe()} has no field ${show(name)}`);
    return field.type.asArray(field.offset);
  }

  /** @internal The elements of items at these strides, from 0; with `padded`, all the bytes of dense items. */
  layout(counts: readonly number[], strides: readonly number[], padded: boolean): Layout {
    const { layouts } = this;
    const known = layouts.find(
      (old) => old.padded === padded && same(old.counts, counts) && same(old.strides, strides),
    );
    if (known !== undefined) return known.layout;
    const item = padded ? oneRun(this.lowerBound, this.extent) : this.typeMap;
    const layout = toLayout(repeated(item, counts, strides), this.unit);
    if (layouts.unshift({ counts, strides, padded, layout }) > CACHED_LAYOUTS) layouts.pop();
    return layout;
  }

  /** @internal */
  describe(): string {
    return this.definition.name;
  }
}

/** What a constructor makes, out of the type or the fields `Of`. */
export class Derived<Kind extends string, Of> extends Datatype {
  readonly kind: Kind;
  /** For the type checker alone. */
  declare readonly of?: Of;

  /** @internal */
  constructor(kind: Kind, definition: Definition) {
    super(definition);
    this.kind = kind;
  }
}

function same(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((value, k) => value === b[k]);
}

/** @internal */
export function readValues(definition: Definition, from: Packed, count: number): unknown[] {
  const values = new Array<unknown>(count);
  for (let k = 0; k < count; k++) values[k] = definition.read(from);
  return values;
}
