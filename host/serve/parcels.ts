// The input and the results of calls, whose large arrays are not copied more than they must be.

import { briefCopy, wholeCopy } from "../../transport/copy/slab.js";
import { isShared } from "../base/elements.js";
import { deserialize, serialize } from "../base/serialize.js";

/** How deeply the objects of a result or an input may nest. */
export const MAX_DEPTH = 4096;

/** Plain data, as `serialize` writes it with its large arrays apart. */
export interface Parcel {
  readonly bytes: Uint8Array;
  readonly arrays: readonly Uint8Array[];
  /** By array: whether it lies in borrowed memory, so that the reader must copy it. */
  readonly lent?: readonly boolean[];
  /** Whether the arrays are the parcel's own copies, apart from the shared ones. */
  readonly frozen?: boolean;
}

/** The parcel refers to the value's own arrays, and copies none of the long ones. */
export function wrap(value: unknown): Parcel {
  const arrays: Uint8Array[] = [];
  return { bytes: serialize(value, MAX_DEPTH, briefCopy, arrays), arrays };
}

export function unwrap({ bytes, arrays, lent }: Parcel): unknown {
  return deserialize(
    bytes,
    lent === undefined ? arrays : arrays.map((array, k) => (lent[k] ? wholeCopy(array) : array)),
  );
}

export function sizeOf({ bytes, arrays }: Parcel): number {
  return arrays.reduce((sum, { length }) => sum + length, bytes.length);
}

/** For an input that is not used at once: what the caller writes later does not change it, except in shared buffers. */
export function frozen(input: Parcel): Parcel {
  if (input.frozen) return input;
  const arrays = input.arrays.map((array) => (isShared(array) ? array : wholeCopy(array)));
  return { bytes: input.bytes, arrays, frozen: true };
}

/**
 * For posting, which clones the whole buffer of each array, or shares it. A transfer would save that copy; but once a
 * thread has detached a buffer, V8 checks its every access to a typed array, and its loops take up to half as long again.
 */
export function trimmed({ bytes, arrays }: Parcel, shared: "copy" | "share"): Parcel {
  const isFit = (array: Uint8Array) =>
    isShared(array) ? shared === "share" : array.length === array.buffer.byteLength;
  const trim = (array: Uint8Array) => (isFit(array) ? array : wholeCopy(array));
  return { bytes: trim(bytes), arrays: arrays.map(trim) };
}
