// Plain data on its way from one image to another. A lone number or typed array travels as its own bytes, so it is copied
// once on each side. Anything else is as `serialize` writes it. A tag, which travels beside the bytes, says which.

import { copyBytes, uncleared } from "../../transport/copy/bytes.js";
import { copyIn, copyOut, SHORT_BYTES } from "../../transport/copy/short.js";
import { briefCopy } from "../../transport/copy/slab.js";
import { ARRAY, indexOf, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import type { Views } from "../../transport/memory/views.js";
import type { Payload } from "../../transport/shm/message.js";
import { reentrant } from "../base/call.js";
import { bytesOf, typeOfArray } from "../base/elements.js";
import { deserialize, serialize } from "../base/serialize.js";

/** The tag of a typed array is its type's code. These are the others. */
export const enum Form {
  Number = 16,
  Serialized,
}

/** V8 makes a typed array of up to this many bytes quickly, without a buffer of its own. */
const INLINE_ARRAY_BYTES = 64;

/** A value that is ready to be written. It may refer to the program's array, so write it before the program runs again. */
export class Packed implements Payload {
  constructor(
    readonly tag: number,
    private readonly content: number | TypedArray,
    readonly byteLength: number,
  ) {}

  writeTo(target: Views, at: number, start = 0, length = this.byteLength): void {
    const { tag, content } = this;
    if (typeof content === "number") target.of(TypeCode.F64)[at >>> 3] = content;
    else if (length < this.byteLength || length > SHORT_BYTES || tag === Form.Serialized) {
      copyBytes(target.bytes, at, this.view(), start, length);
    } else copyIn(tag, target.of(tag), indexOf(tag, at), content, 0, content.length);
  }

  view(): Uint8Array {
    const { content } = this;
    if (content instanceof Uint8Array) return content;
    return bytesOf(typeof content === "number" ? Float64Array.of(content) : content);
  }

  /** What a receiver would get. */
  copy(): unknown {
    const { tag, content } = this;
    if (tag === Form.Serialized) return deserialize(content as Uint8Array);
    return typeof content === "number" ? content : new ARRAY[tag](content);
  }
}

/** Takes a program's value, whose getters may make calls of their own. Throws as `serialize` does. */
export function pack(value: unknown): Packed {
  if (typeof value === "number") return new Packed(Form.Number, value, 8);
  const type = loneType(value);
  if (type === undefined) return packCopy(value);
  const { byteLength } = value as TypedArray;
  // `serialize` has the errors for an array that has lost its memory, and for one too long for a message.
  if (byteLength === 0 || byteLength >= 2 ** 32) packCopy(value);
  return new Packed(type, value as TypedArray, byteLength);
}

/** As `pack` for each. A getter of one value could change another's array, so then all are copied at once. */
export function packAll(values: readonly unknown[]): Packed[] {
  return values.map(values.every((value) => typeof value !== "object" || ArrayBuffer.isView(value)) ? pack : packCopy);
}

/** The value whose `length` bytes lie at `at`, a multiple of 8. The memory may be shared. The value keeps none of it. */
export function unpack(tag: number, source: Views, at: number, length: number): unknown {
  if (tag === Form.Number) return source.of(TypeCode.F64)[at >>> 3];
  if (tag === Form.Serialized) return deserialize(source.bytes.subarray(at, at + length));
  if (length <= INLINE_ARRAY_BYTES) {
    // V8 inlines the constructor only where it is named.
    const array = tag === TypeCode.F64 ? new Float64Array(length >> 3) : new ARRAY[tag](indexOf(tag, length));
    copyOut(tag, array, 0, source.of(tag), indexOf(tag, at), array.length);
    return array;
  }
  if (length <= SHORT_BYTES) return source.of(tag).slice(indexOf(tag, at), indexOf(tag, at) + indexOf(tag, length));
  const buffer = uncleared(length);
  copyBytes(new Uint8Array(buffer), 0, source.bytes, at, length);
  return adopt(tag, buffer);
}

/** The value whose bytes are all of `buffer`, which the value may keep. */
export function adopt(tag: number, buffer: ArrayBufferLike): unknown {
  if (tag === Form.Number) return new Float64Array(buffer)[0];
  return tag === Form.Serialized ? deserialize(new Uint8Array(buffer)) : new ARRAY[tag](buffer);
}

function packCopy(value: unknown): Packed {
  const write = (): Uint8Array => serialize(value, Infinity, briefCopy);
  const bytes = typeof value === "object" ? reentrant(write) : write();
  return new Packed(Form.Serialized, bytes, bytes.length);
}

/** The type of a typed array that travels as its own bytes. */
export function loneType(value: unknown): TypeCode | undefined {
  if (!ArrayBuffer.isView(value)) return undefined;
  const type = typeOfArray(value);
  return type === TypeCode.U8 && (value as TypedArray)[Symbol.toStringTag] !== "Uint8Array" ? undefined : type;
}
