import { SIZE, type TypeCode } from "../memory/types.js";

/** Fifteen axes of a section, and one more for the inside of a record. */
export const MAX_AXES = 16;

const NONE: readonly number[] = [];

/**
 * Where a sequence of elements lies, in bytes from some base. Sections, vector subscripts, datatypes and
 * ABI calls all become one of these; the kernels and the wire take nothing else.
 *
 * A layout is strided (`index` is null), indexed (one offset for each element) or a list of contiguous runs
 * (`ends` is set too). Elements need not be aligned.
 */
export class Layout {
  private constructor(
    readonly type: TypeCode,
    /** The number of elements. */
    readonly length: number,
    /** Strided: the place of the first element. Otherwise: what `index` counts from. */
    readonly offset: number,
    /** One axis or more, outermost first, merged where that is possible. Empty unless strided. */
    readonly counts: readonly number[],
    /** In bytes; negative and zero strides are legal. */
    readonly strides: readonly number[],
    readonly index: Uint32Array | null,
    /** Run k starts at `index[k]`, and holds elements `ends[k - 1]` up to `ends[k]`. */
    readonly ends: Uint32Array | null,
    /** Every byte of every element lies in [low, high). */
    readonly low: number,
    readonly high: number,
    /** Whether the elements fill [low, high) in order. */
    readonly contiguous: boolean,
  ) {}

  static contiguous(type: TypeCode, offset: number, length: number): Layout {
    return Layout.row(type, offset, length, SIZE[type]);
  }

  /** One axis. A stride of 0 repeats one element, which is how a scalar fills. */
  static row(type: TypeCode, offset: number, length: number, stride: number): Layout {
    const size = SIZE[type];
    if (length <= 1) stride = size;
    const reach = (length - 1) * stride;
    const low = stride < 0 ? offset + reach : offset;
    const high = stride < 0 ? offset + size : offset + reach + size;
    return new Layout(type, length, offset, [length], [stride], null, null, low, high, stride === size);
  }

  static strided(type: TypeCode, offset: number, shape: readonly number[], steps: readonly number[]): Layout {
    if (shape.length === 1) return Layout.row(type, offset, shape[0], steps[0]);
    const counts: number[] = [];
    const strides: number[] = [];
    let length = 1;
    let low = offset;
    let high = offset + SIZE[type];
    for (let axis = 0; axis < shape.length; axis++) {
      const count = shape[axis];
      const stride = steps[axis];
      if (count === 0) return Layout.contiguous(type, offset, 0);
      if (count === 1) continue;
      length *= count;
      if (stride < 0) low += (count - 1) * stride;
      else high += (count - 1) * stride;
      const last = counts.length - 1;
      if (last >= 0 && strides[last] === count * stride) {
        counts[last] *= count;
        strides[last] = stride;
      } else {
        counts.push(count);
        strides.push(stride);
      }
    }
    if (counts.length <= 1) return Layout.row(type, offset, length, strides[0] ?? 0);
    return new Layout(type, length, offset, counts, strides, null, null, low, high, false);
  }

  /** The caller has just computed the offsets, so it knows bounds for them: [low, high), from the base. */
  static indexed(type: TypeCode, offset: number, index: Uint32Array, low: number, high: number): Layout {
    if (index.length === 0) return Layout.contiguous(type, offset, 0);
    return new Layout(type, index.length, offset, NONE, NONE, index, null, low, high, false);
  }

  /** `ends` must rise strictly. */
  static runs(type: TypeCode, offset: number, index: Uint32Array, ends: Uint32Array): Layout {
    if (index.length <= 1) return Layout.contiguous(type, offset + (index[0] ?? 0), ends[0] ?? 0);
    let low = Infinity;
    let high = 0;
    let length = 0;
    for (let k = 0; k < index.length; k++) {
      low = Math.min(low, index[k]);
      high = Math.max(high, index[k] + (ends[k] - length) * SIZE[type]);
      length = ends[k];
    }
    return new Layout(type, length, offset, NONE, NONE, index, ends, offset + low, offset + high, false);
  }

  /** The same pattern, `bytes` further on. */
  shifted(bytes: number): Layout {
    const { type, length, offset, counts, strides, index, ends, low, high, contiguous } = this;
    return new Layout(
      type,
      length,
      offset + bytes,
      counts,
      strides,
      index,
      ends,
      low + bytes,
      high + bytes,
      contiguous,
    );
  }
}
