// Plain data on its way from one image to another. A lone number or typed array is a header of 8 bytes and then its own
// bytes, so it is copied once on each side. Anything else is as `serialize` writes it.

import { copyBytes, uncleared } from "../../transport/copy/bytes.js";
import { briefCopy } from "../../transport/copy/slab.js";
import { ARRAY, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { Views } from "../../transport/memory/views.js";
import type { Payload } from "../../transport/shm/inbox.js";
import { reentrant } from "./call.js";
import { bytesOf, typeOfArray } from "./elements.js";
import { deserialize, serialize } from "./serialize.js";

const HEADER = 8;
/** The first byte. An array's has its type added. `serialize` starts with less. */
const enum Form {
  Serialized = 0,
  Number = 0x7f,
  Array = 0x80,
}
/** Up to this many bytes, a typed array's own methods are quicker than making a view for `copyBytes`. */
const SHORT = 1024;
/** Up to this many, a loop is quicker still. It is for doubles alone, since V8 slows a loop that sees many types. */
const TINY = HEADER + 64;

/** A value that is ready to be written. It may refer to the program's array, so write it before the program runs again. */
export class Packed implements Payload {
  constructor(
    private readonly form: number,
    private readonly content: number | TypedArray,
    readonly byteLength: number,
  ) {}

  writeTo(target: Views, at: number, start = 0, length = this.byteLength): void {
    const { form, content } = this;
    if (form === Form.Serialized) return copyBytes(target.bytes, at, content as Uint8Array, start, length);
    if (start === 0) target.bytes[at] = form;
    if (typeof content === "number") target.of(TypeCode.F64)[at / 8 + 1] = content;
    else if (form === Form.Array + TypeCode.F64 && length === this.byteLength && length <= TINY) {
      copyDoubles(target.of(TypeCode.F64), at / 8 + 1, content, 0, length / 8 - 1);
    } else if (length === this.byteLength && length <= SHORT) {
      const type = form - Form.Array;
      target.of(type).set(content as never, (at + HEADER) / SIZE[type]);
    } else if (start === 0) copyBytes(target.bytes, at + HEADER, bytesOf(content), 0, length - HEADER);
    else copyBytes(target.bytes, at, bytesOf(content), start - HEADER, length);
  }

  get tail(): Uint8Array {
    return bytesOf(this.content as TypedArray);
  }

  /** For a caller with no buffer of its own. The bytes may be part of a larger buffer. */
  toBytes(): Uint8Array {
    if (this.form === Form.Serialized) return this.content as Uint8Array;
    const copy = new Views(new ArrayBuffer(this.byteLength));
    this.writeTo(copy, 0);
    return copy.bytes;
  }

  /** What a receiver would get. */
  copy(): unknown {
    const { form, content } = this;
    if (form === Form.Serialized) return deserialize(content as Uint8Array);
    return typeof content === "number" ? content : new ARRAY[form - Form.Array](content);
  }
}

/** Takes in a value of `length` bytes piece by piece. The first piece is at least the header. */
export class Unpacker {
  private array: TypedArray | null = null;
  private bytes: Uint8Array | null = null;
  private filled = 0;

  constructor(private readonly length: number) {}

  /** Returns true once the value is complete. */
  add(source: Uint8Array, at: number, length: number): boolean {
    if (this.bytes === null && source[at] >= Form.Array) {
      const type = source[at] - Form.Array;
      this.bytes = bytesOf((this.array = new ARRAY[type](uncleared(this.length - HEADER))));
      return this.add(source, at + HEADER, length - HEADER);
    }
    this.bytes ??= new Uint8Array(this.length);
    copyBytes(this.bytes, this.filled, source, at, length);
    return (this.filled += length) === this.bytes.length;
  }

  get value(): unknown {
    return this.array ?? unpackBytes(this.bytes!);
  }
}

/** Takes a program's value, whose getters may make calls of their own. Throws as `serialize` does. */
export function pack(value: unknown): Packed {
  if (typeof value === "number") return new Packed(Form.Number, value, HEADER + 8);
  const type = loneType(value);
  const bytes = type === undefined ? 0 : (value as TypedArray).byteLength;
  // An array without elements may have lost its memory, which is for `serialize` to find out.
  if (bytes === 0 || bytes >= 2 ** 32 - 64) return packCopy(value);
  return new Packed(Form.Array + type!, value as TypedArray, HEADER + bytes);
}

/** As `pack` for each. A getter of one value could change another's array, so then all are copied at once. */
export function packAll(values: readonly unknown[]): Packed[] {
  return values.map(values.every((value) => typeof value !== "object" || ArrayBuffer.isView(value)) ? pack : packCopy);
}

/** The value whose `length` bytes lie at `at`, a multiple of 8. The memory may be shared. The value keeps none of it. */
export function unpack(source: Views, at: number, length: number): unknown {
  return unpackLone(source, at, length, length) ?? deserialize(source.bytes.subarray(at, at + length));
}

/** As `unpack`, for bytes that lie anywhere. */
export function unpackBytes(bytes: Uint8Array): unknown {
  if (bytes[0] < Form.Number) return deserialize(bytes);
  if (bytes.byteOffset % 8 !== 0) bytes = new Uint8Array(bytes);
  return unpack(new Views(bytes.buffer), bytes.byteOffset, bytes.length);
}

/** A lone number or typed array of `total` bytes, as far as the first `length` tell; undefined for any other value. */
export function unpackLone(source: Views, at: number, length: number, total: number): number | TypedArray | undefined {
  const form = source.bytes[at];
  if (form < Form.Number || length < HEADER) return undefined;
  if (form === Form.Number) return length === total ? (source.of(TypeCode.F64)[at / 8 + 1] as number) : undefined;
  const type = form - Form.Array;
  const size = SIZE[type];
  if (type === TypeCode.F64 && length === total && total <= TINY) {
    const count = (total >> 3) - 1;
    return copyDoubles(new Float64Array(count), 0, source.of(type), at / 8 + 1, count);
  }
  if (length === total && total <= SHORT) return source.of(type).slice((at + HEADER) / size, (at + total) / size);
  const array = new ARRAY[type](uncleared(total - HEADER));
  copyBytes(bytesOf(array), 0, source.bytes, at + HEADER, length - HEADER);
  return array;
}

function copyDoubles(target: TypedArray, to: number, source: TypedArray, from: number, count: number): TypedArray {
  for (let k = 0; k < count; k++) target[to + k] = source[from + k];
  return target;
}

function packCopy(value: unknown): Packed {
  const write = (): Uint8Array => serialize(value, Infinity, briefCopy);
  const bytes = typeof value === "object" ? reentrant(write) : write();
  return new Packed(Form.Serialized, bytes, bytes.length);
}

function loneType(value: unknown): TypeCode | undefined {
  if (!ArrayBuffer.isView(value)) return undefined;
  const type = typeOfArray(value);
  return type === TypeCode.U8 && (value as TypedArray)[Symbol.toStringTag] !== "Uint8Array" ? undefined : type;
}
