// Sorting the rows of columns by their destinations. Kernels cannot reach a typed array, so a chunk at a time passes
// through the scratch area, where it stays in the cache.

import { copyBytes } from "../../transport/copy/bytes.js";
import { CONVERTED, OLD, OWN_INDEX, OWN_INDEX_LENGTH, PACKED, STAGE_BYTES } from "../../transport/copy/scratch.js";
import { bytesOf } from "../base/elements.js";
import { self } from "../rma/image.js";

/** Where the next row for one destination goes. */
export interface Bucket {
  readonly bytes: Uint8Array;
  at: number;
}

export interface Column {
  readonly bytes: Uint8Array;
  readonly rowBytes: number;
  /** By destination. */
  readonly buckets: readonly Bucket[];
}

/** Appends each row of each column to the bucket of its image, which is below `size`. */
export function sortRows(images: Int32Array, size: number, columns: readonly Column[]): void {
  const { bytes: memory, words, kernels, scratch } = self.memory;
  const [list, ends, unsorted, sorted] = [OWN_INDEX, OLD, PACKED, CONVERTED].map((offset) => scratch + offset);
  const widest = Math.max(...columns.map(({ rowBytes }) => rowBytes));
  const most = Math.min(OWN_INDEX_LENGTH, Math.floor(STAGE_BYTES / widest));
  // A chunk pays only if it has several rows for each image.
  if (Math.min(most, images.length) < 2 * size) {
    for (const { bytes, rowBytes, buckets } of columns) {
      images.forEach((image, row) => append(buckets[image], bytes, row * rowBytes, rowBytes));
    }
    return;
  }
  const keys = bytesOf(images);
  for (let first = 0; first < images.length; first += most) {
    const count = Math.min(most, images.length - first);
    copyBytes(memory, list, keys, 4 * first, 4 * count);
    kernels.rankRows(list, count, ends, size);
    for (const { bytes, rowBytes, buckets } of columns) {
      copyBytes(memory, unsorted, bytes, first * rowBytes, count * rowBytes);
      kernels.placeRows(sorted, unsorted, rowBytes, list, count);
      for (let image = 0, start = 0; image < size; start = words[(ends >>> 2) + image++]) {
        append(buckets[image], memory, sorted + start * rowBytes, (words[(ends >>> 2) + image] - start) * rowBytes);
      }
    }
  }
}

function append(bucket: Bucket, source: Uint8Array, from: number, length: number): void {
  copyBytes(bucket.bytes, bucket.at, source, from, length);
  bucket.at += length;
}
