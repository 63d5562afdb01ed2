// All-gather and all-to-all on buffers. In the v forms, counts go by index and are in elements, blocks lie end to end, and
// the caller has made sure that senders and receivers agree on them.

import { OpCode, SIZE } from "../../transport/memory/types.js";
import type { Views } from "../../transport/memory/views.js";
import { protect } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Exchange } from "./exchange.js";
import { observeAfter, observeBefore, Slice, type CollectiveOperand } from "./operand.js";
import { exchangeParts, type Collector } from "./parts.js";
import type { Signature } from "./signature.js";
import { exchangeSmall } from "./speculation.js";

type Counts = ArrayLike<number>;

/** `into` gets every image's `source`, in order of index. */
export function allGather(
  exchange: Exchange,
  signature: Signature,
  source: CollectiveOperand,
  into: CollectiveOperand,
): void {
  if (source.bytes > exchange.smallBytes) return allGatherV(exchange, signature, source, into, null);
  if (self.observer !== null) observeBoth(source, into);
  exchangeSmall(exchange, signature, source, source.flags | into.flags, OpCode.Keep, storeAll, into);
  if (self.observer !== null) observeAfter(into, true);
}

/** Without `counts`, all are equal. */
export function allGatherV(
  exchange: Exchange,
  signature: Signature,
  source: CollectiveOperand,
  into: CollectiveOperand,
  counts: Counts | null,
): void {
  exchangeBlocks(exchange, signature, source, [0, source.bytes], into, boundsOf(exchange, into, counts));
}

/** Block j of image i's `source` goes to block i of image j's `into`. Without counts, all blocks are equal. */
export function allToAllV(
  exchange: Exchange,
  signature: Signature,
  source: CollectiveOperand,
  sendCounts: Counts | null,
  into: CollectiveOperand,
  receiveCounts: Counts | null,
): void {
  const bounds = boundsOf(exchange, source, sendCounts);
  exchangeBlocks(exchange, signature, source, bounds, into, boundsOf(exchange, into, receiveCounts));
}

function storeAll(exchange: Exchange, { bytes }: CollectiveOperand, _: OpCode, into: CollectiveOperand): void {
  for (let k = 0; k < exchange.images.length && bytes > 0; k++) {
    into.write(exchange.memoryOf(k), exchange.addressOf(k), k * bytes, bytes);
  }
}

/** Where each block starts, in bytes, and where the last one ends. */
function boundsOf({ images }: Exchange, { bytes, type }: CollectiveOperand, counts: Counts | null): number[] {
  const bounds = [0];
  for (let k = 0; k < images.length; k++)
    bounds.push(bounds[k] + (counts ? counts[k] * SIZE[type] : bytes / images.length));
  return bounds;
}

function exchangeBlocks(
  exchange: Exchange,
  signature: Signature,
  source: CollectiveOperand,
  bounds: readonly number[],
  into: CollectiveOperand,
  places: readonly number[],
): void {
  const cut = (data: CollectiveOperand): Slice[] =>
    bounds.slice(1).map((end, k) => new Slice(data, bounds[k], end - bounds[k]));
  const overlaps = source.mayOverlap(into);
  const snapshot = overlaps && source.exposed ? () => cut(source.copy()) : undefined;
  const parts = cut(overlaps && !source.exposed ? source.copy() : source);
  const collector = new BlockCollector(into, places, exchange.index);
  if (self.observer !== null) observeBoth(source, into);
  protect(() =>
    exchangeParts(exchange, signature, parts, collector, { source: source.exposed, result: into.exposed, snapshot }),
  );
  if (self.observer !== null) observeAfter(into, true);
}

function observeBoth(source: CollectiveOperand, into: CollectiveOperand): void {
  observeBefore(source, false);
  observeBefore(into, true);
}

class BlockCollector implements Collector<Slice> {
  constructor(
    private readonly into: CollectiveOperand,
    private readonly places: readonly number[],
    private readonly index: number,
  ) {}

  write(from: number, _: number, __: number, source: Views, at: number, start: number, length: number): void {
    if (length > 0) this.into.write(source, at, this.places[from] + start, length);
  }

  keep({ data, start, byteLength }: Slice): void {
    const size = SIZE[data.type];
    self.mover.copy(this.into.buffer, this.places[this.index] / size, data.buffer, start / size, byteLength / size);
  }
}
