import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SIZE } from "../../transport/memory/types.js";
import type { Transfer } from "../rma/transfer.js";
import type { Storage } from "./storage.js";

/**
 * Makes one indexed transfer for each owner of some elements, out of a new array that `inOrder` shows in their first
 * order. The sort is stable, so the last of a repeated position stays the last.
 */
export function sortByOwner({ block, decomposition, code }: Storage, owners: Uint32Array, offsets: Uint32Array) {
  const { length } = owners;
  const size = SIZE[code];
  const starts = new Uint32Array(block.group.size + 1);
  for (let k = 0; k < length; k++) starts[owners[k] + 1]++;
  for (let owner = 1; owner < starts.length; owner++) starts[owner] += starts[owner - 1];
  const [next, sorted, places] = [starts.slice(), new Uint32Array(length), new Uint32Array(length)];
  for (let k = 0; k < length; k++) {
    const place = next[owners[k]]++;
    sorted[place] = offsets[k];
    places[k] = place * size;
  }
  const bytes = new Uint8Array(length * size);
  const transfers: Transfer[] = [];
  for (let owner = 0; owner < block.group.size; owner++) {
    const index = sorted.subarray(starts[owner], starts[owner + 1]);
    if (index.length === 0) continue;
    transfers.push({
      target: block.target(owner),
      layout: Layout.indexed(code, 0, index, 0, decomposition.partBytes(owner)),
      buffer: LocalBuffer.inArray(bytes, Layout.contiguous(code, starts[owner] * size, index.length)),
    });
  }
  return { transfers, inOrder: LocalBuffer.inArray(bytes, Layout.indexed(code, 0, places, 0, bytes.length)) };
}
