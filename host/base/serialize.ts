// Plain data as bytes. A blocked thread cannot receive a structured clone, and browsers have no serializer to call.
// Neither direction recurses, so no depth overflows the stack.

import { copyBytes } from "../../transport/copy/bytes.js";
import { briefCopy } from "../../transport/copy/slab.js";
import { ARRAY } from "../../transport/memory/types.js";
import { show } from "./phrases.js";
import { fail } from "./call.js";
import { attachedBytes, isShared } from "./elements.js";

/** From `Array` on, a tag is followed by a count of values, and then by those. Keys and values alternate. */
const enum ValueTag {
  Constant,
  Uint32,
  Number,
  BigInt,
  Utf8,
  Utf16,
  Seen,
  Wrapper,
  RegExp,
  Binary,
  /** As `Binary`, with its bytes in one of the arrays that travel apart. */
  Apart,
  Integers,
  Numbers,
  Aliased,
  Array,
  Set,
  Map,
  Object,
  SparseArray,
  Error,
}

// These values and classes travel as their place in the list.
const CONSTANTS: unknown[] = [undefined, null, false, true];
const WRAPPERS = ["Date", "Boolean", "Number", "String", "BigInt"];
const ERRORS = ["EvalError", "RangeError", "ReferenceError", "SyntaxError", "TypeError", "URIError"];
const BINARIES = ["ArrayBuffer", "DataView", "Uint8ClampedArray", "Float16Array", ...ARRAY.map(({ name }) => name)];
const classes = globalThis as unknown as Record<string, Class>;
type Class = { new (...args: unknown[]): object; prototype: object; BYTES_PER_ELEMENT?: number };

/** A string that is longer is quicker to convert in one piece. */
const SHORT = 64;
/** An array of more numbers than this is written in one piece. */
const FEW = 16;
const LEAST_APART = 2 ** 14;
const SCRATCH_BYTES = 2 ** 13;
const MOST_BYTES = 2 ** 32 - 1;
const LONE_SURROGATE = /\p{Surrogate}/u;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
/** Carries one number from its bytes. */
const float = new Float64Array(1);
const floatBytes = new Uint8Array(float.buffer);
/** By length, a list for the codes of a short string. */
const codeLists: number[][] = [];
/** Where a writer starts. It is taken while in use, since a getter may serialize too. */
let spare: Buffers | undefined;

interface Buffers {
  readonly bytes: Uint8Array;
  readonly data: DataView;
}
type Copy = (source: Uint8Array, from: number, length: number) => Uint8Array;

/**
 * Throws INVALID_ARGUMENT for what is not plain data, or has objects nested more than `maxDepth` deep. `copy` takes a
 * short result out of the writer's scratch space. Given `apart`, views and buffers that are long or shared are not
 * copied: their bytes are added to it.
 */
export function serialize(value: unknown, maxDepth = Infinity, copy = ownCopy, apart?: Uint8Array[]): Uint8Array {
  const writer = new Writer(value, copy, apart);
  const bytes = writer.write(maxDepth);
  if (!writer.aliased) return bytes;
  // A buffer that several objects use goes once, beside the rest.
  const aliased = [...writer.buffers!].filter(([, users]) => users.length > 1);
  const packed = aliased.map(([buffer, users]) => withoutGaps(buffer as ArrayBuffer, users));
  return new Writer([bytes, packed], copy).write(Infinity, ValueTag.Aliased);
}

/** A buffer of only the bytes that its users cover, and their places in it. They overlap and are aligned as before. */
function withoutGaps(buffer: ArrayBuffer, users: User[]): [ArrayBuffer, User[]] {
  const spans: { from: number; to: number; length: number }[] = [];
  const moved = users
    .sort((a, b) => a[1] - b[1])
    .map(([ordinal, offset, length]): User => {
      let span = spans.at(-1);
      if (span === undefined || offset > span.from + span.length) {
        const end = span === undefined ? 0 : span.to + span.length;
        spans.push((span = { from: offset, to: end + ((offset - end) % 8), length }));
      }
      span.length = Math.max(span.length, offset + length - span.from);
      return [ordinal, span.to + offset - span.from, length];
    });
  if (spans[0].length === buffer.byteLength) return [buffer, users];
  const [source, target] = [new Uint8Array(buffer), new Uint8Array(spans.at(-1)!.to + spans.at(-1)!.length)];
  for (const { from, to, length } of spans) copyBytes(target, to, source, from, length);
  return [target.buffer, moved];
}

/** The value keeps nothing of `bytes`, which may lie in shared memory. It has views of the arrays in `apart`. */
export function deserialize(bytes: Uint8Array, apart?: readonly Uint8Array[]): unknown {
  if (bytes[0] !== ValueTag.Aliased) return new ValueReader(bytes, apart).read();
  const [rest, buffers] = new ValueReader(bytes.subarray(1)).read() as [Uint8Array, [ArrayBuffer, User[]][]];
  const places = buffers.flatMap(([buffer, users]) => users.map(([k, ...range]) => [k, [buffer, ...range]] as const));
  return new ValueReader(rest, apart, new Map(places)).read();
}

const ownCopy: Copy = (source, from, length) => source.slice(from, from + length);

function allocate(length: number): Buffers {
  const buffer = new ArrayBuffer(length);
  return { bytes: new Uint8Array(buffer), data: new DataView(buffer) };
}

/** A buffer or a view of it: its number among the objects, and its bytes. */
type User = readonly [ordinal: number, byteOffset: number, byteLength: number];

class Writer {
  private readonly scratch = spare ?? allocate(SCRATCH_BYTES);
  private bytes = this.scratch.bytes;
  private data = this.scratch.data;
  private length = 0;
  private seen: Map<unknown, number> | undefined;
  buffers: Map<object, User[]> | undefined;
  aliased = false;

  constructor(
    private readonly root: unknown,
    private readonly copy: Copy,
    private readonly apart?: Uint8Array[],
  ) {
    spare = undefined;
  }

  write(maxDepth: number, prefix?: ValueTag): Uint8Array {
    if (prefix !== undefined) this.count(prefix);
    type List = { items: unknown[]; next: number; depth: number; outer: List | null };
    let list: List | null = { items: [this.root], next: 0, depth: 0, outer: null };
    while (list !== null) {
      if (list.next === list.items.length) {
        list = list.outer;
        continue;
      }
      const item: unknown = list.items[list.next++];
      if (isPrimitive(item)) this.primitive(item);
      else if (list.depth === 0 || this.isNew(item as object)) {
        if (list.depth >= maxDepth) fail("INVALID_ARGUMENT", `the data is nested more than ${maxDepth} deep`);
        const items = this.object(item as object);
        if (items !== undefined) list = { items, next: 0, depth: list.depth + 1, outer: list };
      }
    }
    const { bytes, length } = this;
    spare = this.scratch;
    return bytes === spare.bytes ? this.copy(bytes, 0, length) : bytes.subarray(0, length);
  }

  private primitive(value: unknown): void {
    if (typeof value === "number") this.number(value);
    else if (typeof value === "string") this.string(value);
    else if (CONSTANTS.includes(value)) this.header(ValueTag.Constant, CONSTANTS.indexOf(value));
    else if (typeof value !== "bigint") refuse(value);
    else {
      this.header(ValueTag.BigInt, value < 0n ? 1 : 0);
      this.string((value < 0n ? -value : value).toString(16));
    }
  }

  private number(value: number): void {
    if (value === value >>> 0 && !isMinusZero(value)) return this.header(ValueTag.Uint32, value);
    const at = this.extend(9);
    this.bytes[at] = ValueTag.Number;
    this.data.setFloat64(at + 1, value, true);
  }

  private string(text: string): void {
    const { length } = text;
    if (length > SHORT && !LONE_SURROGATE.test(text)) return this.utf8(text);
    this.header(ValueTag.Utf16, length);
    this.reserve(3 * length);
    const { bytes } = this;
    let at = this.length;
    for (let k = 0; k < length; k++) at = writeCount(bytes, at, text.charCodeAt(k));
    this.length = at;
  }

  /** Most text takes a byte for each code unit, and none more than three. */
  private utf8(text: string): void {
    this.count(ValueTag.Utf8);
    const at = this.extend(4);
    for (let most = 1; text !== ""; most = 3) {
      this.reserve(most * text.length);
      const room = this.bytes.subarray(this.length, this.length + most * text.length);
      const { read, written } = encoder.encodeInto(text, room);
      this.length += written;
      text = text.slice(read);
    }
    this.data.setUint32(at, this.length - at - 4, true);
  }

  /** Writes a reference to an object that has come before. */
  private isNew(value: object): boolean {
    const seen = (this.seen ??= new Map().set(this.root, 0));
    const earlier = seen.get(value);
    if (earlier === undefined) seen.set(value, seen.size);
    else this.header(ValueTag.Seen, earlier);
    return earlier === undefined;
  }

  /** Returns the values that are to follow, if any. Their getters have run. */
  private object(value: object): unknown[] | undefined {
    if (Array.isArray(value)) return this.array(value);
    const kind = classOf(value);
    if (kind === "Object") return this.open(ValueTag.Object, properties(value));
    if (kind === "Set") return this.open(ValueTag.Set, [...(value as Set<unknown>)]);
    if (kind === "Map") return this.map(value as Map<unknown, unknown>);
    if (kind === "Error")
      return this.open(ValueTag.Error, errorParts(value), ERRORS.indexOf((value as Error).name) + 1);
    if (BINARIES.includes(kind)) this.binary(value as ArrayBuffer | ArrayBufferView, kind);
    else if (WRAPPERS.includes(kind)) {
      this.header(ValueTag.Wrapper, WRAPPERS.indexOf(kind));
      this.primitive(classes[kind].prototype.valueOf.call(value));
    } else if (kind === "RegExp") {
      this.count(ValueTag.RegExp);
      this.string((value as RegExp).source);
      this.string((value as RegExp).flags);
    } else refuse(value);
  }

  private array(array: unknown[]): unknown[] | undefined {
    // `Object.keys` would make a string of every index.
    const values = Object.values(array);
    let dense = values.length === array.length;
    for (let k = 0; dense && k < values.length; k++) dense = k in array;
    if (!dense) {
      const items = Object.keys(array).flatMap((key, k) => [key, values[k]]);
      if (items.length !== 2 * values.length) fail("INVALID_ARGUMENT", "a getter changed the array that it belongs to");
      return this.open(ValueTag.SparseArray, items, array.length);
    }
    return values.length > FEW && typeof values[0] === "number" && this.numbers(values)
      ? undefined
      : this.open(ValueTag.Array, values);
  }

  /** Returns false, and writes nothing, unless all are numbers. */
  private numbers(values: unknown[]): boolean {
    const { length } = values;
    let whole = true;
    for (let k = 0; k < length; k++) {
      const value = values[k];
      if (typeof value !== "number") return false;
      if (value !== (value | 0) || isMinusZero(value)) whole = false;
    }
    this.header(whole ? ValueTag.Integers : ValueTag.Numbers, length);
    const at = this.extend((whole ? 4 : 8) * length);
    const { data } = this;
    if (whole) for (let k = 0; k < length; k++) data.setInt32(at + 4 * k, values[k] as number, true);
    else for (let k = 0; k < length; k++) data.setFloat64(at + 8 * k, values[k] as number, true);
    return true;
  }

  /** Entries are written as they come, up to the first object: its getters could change the map. */
  private map(map: Map<unknown, unknown>): unknown[] | undefined {
    let rest: unknown[] | undefined;
    this.header(ValueTag.Map, 2 * map.size);
    map.forEach((value, key) => {
      if (rest !== undefined || !isPrimitive(key) || !isPrimitive(value)) return void (rest ??= []).push(key, value);
      this.primitive(key);
      this.primitive(value);
    });
    return rest;
  }

  private open(tag: ValueTag, items: unknown[], detail?: number): unknown[] {
    this.header(tag, items.length);
    if (detail !== undefined) this.count(detail);
    return items;
  }

  /** A view brings its own bytes alone, unless the value has another way to its buffer, and that is not shared. */
  private binary(value: ArrayBuffer | ArrayBufferView, kind: string): void {
    const own = checkedBytes(value);
    const buffer = own.buffer as ArrayBuffer;
    const shared = isShared(own);
    const bytes = shared || this.isFirstUser(own) ? own : own.subarray(0, 0);
    const apart =
      !(kind === "ArrayBuffer" && buffer.resizable) && (shared || bytes.length >= LEAST_APART) ? this.apart : undefined;
    this.header(apart === undefined ? ValueTag.Binary : ValueTag.Apart, BINARIES.indexOf(kind));
    if (kind === "ArrayBuffer") this.primitive(buffer.resizable ? buffer.maxByteLength : undefined);
    if (apart === undefined) this.raw(bytes);
    else this.count(apart.push(bytes) - 1);
  }

  private isFirstUser({ buffer, byteOffset, length }: Uint8Array): boolean {
    if (this.seen === undefined) return true;
    const users = (this.buffers ??= new Map<object, User[]>()).get(buffer) ?? [];
    if (users.push([this.seen.size - 1, byteOffset, length]) === 1) this.buffers.set(buffer, users);
    else this.aliased = true;
    return users.length === 1;
  }

  private header(tag: ValueTag, count: number): void {
    this.reserve(6);
    this.bytes[this.length] = tag;
    this.length = writeCount(this.bytes, this.length + 1, count);
  }

  private count(count: number): void {
    this.reserve(5);
    this.length = writeCount(this.bytes, this.length, count);
  }

  private raw(bytes: Uint8Array): void {
    this.count(bytes.length);
    const at = this.extend(bytes.length);
    copyBytes(this.bytes, at, bytes, 0, bytes.length);
  }

  /** Returns where the new bytes begin. */
  private extend(more: number): number {
    this.reserve(more);
    return (this.length += more) - more;
  }

  private reserve(more: number): void {
    if (this.length + more > this.bytes.length) this.grow(this.length + more);
  }

  private grow(least: number): void {
    if (least > MOST_BYTES) fail("INVALID_ARGUMENT", "the data takes 4 GiB or more; send it in parts");
    const { bytes, data } = allocate(Math.min(Math.max(this.length * 2, least + 64), MOST_BYTES));
    copyBytes(bytes, 0, this.bytes, 0, this.length);
    this.bytes = bytes;
    this.data = data;
  }
}

/** LEB128. Returns where it ends. */
function writeCount(bytes: Uint8Array, at: number, count: number): number {
  for (; count > 127; count >>>= 7) bytes[at++] = (count & 127) | 128;
  bytes[at] = count;
  return at + 1;
}

/** Quicker than `Object.is`. */
function isMinusZero(value: number): boolean {
  return value === 0 && 1 / value < 0;
}

/** Functions and symbols count too, to be refused as such. */
function isPrimitive(value: unknown): boolean {
  return typeof value !== "object" || value === null;
}

/** The name of the built-in class, which holds across realms too. */
function classOf(value: object): string {
  if (ArrayBuffer.isView(value)) return (value as Uint8Array)[Symbol.toStringTag];
  const tag = Object.prototype.toString.call(value);
  if (tag === "[object Object]") return "Object";
  // A subclass can have a tag of its own.
  if (value instanceof Map || value instanceof Set) return value instanceof Map ? "Map" : "Set";
  return value instanceof Date ? "Date" : tag.slice(8, -1);
}

/** Each key of an object, and then its value. */
function properties(object: object): unknown[] {
  const items: unknown[] = [];
  for (const key of Object.keys(object)) {
    const value = (object as Record<string, unknown>)[key];
    // An earlier getter may have deleted it.
    if (value !== undefined || key in object) items.push(key, value);
  }
  return items;
}

/** What a structured clone keeps of an error, as keys and values. It runs no getter but the stack's. */
function errorParts(error: { stack?: unknown }): unknown[] {
  const [message, cause] = ["message", "cause"].map((key) => Object.getOwnPropertyDescriptor(error, key));
  const { stack } = error;
  const parts: unknown[] = ["stack", typeof stack === "string" ? stack : undefined];
  if (message && "value" in message) parts.push("message", `${message.value}`);
  if (cause && "value" in cause) parts.push("cause", cause.value);
  return parts;
}

function checkedBytes(value: ArrayBuffer | ArrayBufferView): Uint8Array {
  return (
    attachedBytes(value) ?? fail("INVALID_ARGUMENT", `the memory of ${show(value)} has been transferred or has shrunk`)
  );
}

function refuse(value: unknown): never {
  const plain = "primitives, arrays, objects, typed arrays, ArrayBuffer, DataView, Map, Set, Date, RegExp and Error";
  return fail("INVALID_ARGUMENT", `${show(value)} is not plain data (${plain})`);
}

/** An object that is being filled. */
interface Open {
  readonly tag: ValueTag;
  readonly object: object;
  readonly outer: Open | null;
  left: number;
  key: unknown;
}

class ValueReader {
  private at = 0;
  private readonly seen: object[] = [];
  private open: Open | null = null;

  /** `aliases` has the buffer, offset and length of some objects, by their numbers. */
  constructor(
    private readonly bytes: Uint8Array,
    private readonly apart?: readonly Uint8Array[],
    private readonly aliases?: Map<number, readonly [ArrayBuffer, number, number]>,
  ) {}

  read(): unknown {
    const root = this.value();
    for (let open; (open = this.open) !== null;) {
      if (open.left-- === 0) this.open = open.outer;
      else add(open, this.value());
    }
    return root;
  }

  /** An object that holds others is still empty, and has become the open one. */
  private value(): unknown {
    const tag: ValueTag = this.bytes[this.skip(1)];
    switch (tag) {
      case ValueTag.Constant:
        return CONSTANTS[this.count()];
      case ValueTag.Uint32:
        return this.count();
      case ValueTag.Number:
        for (let k = 0, at = this.skip(8); k < 8; k++) floatBytes[k] = this.bytes[at + k];
        return float[0];
      case ValueTag.BigInt:
        return (this.count() ? -1n : 1n) * BigInt(`0x${this.value() as string}`);
      case ValueTag.Utf8:
        return this.utf8();
      case ValueTag.Utf16:
        return this.utf16(this.count());
      case ValueTag.Seen:
        return this.seen[this.count()];
    }
    const object = this.object(tag);
    this.seen.push(object);
    return object;
  }

  private object(tag: ValueTag): object {
    if (tag === ValueTag.RegExp) return new RegExp(this.value() as string, this.value() as string);
    const count = this.count();
    if (tag === ValueTag.Integers) return integersIn(this.data(4 * count), count);
    if (tag === ValueTag.Numbers) return numbersIn(this.data(8 * count), count);
    if (tag === ValueTag.Wrapper) return count === 0 ? new Date(this.value() as number) : Object(this.value());
    if (tag === ValueTag.Binary || tag === ValueTag.Apart) return this.binary(BINARIES[count], tag === ValueTag.Apart);
    let object: object = {};
    if (tag === ValueTag.Array || tag === ValueTag.SparseArray)
      object = tag === ValueTag.Array ? [] : new Array(this.count());
    else if (tag === ValueTag.Map || tag === ValueTag.Set) object = tag === ValueTag.Map ? new Map() : new Set();
    else if (tag === ValueTag.Error) object = new classes[ERRORS[this.count() - 1] ?? "Error"]();
    this.open = { tag, object, outer: this.open, left: count, key: undefined };
    return object;
  }

  private utf8(): string {
    const length = this.data(4).getUint32(0, true);
    const start = this.skip(length);
    const { bytes } = this;
    // Browsers decode no shared memory.
    const shared = !(bytes.buffer instanceof ArrayBuffer);
    return decoder.decode(shared ? briefCopy(bytes, start, length) : bytes.subarray(start, this.at));
  }

  private utf16(length: number): string {
    const { bytes } = this;
    let text = "";
    for (; length > 0; length -= SHORT) {
      const part = Math.min(length, SHORT);
      const codes = (codeLists[part] ??= Array.from({ length: part }, () => 0));
      let k = 0;
      for (const { at } = this; k < part && bytes[at + k] < 128; k++) codes[k] = bytes[at + k];
      for (this.at += k; k < part; k++) codes[k] = this.count();
      text += String.fromCharCode(...codes);
    }
    return text;
  }

  private data(length: number): DataView {
    return new DataView(this.bytes.buffer, this.bytes.byteOffset + this.skip(length), length);
  }

  private binary(kind: string, isApart: boolean): object {
    const maxByteLength = kind === "ArrayBuffer" ? (this.value() as number | undefined) : undefined;
    const part = isApart ? this.apart![this.count()] : undefined;
    const length = isApart ? 0 : this.count();
    const start = this.skip(length);
    const Class = classes[kind];
    const size = Class.BYTES_PER_ELEMENT ?? 1;
    const alias = this.aliases?.get(this.seen.length);
    if (alias !== undefined) return kind === "ArrayBuffer" ? alias[0] : new Class(alias[0], alias[1], alias[2] / size);
    if (part !== undefined) {
      if (kind !== "ArrayBuffer") return new Class(part.buffer, part.byteOffset, part.length / size);
      return part.length === part.buffer.byteLength && !isShared(part) ? part.buffer : new Uint8Array(part).buffer;
    }
    const made = Class.BYTES_PER_ELEMENT ? new Class(length / size) : new ArrayBuffer(length, { maxByteLength });
    copyBytes(checkedBytes(made as ArrayBuffer), 0, this.bytes, start, length);
    return kind === "DataView" ? new Class(made) : made;
  }

  private count(): number {
    let count = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.bytes[this.skip(1)];
      count |= (byte & 127) << shift;
      if (byte < 128) return count >>> 0;
    }
  }

  /** Returns where those bytes begin. */
  private skip(length: number): number {
    if ((this.at += length) > this.bytes.length) throw new RangeError("plain data is cut short");
    return this.at - length;
  }
}

// Two functions, so that V8 keeps one kind of array in each.
function integersIn(data: DataView, count: number): number[] {
  const list = new Array<number>(count);
  for (let k = 0; k < count; k++) list[k] = data.getInt32(4 * k, true);
  return list;
}

function numbersIn(data: DataView, count: number): number[] {
  const list = new Array<number>(count);
  for (let k = 0; k < count; k++) list[k] = data.getFloat64(8 * k, true);
  return list;
}

function add(open: Open, value: unknown): void {
  const { tag, object, key } = open;
  if (tag === ValueTag.Array) (object as unknown[]).push(value);
  else if (tag === ValueTag.Set) (object as Set<unknown>).add(value);
  else if (open.left % 2 === 1) open.key = value;
  else if (tag === ValueTag.Map) (object as Map<unknown, unknown>).set(key, value);
  // Assigning to "__proto__" would change the prototype, and the parts of an error are not enumerable.
  else if (tag !== ValueTag.Error && key !== "__proto__") (object as Record<string, unknown>)[key as string] = value;
  else {
    const property = { value, writable: true, enumerable: tag !== ValueTag.Error, configurable: true };
    Object.defineProperty(object, key as string, property);
  }
}
