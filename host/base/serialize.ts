// Plain data as bytes. A blocked thread cannot receive a structured clone, and browsers have no serializer to call.

import { copyBytes } from "../../transport/copy/bytes.js";
import { ARRAY } from "../../transport/memory/types.js";
import { show } from "./phrases.js";
import { fail } from "./call.js";
import { bytesOf, typeOfArray } from "./elements.js";

const enum Tag {
  Undefined,
  Null,
  False,
  True,
  Uint32,
  Number,
  BigInt,
  Utf8,
  Utf16,
  Seen,
  Array,
  SparseArray,
  Object,
  Map,
  Set,
  Date,
  TypedArray,
  ClampedArray,
}

const SHORT_STRING = 64;
const LONE_SURROGATE = /\p{Surrogate}/u;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const float = new Float64Array(1);
const floatBytes = new Uint8Array(float.buffer);

/** Throws INVALID_ARGUMENT for what is not plain data, or has objects nested more than `maxDepth` deep. */
export function serialize(value: unknown, maxDepth = Infinity): Uint8Array {
  const writer = new Writer(maxDepth);
  writer.value(value);
  return writer.finish();
}

/** `bytes` must not lie in shared memory. */
export function deserialize(bytes: Uint8Array): unknown {
  return new Reader(bytes).value();
}

class Writer {
  private bytes = new Uint8Array(64);
  private length = 0;
  private seen: Map<object, number> | undefined;

  private depth = 0;

  constructor(private readonly maxDepth: number) {}

  finish(): Uint8Array {
    return this.length <= 64 ? this.bytes.slice(0, this.length) : this.bytes.subarray(0, this.length);
  }

  value(value: unknown): void {
    if (value === undefined) this.count(Tag.Undefined);
    else if (value === null) this.count(Tag.Null);
    else if (typeof value === "boolean") this.count(value ? Tag.True : Tag.False);
    else if (typeof value === "number") this.number(value);
    else if (typeof value === "string") this.string(value);
    else if (typeof value === "object") this.object(value);
    else if (typeof value === "bigint") this.tagged(Tag.BigInt, [value < 0n, value.toString(16).replace("-", "")]);
    else refuse(value);
  }

  private number(value: number): void {
    if (Object.is(value, value >>> 0)) return this.header(Tag.Uint32, value);
    this.count(Tag.Number);
    float[0] = value;
    this.raw(floatBytes);
  }

  private string(text: string): void {
    if (text.length <= SHORT_STRING || LONE_SURROGATE.test(text)) {
      this.header(Tag.Utf16, text.length);
      for (let k = 0; k < text.length; k++) this.count(text.charCodeAt(k));
    } else {
      const bytes = encoder.encode(text);
      this.header(Tag.Utf8, bytes.length);
      this.raw(bytes);
    }
  }

  private object(value: object): void {
    const seen = (this.seen ??= new Map());
    const earlier = seen.get(value);
    if (earlier !== undefined) return this.header(Tag.Seen, earlier);
    seen.set(value, seen.size);
    if (++this.depth > this.maxDepth) fail("INVALID_ARGUMENT", `the data is nested more than ${this.maxDepth} deep`);

    const type = typeOfArray(value);
    if (type !== undefined) {
      const array = value as Uint8Array;
      this.header(value instanceof Uint8ClampedArray ? Tag.ClampedArray : Tag.TypedArray, type);
      this.count(array.length);
      this.raw(bytesOf(array));
    } else if (Array.isArray(value)) {
      const keys = Object.keys(value);
      const dense = keys.length === value.length && (keys.length === 0 || keys.at(-1) === String(value.length - 1));
      this.header(dense ? Tag.Array : Tag.SparseArray, value.length);
      if (dense) for (let k = 0; k < keys.length; k++) this.value(value[k]);
      else this.properties(value);
    } else if (value instanceof Map) {
      this.header(Tag.Map, value.size);
      for (const entry of [...value]) entry.forEach((part) => this.value(part));
    } else if (value instanceof Set) {
      this.header(Tag.Set, value.size);
      for (const item of [...value]) this.value(item);
    } else if (value instanceof Date) {
      this.tagged(Tag.Date, [value.getTime()]);
    } else if (Object.prototype.toString.call(value) === "[object Object]") {
      this.count(Tag.Object);
      this.properties(value);
    } else {
      refuse(value);
    }
    this.depth--;
  }

  private properties(value: object): void {
    const entries = Object.entries(value);
    this.count(entries.length);
    for (const [key, item] of entries) {
      this.string(key);
      this.value(item);
    }
  }

  private tagged(tag: Tag, parts: readonly unknown[]): void {
    this.count(tag);
    for (const part of parts) this.value(part);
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
    this.reserve(bytes.length);
    copyBytes(this.bytes, this.length, bytes, 0, bytes.length);
    this.length += bytes.length;
  }

  private reserve(more: number): void {
    if (this.length + more <= this.bytes.length) return;
    const grown = new Uint8Array(Math.max(this.length * 2, this.length + more + 64));
    grown.set(this.bytes);
    this.bytes = grown;
  }
}

function refuse(value: unknown): never {
  const plain = "primitives, arrays, objects, typed arrays, Map, Set and Date";
  return fail("INVALID_ARGUMENT", `${show(value)} is not plain data (${plain})`);
}

class Reader {
  private at = 0;
  private readonly seen: object[] = [];

  constructor(private readonly bytes: Uint8Array) {}

  value(): unknown {
    const tag: Tag = this.count();
    switch (tag) {
      case Tag.Undefined:
        return undefined;
      case Tag.Null:
        return null;
      case Tag.False:
        return false;
      case Tag.True:
        return true;
      case Tag.Uint32:
        return this.count();
      case Tag.Number:
        this.raw(floatBytes);
        return float[0];
      case Tag.BigInt:
        return (this.value() ? -1n : 1n) * BigInt(`0x${this.value() as string}`);
      case Tag.Utf8: {
        const length = this.count();
        return decoder.decode(this.bytes.subarray(this.at, (this.at += length)));
      }
      case Tag.Utf16: {
        let text = "";
        for (let left = this.count(); left > 0; left--) text += String.fromCharCode(this.count());
        return text;
      }
      case Tag.Seen:
        return this.seen[this.count()];
      default:
        return this.object(tag);
    }
  }

  private object(tag: Tag): object {
    if (tag === Tag.Object) return this.properties(this.keep({}));
    if (tag === Tag.Date) return this.keep(new Date(this.value() as number));
    const count = this.count();
    if (tag === Tag.SparseArray) return this.properties(this.keep(new Array<unknown>(count)));
    if (tag === Tag.Array) {
      const array = this.keep<unknown[]>([]);
      while (array.length < count) array.push(this.value());
      return array;
    }
    if (tag === Tag.Map) {
      const map = this.keep(new Map());
      for (let k = 0; k < count; k++) map.set(this.value(), this.value());
      return map;
    }
    if (tag === Tag.Set) {
      const set = this.keep(new Set());
      for (let k = 0; k < count; k++) set.add(this.value());
      return set;
    }
    const array = this.keep(
      tag === Tag.ClampedArray ? new Uint8ClampedArray(this.count()) : new ARRAY[count](this.count()),
    );
    this.raw(bytesOf(array));
    return array;
  }

  private properties(object: object): object {
    for (let left = this.count(); left > 0; left--) {
      const key = this.value() as string;
      const value = this.value();
      // Assigning to that key would change the prototype.
      if (key !== "__proto__") (object as Record<string, unknown>)[key] = value;
      else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
    }
    return object;
  }

  private keep<Kept extends object>(object: Kept): Kept {
    this.seen.push(object);
    return object;
  }

  private count(): number {
    let count = 0;
    for (let shift = 0; ; shift += 7) {
      if (this.at >= this.bytes.length) throw new RangeError("plain data is cut short");
      const byte = this.bytes[this.at++];
      count |= (byte & 127) << shift;
      if (byte < 128) return count >>> 0;
    }
  }

  private raw(into: Uint8Array): void {
    copyBytes(into, 0, this.bytes, this.at, into.length);
    this.at += into.length;
  }
}
