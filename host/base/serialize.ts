// Plain data as bytes. A blocked thread cannot receive a structured clone, and browsers have no serializer to call.
// Neither direction recurses, so no depth overflows the stack.

import { copyBytes } from "../../transport/copy/bytes.js";
import { ARRAY } from "../../transport/memory/types.js";
import { show } from "./phrases.js";
import { fail } from "./call.js";
import { bytesOf } from "./elements.js";

/** From `Array` on, a tag is followed by a count of values, and then by those. Keys and values alternate. */
const enum Tag {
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

/** A string or an array of numbers that is longer is quicker to convert in one piece. */
const SHORT = 64;
const MOST_BYTES = 2 ** 32 - 1;
const LONE_SURROGATE = /\p{Surrogate}/u;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
/** Carries one number to or from its bytes. No getter runs meanwhile. */
const float = new Float64Array(1);
const floatBytes = new Uint8Array(float.buffer);

/** Throws INVALID_ARGUMENT for what is not plain data, or has objects nested more than `maxDepth` deep. */
export function serialize(value: unknown, maxDepth = Infinity): Uint8Array {
  const writer = new Writer(value);
  const bytes = writer.write(maxDepth);
  if (!writer.aliased) return bytes;
  // A buffer that several objects use goes whole, beside the rest.
  return new Writer([bytes, [...writer.buffers!].filter(([, users]) => users.length > 1)]).write(Infinity, Tag.Aliased);
}

/** `bytes` must not lie in shared memory. */
export function deserialize(bytes: Uint8Array): unknown {
  if (bytes[0] !== Tag.Aliased) return new Reader(bytes).read();
  const [rest, buffers] = new Reader(bytes.subarray(1)).read() as [Uint8Array, [ArrayBuffer, User[]][]];
  const places = buffers.flatMap(([buffer, users]) => users.map(([k, ...range]) => [k, [buffer, ...range]] as const));
  return new Reader(rest, new Map(places)).read();
}

/** A buffer or a view of it: its number among the objects, and its bytes. */
type User = readonly [ordinal: number, byteOffset: number, byteLength: number];

class Writer {
  private bytes = new Uint8Array(64);
  private length = 0;
  private seen: Map<unknown, number> | undefined;
  buffers: Map<object, User[]> | undefined;
  aliased = false;

  constructor(private readonly root: unknown) {}

  write(maxDepth: number, prefix?: Tag): Uint8Array {
    if (prefix !== undefined) this.count(prefix);
    type List = { items: unknown[]; next: number; depth: number; outer: List | null };
    let list: List | null = { items: [this.root], next: 0, depth: 0, outer: null };
    while (list !== null) {
      if (list.next === list.items.length) {
        list = list.outer;
        continue;
      }
      const item: unknown = list.items[list.next++];
      if (typeof item !== "object" || item === null) this.primitive(item);
      else if (list.depth === 0 || this.isNew(item)) {
        if (list.depth >= maxDepth) fail("INVALID_ARGUMENT", `the data is nested more than ${maxDepth} deep`);
        const items = this.object(item);
        if (items !== undefined) list = { items, next: 0, depth: list.depth + 1, outer: list };
      }
    }
    return this.length <= 64 ? this.bytes.slice(0, this.length) : this.bytes.subarray(0, this.length);
  }

  private primitive(value: unknown): void {
    if (typeof value === "number") this.number(value);
    else if (typeof value === "string") this.string(value);
    else if (CONSTANTS.includes(value)) this.header(Tag.Constant, CONSTANTS.indexOf(value));
    else if (typeof value !== "bigint") refuse(value);
    else {
      this.header(Tag.BigInt, value < 0n ? 1 : 0);
      this.string((value < 0n ? -value : value).toString(16));
    }
  }

  private number(value: number): void {
    if (Object.is(value, value >>> 0)) return this.header(Tag.Uint32, value);
    this.reserve(9);
    this.bytes[this.length++] = Tag.Number;
    float[0] = value;
    for (let k = 0; k < 8; k++) this.bytes[this.length++] = floatBytes[k];
  }

  private string(text: string): void {
    if (text.length <= SHORT || LONE_SURROGATE.test(text)) {
      this.header(Tag.Utf16, text.length);
      for (let k = 0; k < text.length; k++) this.count(text.charCodeAt(k));
    } else {
      this.count(Tag.Utf8);
      this.raw(encoder.encode(text));
    }
  }

  /** Writes a reference to an object that has come before. */
  private isNew(value: object): boolean {
    const seen = (this.seen ??= new Map().set(this.root, 0));
    const earlier = seen.get(value);
    if (earlier === undefined) seen.set(value, seen.size);
    else this.header(Tag.Seen, earlier);
    return earlier === undefined;
  }

  /** Returns the values that are to follow, if any. Their getters have run. */
  private object(value: object): unknown[] | undefined {
    if (Array.isArray(value)) return this.array(value);
    const kind = classOf(value);
    if (kind === "Object") return this.open(Tag.Object, properties(value));
    if (kind === "Set") return this.open(Tag.Set, [...(value as Set<unknown>)]);
    if (kind === "Map") {
      const items = new Array<unknown>(2 * (value as Map<unknown, unknown>).size);
      let k = 0;
      (value as Map<unknown, unknown>).forEach((item, key) => ((items[k++] = key), (items[k++] = item)));
      return this.open(Tag.Map, items);
    }
    if (kind === "Error") return this.open(Tag.Error, errorParts(value), ERRORS.indexOf((value as Error).name) + 1);
    if (BINARIES.includes(kind)) this.binary(value as ArrayBuffer | ArrayBufferView, kind);
    else if (WRAPPERS.includes(kind)) {
      this.header(Tag.Wrapper, WRAPPERS.indexOf(kind));
      this.primitive(classes[kind].prototype.valueOf.call(value));
    } else if (kind === "RegExp") {
      this.count(Tag.RegExp);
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
      return this.open(Tag.SparseArray, items, array.length);
    }
    const numbers = values.length > SHORT && typeof values[0] === "number" && numbersIn(values);
    if (!numbers) return this.open(Tag.Array, values);
    this.count(Tag.Numbers);
    this.binary(numbers, classOf(numbers));
  }

  private open(tag: Tag, items: unknown[], detail?: number): unknown[] {
    this.header(tag, items.length);
    if (detail !== undefined) this.count(detail);
    return items;
  }

  /** A view brings its own bytes alone, unless the value has another way to its buffer, and that is not shared. */
  private binary(value: ArrayBuffer | ArrayBufferView, kind: string): void {
    const own = attachedBytes(value);
    const buffer = own.buffer as ArrayBuffer;
    this.header(Tag.Binary, BINARIES.indexOf(kind));
    if (kind === "ArrayBuffer") this.primitive(buffer.resizable ? buffer.maxByteLength : undefined);
    if (this.seen === undefined || buffer[Symbol.toStringTag] !== "ArrayBuffer") return this.raw(own);
    const users = (this.buffers ??= new Map<object, User[]>()).get(buffer) ?? [];
    if (users.push([this.seen.size - 1, own.byteOffset, own.length]) === 1) this.buffers.set(buffer, users);
    else this.aliased = true;
    this.raw(users.length === 1 ? own : own.subarray(0, 0));
  }

  private header(tag: Tag, count: number): void {
    this.count(tag);
    this.count(count);
  }

  /** LEB128. */
  private count(count: number): void {
    this.reserve(5);
    for (; count > 127; count >>>= 7) this.bytes[this.length++] = (count & 127) | 128;
    this.bytes[this.length++] = count;
  }

  private raw(bytes: Uint8Array): void {
    this.count(bytes.length);
    this.reserve(bytes.length);
    copyBytes(this.bytes, this.length, bytes, 0, bytes.length);
    this.length += bytes.length;
  }

  private reserve(more: number): void {
    if (this.length + more <= this.bytes.length) return;
    if (this.length + more > MOST_BYTES) fail("INVALID_ARGUMENT", "the data takes 4 GiB or more; send it in parts");
    const grown = new Uint8Array(Math.min(Math.max(this.length * 2, this.length + more + 64), MOST_BYTES));
    grown.set(this.bytes);
    this.bytes = grown;
  }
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

function numbersIn(values: unknown[]): Int32Array | Float64Array | undefined {
  const numbers = new Float64Array(values.length);
  let whole = true;
  for (let k = 0; k < values.length; k++) {
    const value = values[k];
    if (typeof value !== "number") return undefined;
    numbers[k] = value;
    whole &&= Object.is(value, value | 0);
  }
  return whole ? new Int32Array(numbers) : numbers;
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

function attachedBytes(value: ArrayBuffer | ArrayBufferView): Uint8Array {
  try {
    return ArrayBuffer.isView(value) ? bytesOf(value) : new Uint8Array(value);
  } catch {
    return fail("INVALID_ARGUMENT", `the memory of ${show(value)} has been transferred or has shrunk`);
  }
}

function refuse(value: unknown): never {
  const plain = "primitives, arrays, objects, typed arrays, ArrayBuffer, DataView, Map, Set, Date, RegExp and Error";
  return fail("INVALID_ARGUMENT", `${show(value)} is not plain data (${plain})`);
}

/** An object that is being filled. */
interface Open {
  readonly tag: Tag;
  readonly object: object;
  readonly outer: Open | null;
  left: number;
  key: unknown;
}

class Reader {
  private at = 0;
  private readonly seen: object[] = [];
  private open: Open | null = null;

  /** `aliases` has the buffer, offset and length of some objects, by their numbers. */
  constructor(
    private readonly bytes: Uint8Array,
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
    const tag: Tag = this.bytes[this.skip(1)];
    switch (tag) {
      case Tag.Constant:
        return CONSTANTS[this.count()];
      case Tag.Uint32:
        return this.count();
      case Tag.Number:
        for (let k = 0, at = this.skip(8); k < 8; k++) floatBytes[k] = this.bytes[at + k];
        return float[0];
      case Tag.BigInt:
        return (this.count() ? -1n : 1n) * BigInt(`0x${this.value() as string}`);
      case Tag.Utf8:
        return decoder.decode(this.bytes.subarray(this.skip(this.count()), this.at));
      case Tag.Utf16: {
        let text = "";
        for (let left = this.count(); left > 0; left--) text += String.fromCharCode(this.count());
        return text;
      }
      case Tag.Seen:
        return this.seen[this.count()];
    }
    const object = this.object(tag);
    this.seen.push(object);
    return object;
  }

  private object(tag: Tag): object {
    if (tag === Tag.RegExp) return new RegExp(this.value() as string, this.value() as string);
    if (tag === Tag.Numbers) return listOf(this.object(this.count()) as Float64Array);
    const count = this.count();
    if (tag === Tag.Wrapper) return count === 0 ? new Date(this.value() as number) : Object(this.value());
    if (tag === Tag.Binary) return this.binary(BINARIES[count]);
    let object: object = {};
    if (tag === Tag.Array || tag === Tag.SparseArray) object = tag === Tag.Array ? [] : new Array(this.count());
    else if (tag === Tag.Map || tag === Tag.Set) object = tag === Tag.Map ? new Map() : new Set();
    else if (tag === Tag.Error) object = new classes[ERRORS[this.count() - 1] ?? "Error"]();
    this.open = { tag, object, outer: this.open, left: count, key: undefined };
    return object;
  }

  private binary(kind: string): object {
    const maxByteLength = kind === "ArrayBuffer" ? (this.value() as number | undefined) : undefined;
    const length = this.count();
    const start = this.skip(length);
    const Class = classes[kind];
    const size = Class.BYTES_PER_ELEMENT ?? 1;
    const alias = this.aliases?.get(this.seen.length);
    if (alias !== undefined) return kind === "ArrayBuffer" ? alias[0] : new Class(alias[0], alias[1], alias[2] / size);
    const made = Class.BYTES_PER_ELEMENT ? new Class(length / size) : new ArrayBuffer(length, { maxByteLength });
    copyBytes(attachedBytes(made as ArrayBuffer), 0, this.bytes, start, length);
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

/** Several times as quick as `Array.from`. */
function listOf(numbers: Float64Array): number[] {
  const list = new Array<number>(numbers.length);
  for (let k = 0; k < numbers.length; k++) list[k] = numbers[k];
  return list;
}

function add(open: Open, value: unknown): void {
  const { tag, object, key } = open;
  if (tag === Tag.Array) (object as unknown[]).push(value);
  else if (tag === Tag.Set) (object as Set<unknown>).add(value);
  else if (open.left % 2 === 1) open.key = value;
  else if (tag === Tag.Map) (object as Map<unknown, unknown>).set(key, value);
  // Assigning to "__proto__" would change the prototype, and the parts of an error are not enumerable.
  else if (tag !== Tag.Error && key !== "__proto__") (object as Record<string, unknown>)[key as string] = value;
  else {
    const property = { value, writable: true, enumerable: tag !== Tag.Error, configurable: true };
    Object.defineProperty(object, key as string, property);
  }
}
