// From the elements of a NumPy file to those of an array. A value converts if it fits exactly, and a float may round.

import { ARRAY, isBigInt, isComplex, isInteger, SIZE, TypeCode } from "../../transport/memory/types.js";
import type { NumberArray } from "../../transport/memory/types.js";
import { TYPE_NAMES } from "../base/elements.js";
import { show } from "../base/phrases.js";
import type { FileReader } from "../rma/host.js";
import { HALF, sizeOf, type NpyContents, type NpyType } from "./npy.js";

/** Elements that are converted at a time. */
const CHUNK = 2 ** 13;
const WORD = 2 ** 32;

const partsOf = (type: NpyType): number => (type !== HALF && isComplex(type) ? 2 : 1);
const isWide = (type: NpyType): boolean => type !== HALF && isBigInt(type);
const isWhole = (type: NpyType): boolean => type !== HALF && isInteger(type);

/** Reads the elements of a file in its own order, as elements of `type`. */
export class ElementReader {
  /** Whether some value of the file's type would not fit. */
  readonly mayRefuse: boolean;
  private next = 0;
  private readonly raw = new Uint8Array(16 * CHUNK);
  private readonly values = new Float64Array(2 * CHUNK);
  private readonly stored = new Float64Array(2 * CHUNK);

  constructor(
    private readonly file: FileReader,
    private readonly contents: NpyContents,
    private readonly type: TypeCode,
  ) {
    const from = contents.type;
    const doubles = type === TypeCode.C128 || (type === TypeCode.F64 && partsOf(from) === 1);
    this.mayRefuse = from !== type && (isWide(from) || !doubles);
  }

  /** Reads all `length` elements for nothing but the error, and starts again. */
  check(length: number): void {
    const room = new Uint8Array(CHUNK * SIZE[this.type]);
    while (this.next < length) this.read(room.subarray(0, (length - this.next) * SIZE[this.type]));
    this.next = 0;
  }

  /** Fills `into`, which is aligned, with the next elements. Throws an error that names the first that does not fit. */
  read(into: Uint8Array): void {
    const { contents, type } = this;
    const size = SIZE[type];
    if (contents.type === type) {
      this.readRaw(into);
      this.next += into.length / size;
      return;
    }
    for (let at = 0; at < into.length; at += CHUNK * size) {
      const count = Math.min(CHUNK, (into.length - at) / size);
      this.readRaw(this.raw.subarray(0, count * sizeOf(contents.type)));
      const misfit = this.convert(into.subarray(at, at + count * size), count);
      if (misfit < count) this.refuse(misfit);
      this.next += count;
    }
  }

  private readRaw(into: Uint8Array): void {
    const { type, offset, bigEndian } = this.contents;
    this.file.read(into, offset + this.next * sizeOf(type));
    if (bigEndian) swapBytes(into, sizeOf(type) / partsOf(type));
  }

  /** Gives the number of elements before the first that does not fit. */
  private convert(into: Uint8Array, count: number): number {
    const { raw, values, stored, type } = this;
    const from = this.contents.type;
    if (isWide(from) && isBigInt(type)) {
      into.set(raw.subarray(0, into.length));
      // Only the sign differs between the two types.
      for (let k = 0; k < count; k++) if (raw[8 * k + 7] >= 0x80) return k;
      return count;
    }
    const parts = partsOf(type);
    let fitting = decode(from, raw.buffer, values, count);
    if (partsOf(from) > parts) fitting = dropImaginary(values, fitting);
    if (partsOf(from) < parts) addImaginary(values, fitting);
    if (isBigInt(type))
      return encodeWide(values, new Int32Array(into.buffer, into.byteOffset, 2 * count), fitting, type);
    const numbers = new ARRAY[type](into.buffer, into.byteOffset, fitting * parts) as NumberArray;
    numbers.set(values.subarray(0, numbers.length));
    stored.set(numbers);
    return Math.floor(countKept(values, stored, numbers.length, !isWhole(from) && !isInteger(type)) / parts);
  }

  private refuse(k: number): never {
    const { raw, values } = this;
    const { type, shape, columnMajor } = this.contents;
    decode(type, raw.buffer, values, k + 1);
    const real = type !== HALF && isBigInt(type) ? new ARRAY[type](raw.buffer)[k] : values[k];
    const value = partsOf(type) === 1 ? real : `{ re: ${values[2 * k]}, im: ${values[2 * k + 1]} }`;
    let rest = this.next + k;
    const index = (columnMajor ? shape : shape.toReversed()).map((extent) => {
      const inner = rest % extent;
      rest = (rest - inner) / extent;
      return inner;
    });
    const element = show(columnMajor ? index : index.reverse());
    throw new Error(`element ${element} is ${value}, which does not fit ${TYPE_NAMES[this.type]}`);
  }
}

/** Into doubles. Gives the number of elements before the first that no double holds. */
function decode(type: NpyType, raw: ArrayBuffer, into: Float64Array, count: number): number {
  if (type === HALF) {
    const halves = new Uint16Array(raw);
    for (let k = 0; k < count; k++) into[k] = fromHalf(halves[k]);
  } else if (isBigInt(type)) {
    const words = new Int32Array(raw);
    for (let k = 0; k < count; k++) {
      const high = (type === TypeCode.U64 ? words[2 * k + 1] >>> 0 : words[2 * k + 1]) * WORD;
      const low = words[2 * k] >>> 0;
      if ((into[k] = high + low) - high !== low) return k;
    }
  } else into.set(new ARRAY[type](raw, 0, count * partsOf(type)) as NumberArray);
  return count;
}

/** By the exponent of an IEEE 754 binary16: the value of its last bit. */
const HALF_UNITS = Float64Array.from({ length: 32 }, (_, exponent) => 2 ** (Math.max(1, exponent) - 25));

function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const finite = (exponent > 0 ? fraction + 1024 : fraction) * HALF_UNITS[exponent];
  const size = exponent < 31 ? finite : fraction === 0 ? Infinity : NaN;
  return bits < 0x8000 ? size : -size;
}

function dropImaginary(values: Float64Array, count: number): number {
  for (let k = 0; k < count; k++) {
    if (values[2 * k + 1] !== 0) return k;
    values[k] = values[2 * k];
  }
  return count;
}

function addImaginary(values: Float64Array, count: number): void {
  for (let k = count - 1; k >= 0; k--) {
    values[2 * k] = values[k];
    values[2 * k + 1] = 0;
  }
}

function encodeWide(values: Float64Array, words: Int32Array, count: number, type: TypeCode): number {
  const least = type === TypeCode.I64 ? -(2 ** 63) : 0;
  for (let k = 0; k < count; k++) {
    const value = values[k];
    if (Math.floor(value) !== value || value < least || value >= least + 2 ** 64) return k;
    words[2 * k] = value;
    words[2 * k + 1] = Math.floor(value / WORD);
  }
  return count;
}

/** The number of values before the first that storing has changed; or with `mayRound`, has made infinite. */
function countKept(values: Float64Array, stored: Float64Array, count: number, mayRound: boolean): number {
  for (let k = 0; k < count; k++) {
    if (stored[k] !== values[k] && (!mayRound || Math.abs(stored[k]) === Infinity)) return k;
  }
  return count;
}

function swapBytes(bytes: Uint8Array, size: number): void {
  for (let at = 0; at < bytes.length; at += size) {
    for (let low = at, high = at + size - 1; low < high; low++, high--) {
      const byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
  }
}
