// The input and the results of calls. Within a process, their large arrays are not copied more than they must be.

import { copyBytes, uncleared } from "../../transport/copy/bytes.js";
import { briefCopy } from "../../transport/copy/slab.js";
import { isShared } from "../base/elements.js";
import { deserialize, serialize } from "../base/serialize.js";
import type { Parcel } from "./messages.js";
import { MAX_DEPTH } from "./options.js";

/** A larger buffer is not kept from one call to the next. */
const MOST_KEPT_BYTES = 2 ** 26;

/** It refers to the value's own arrays. */
export function wrap(value: unknown): Parcel {
  const arrays: Uint8Array[] = [];
  return { bytes: serialize(value, MAX_DEPTH, briefCopy, arrays), arrays };
}

export function unwrap({ bytes, arrays, lent }: Parcel): unknown {
  return deserialize(bytes, lent === undefined ? arrays : arrays.map((array, k) => (lent[k] ? copyOf(array) : array)));
}

/**
 * For posting, which clones the whole buffer of each array, or shares it. A transfer would save that copy; but once a
 * thread has detached a buffer, V8 checks its every access to a typed array, and its loops take up to half as long again.
 */
export function trimmed({ bytes, arrays }: Parcel): Parcel {
  const trim = (array: Uint8Array) =>
    !isShared(array) && array.length === array.buffer.byteLength ? array : copyOf(array);
  return { bytes: trim(bytes), arrays: arrays.map(trim) };
}

/** Copies a call's private arrays into shared memory, once for all the images of a process. */
export class InputStage {
  private kept = new SharedArrayBuffer(0);

  /** Valid until the next call. */
  lend(input: Parcel): Parcel {
    const lent = input.arrays.map((array) => !isShared(array));
    if (!lent.includes(true)) return input;
    const total = input.arrays.reduce((sum, { length }, k) => sum + (lent[k] ? length : 0), 0);
    if (total > this.kept.byteLength && total <= MOST_KEPT_BYTES)
      this.kept = new SharedArrayBuffer(2 ** Math.ceil(Math.log2(total)));
    const buffer = total <= this.kept.byteLength ? this.kept : new SharedArrayBuffer(total);
    let end = 0;
    const arrays = input.arrays.map((array, k) => {
      if (!lent[k]) return array;
      const copy = new Uint8Array(buffer, (end += array.length) - array.length, array.length);
      copyBytes(copy, 0, array, 0, array.length);
      return copy;
    });
    return { bytes: input.bytes, arrays, lent };
  }
}

function copyOf(array: Uint8Array): Uint8Array {
  const copy = new Uint8Array(uncleared(array.length));
  copyBytes(copy, 0, array, 0, array.length);
  return copy;
}
