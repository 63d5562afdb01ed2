import { isComplex, SIZE, TypeCode } from "../../transport/memory/types.js";
import { inPlace, type InPlace } from "../collectives/in-place.js";
import { MAX_RANK, squeeze, TYPE_NAMES, type Arrays, type FetchOp, type Op, type Type } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { begin, fail } from "../base/call.js";
import { Derived } from "../arrays/derived.js";
import { checkCount } from "../arrays/operands.js";
import { checkConformity, Section, type Pending, type Source } from "../arrays/section.js";
import type { Subscript } from "../arrays/subscripts.js";
import type { NotifyOptions } from "../arrays/transfer.js";
import { Basic, checkItemType, type ItemType } from "./basic.js";
import type { Datatype } from "./datatype.js";
import { decode, elementsFor, encode, failSignature, packedSection, sourceFor } from "./operands.js";
import { Regular, Resized } from "./repeats.js";
import type { Sequence } from "./sequence.js";
import { Struct } from "./struct.js";
import type { FieldSection, FieldsOf, Value } from "./values.js";

/** Any derived section, as the other side of a transfer. */
export type AnyDerived = Pick<DerivedSection<ItemType>, "shape" | "packedSize" | "pack" | "unpack">;

/** What holds elements that pair off, in order, with those of a derived section. */
type Elements = AnyDerived | Pick<Section<Type>, "type" | "shape" | "length"> | Arrays[Type];

/** What can be put: elements, the values of the items, or one value that fills. */
type DerivedSource<E> =
  Elements | readonly Value<E>[] | Exclude<Value<E>, unknown[]> | ArrayLike<number | bigint> | number | bigint;

/** An array of records, of complex numbers or of any datatype's items, on one image. Making one moves no data. */
export class DerivedSection<E extends ItemType> extends Derived {
  /** The number of items. */
  readonly length: number;
  /** @internal The place of each item. */
  readonly frame: Section<Type>;
  /** @internal */
  readonly item: Datatype;
  private knownElements: Section<Type> | null = null;
  /** The same, if they have one real type, so that a plain section needs no further check. */
  private plain: Section<Type> | null = null;
  private knownPadded: Section<Type> | null = null;
  private knownSequence: Sequence | null = null;

  /** @internal */
  constructor(frame: Section<Type>, item: Datatype) {
    super();
    this.length = frame.length;
    this.frame = frame;
    this.item = item;
  }

  get type(): E {
    return (this.item instanceof Basic ? TYPE_NAMES[this.item.code] : this.item) as E;
  }

  get shape(): readonly number[] {
    return this.frame.shape;
  }

  /** The bytes that `pack` gives. */
  get packedSize(): number {
    return this.length * this.item.size;
  }

  /** Some of the items, by the subscripts of any section. */
  section(...subscripts: Subscript[]): DerivedSection<E> {
    return new DerivedSection(this.frame.section(...subscripts), this.item);
  }

  transpose(...axes: number[]): DerivedSection<E> {
    return new DerivedSection(this.frame.transpose(...axes), this.item);
  }

  /** One field of every record, or "re" or "im" of every complex number. A field that is an array adds its axes. */
  field<Name extends keyof FieldsOf<E> & string>(name: Name): FieldSection<FieldsOf<E>[Name]> {
    begin("field of", this);
    const { target, extents, strides } = this.frame;
    let { type, offset } = findField(this.item, name);
    const [counts, steps] = [[...extents], [...strides]];
    for (; type instanceof Regular || type instanceof Resized; type = type.inner) {
      if (type instanceof Resized) continue;
      offset += type.steps.offset;
      counts.push(...type.steps.counts);
      steps.push(...type.steps.strides);
    }
    if (counts.length > MAX_RANK) {
      fail("INVALID_ARGUMENT", `a section has at most ${MAX_RANK} axes, and this would have ${counts.length}`);
    }
    const plain = type instanceof Basic && !isComplex(type.code) ? type.code : null;
    const section = new Section(target, plain ?? TypeCode.U8, this.frame.start + offset, counts, steps);
    return (plain === null ? new DerivedSection(section, type) : section) as FieldSection<FieldsOf<E>[Name]>;
  }

  /** A copy of one item; it takes one index for each axis. */
  at(...index: number[]): Value<E> {
    begin("at of", this);
    return this.one(index).get()[0];
  }

  /** Puts one item: one index for each axis, and then the value. */
  set(...indexThenValue: [...number[], Value<E>]): void {
    begin("set of", this);
    this.one(indexThenValue.slice(0, -1)).unpack(encode(this.item, indexThenValue.slice(-1)));
  }

  /** The values of the items, in row-major order; or their elements, in `into`. */
  get(): Value<E>[];
  get<A extends Elements>(into: A): A;
  get(into?: unknown): unknown {
    begin("get from", this);
    if (into === undefined) return decode(this.item, this.pack(), this.length);
    if (into instanceof DerivedSection && into.copiesPadding(this)) this.padded.get(into.padded);
    else this.elements.get(this.counterpart(into) as Section<Type>);
    return into;
  }

  /** Starts a `get` of the values, which goes on while this image computes. */
  startGet(): Pending<Value<E>[]> {
    const pending = this.elements.startGet();
    let values: unknown[] | undefined;
    const wait = (): unknown[] => (values ??= decode(this.item, new Uint8Array(pending.wait().buffer), this.length));
    return { test: pending.test, wait: wait as () => Value<E>[] };
  }

  /** As a section's `put`. The two sides may have different datatypes, with the same sequence of elements. */
  put(source: DerivedSource<E>, options?: NotifyOptions): void {
    if (this.plain !== null && source instanceof Section) return this.plain.put(source, options);
    begin("put into", this);
    if (source instanceof DerivedSection && this.copiesPadding(source)) this.padded.put(source.padded, options);
    else this.elements.put(this.source(source), options);
  }

  /** As a section's `accumulate`, where all elements have one type. */
  accumulate(op: Op, source: DerivedSource<E>, options?: NotifyOptions): void {
    begin("accumulate into", this);
    this.checkUniform();
    this.elements.accumulate(op, this.source(source), options);
  }

  /** As a section's `getAccumulate`, where all elements have one type. */
  getAccumulate(op: FetchOp, source: DerivedSource<E> | null): Value<E>[];
  getAccumulate<A extends Elements>(op: FetchOp, source: DerivedSource<E> | null, into: A): A;
  getAccumulate(op: FetchOp, source: unknown, into?: unknown): unknown {
    begin("getAccumulate on", this);
    this.checkUniform();
    const operand = op === "keep" ? null : this.source(source);
    if (into === undefined) {
      return decode(this.item, new Uint8Array(this.elements.getAccumulate(op, operand).buffer), this.length);
    }
    this.elements.getAccumulate(op, operand, this.counterpart(into) as Section<Type>);
    return into;
  }

  /** The elements in order, with no gaps: `packedSize` bytes, little-endian. */
  pack(into?: Uint8Array): Uint8Array {
    begin("get from", this);
    this.frame.target.check();
    const bytes = into === undefined ? new Uint8Array(this.packedSize) : this.checkPacked(into);
    this.elements.get(packedSection(bytes, this.item, this.length));
    return bytes;
  }

  /** Puts what `pack` gave. */
  unpack(bytes: Uint8Array, options?: NotifyOptions): void {
    begin("put into", this);
    this.elements.put(packedSection(this.checkPacked(bytes), this.item, this.length), options);
  }

  /** @internal */
  describe(): string {
    return this.frame.describe();
  }

  /** @internal */
  against(type: TypeCode): Section<Type> {
    if (!this.item.measure.sequence.real) failSignature(TYPE_NAMES[type], this.item.describe());
    return this.elements;
  }

  /** @internal */
  inPlace(): InPlace {
    const { item } = this;
    const { span, shape } = inPlace(this.elements) as InPlace;
    const { mixed } = item.measure.sequence;
    if (!mixed) return { span, shape: item instanceof Basic ? squeeze(this.frame.extents) : shape };
    const { hash, length: count } = this.sequence;
    return { span, shape, mixed: `${count} elements of mixed types, with signature ${hash.toString(36)}` };
  }

  /** @internal All the elements, as a plain section of one axis. Every transfer goes through it. */
  protected get elements(): Section<Type> {
    if (this.knownElements !== null) return this.knownElements;
    const elements = this.flatten(false);
    if (this.item.measure.sequence.real) this.plain = elements;
    return (this.knownElements = elements);
  }

  private get sequence(): Sequence {
    return (this.knownSequence ??= this.item.measure.sequence.repeat(this.length));
  }

  private one(index: readonly unknown[]): DerivedSection<E> {
    const { frame } = this;
    return new DerivedSection(new Section(frame.target, frame.code, frame.offsetAt(index), [], []), this.item);
  }

  private get padded(): Section<Type> {
    return (this.knownPadded ??= this.flatten(true));
  }

  private flatten(padded: boolean): Section<Type> {
    const { target, start, extents, strides } = this.frame;
    const layout = this.item.layout(extents, strides, padded);
    return Section.ofLayout(target, layout.length === 0 ? layout : layout.shifted(start));
  }

  /** Between records of one type the padding can go too, which makes an array of them one block. */
  private copiesPadding(other: DerivedSection<ItemType>): boolean {
    const { item } = this;
    if (item !== other.item || !item.measure.solid || item.size === item.extent || item.size === 0) return false;
    this.checkAgainst(other);
    return true;
  }

  private source(source: unknown): Source<Type> {
    if (source instanceof DerivedSection) return this.counterpart(source) as Source<Type>;
    return sourceFor(this.item, this.length, source) as Source<Type>;
  }

  private counterpart(other: unknown): unknown {
    if (!(other instanceof DerivedSection)) return elementsFor(this.item, other);
    // With no elements on either side, there are no types to disagree.
    if (this.packedSize === 0 && other.packedSize === 0) {
      return Section.ofLayout(other.frame.target, this.elements.layout);
    }
    this.checkAgainst(other);
    return other.elements;
  }

  /** Elements of one type convert to another, as in any section. Mixed ones must agree one by one. */
  private checkAgainst(other: DerivedSection<ItemType>): void {
    const { item, length, frame } = other;
    const mine = this.item.measure.sequence;
    const theirs = item.measure.sequence;
    if (item === this.item) {
      checkCount(length, this.length);
    } else if (mine.mixed || theirs.mixed ? !this.sequence.equals(other.sequence) : mine.real !== theirs.real) {
      failSignature(`${this.length} of ${this.item.describe()}`, `${length} of ${item.describe()}`);
    }
    const { extents } = this.frame;
    if (length === this.length && extents.length > 1 && frame.extents.length > 1) {
      checkConformity(frame.extents, extents);
    }
  }

  private checkUniform(): void {
    if (!this.item.measure.sequence.mixed) return;
    fail("INVALID_ARGUMENT", `the elements of ${this.item.describe()} differ in type: take one field at a time`);
  }

  private checkPacked(bytes: unknown): Uint8Array {
    if (!(bytes instanceof Uint8Array)) fail("INVALID_ARGUMENT", `packed data is a Uint8Array, not ${show(bytes)}`);
    if (bytes.length !== this.packedSize) {
      fail("SHAPE_MISMATCH", `the items pack into ${this.packedSize} bytes, not ${bytes.length}`);
    }
    return bytes;
  }
}

function findField(item: Datatype, name: unknown): { type: Datatype; offset: number } {
  if (item instanceof Resized) return findField(item.inner, name);
  const parts =
    item instanceof Basic && isComplex(item.code)
      ? ["re", "im"].map((name, k) => ({
          name,
          type: checkItemType(TYPE_NAMES[item.part]),
          offset: k * SIZE[item.part],
        }))
      : [];
  const found = (item instanceof Struct ? item.members : parts).find((member) => member.name === name);
  return found ?? fail("INVALID_ARGUMENT", `${item.describe()} has no field ${show(name)}`);
}
