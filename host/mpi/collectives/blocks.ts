// The blocks of a collective's buffer, one for each peer, and their exchange in steps.

import type { Views } from "../../../transport/memory/views.js";
import { protect } from "../../base/call.js";
import type { Exchange } from "../../collectives/exchange.js";
import { exchangeParts, type Collector, type Part } from "../../collectives/parts.js";
import type { Signature } from "../../collectives/signature.js";
import { ErrorClass, TypeHandle } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { readInts } from "../base/memory.js";
import { ANY_STAMP, datatypes, MIXED_STAMP } from "../datatypes/datatype.js";
import { failMisfit, itemsOf, showChecker, type TypedBuffer } from "../datatypes/items.js";

/** Checks so many blocks of a buffer argument. A rank for which the argument does not count never calls it. */
export type Blocks = (count: number, what: string) => TypedBuffer[];

/** A part up to this size is quicker to copy twice than to lend, which takes a second step. */
const MOST_COPIED = 2 ** 12;

/** End to end. */
export function even(pointer: number, count: number, type: number): Blocks {
  return (blocks, what) => {
    const pitch = count * datatypes.get(type).extent;
    const all = [];
    for (let k = 0; k < blocks; k++) all.push(itemsOf(pointer, count, type, what, k * pitch));
    showChecker(pointer, count * blocks, datatypes.get(type));
    return all;
  };
}

/** The v forms. Displacements count items. */
export function placed(pointer: number, counts: number, displacements: number, type: number): Blocks {
  return (blocks, what) => {
    const datatype = datatypes.get(type);
    const places = readInts(displacements, blocks, `the displacements of ${what}`);
    return readInts(counts, blocks, `the counts of ${what}`).map((count, k) => {
      const items = itemsOf(pointer, count, type, what, places[k] * datatype.extent);
      if (count > 0) showChecker(pointer, places[k] + count, datatype);
      return items;
    });
  };
}

/** The w forms. Displacements count bytes, and the type of an empty block does not count. */
export function typed(pointer: number, counts: number, displacements: number, types: number): Blocks {
  return (blocks, what) => {
    const places = readInts(displacements, blocks, `the displacements of ${what}`);
    const handles = readInts(types, blocks, `the datatypes of ${what}`);
    return readInts(counts, blocks, `the counts of ${what}`).map((count, k) =>
      itemsOf(pointer, count, count === 0 ? TypeHandle.BYTE : handles[k], what, places[k]),
    );
  };
}

export function checkDistinct(sent: TypedBuffer, received: TypedBuffer): void {
  if (sent.bytes === 0 || received.bytes === 0 || sent.buffer.layout.offset !== received.buffer.layout.offset) return;
  failWith(ErrorClass.ERR_BUFFER, "the send buffer is also the receive buffer: give MPI_IN_PLACE for it");
}

/** A part's tag has eight bits. */
function shortStamp(stamp: number): number {
  return stamp < MIXED_STAMP ? stamp : MIXED_STAMP + (stamp % (256 - MIXED_STAMP));
}

class BlockPart implements Part {
  readonly tag: number;
  readonly byteLength: number;
  readonly address: number;

  constructor(
    readonly items: TypedBuffer,
    lends: boolean,
  ) {
    this.tag = shortStamp(items.stamp);
    this.byteLength = items.bytes;
    this.address = lends ? items.address : -1;
  }

  writeTo(target: Views, at: number, start: number, length: number): void {
    this.items.writeTo(target, at, start, length);
  }

  view(): Uint8Array | null {
    return this.items.view();
  }
}

class CheckingCollector implements Collector<BlockPart> {
  misfit: { from: number; bytes: number; stamp: number } | undefined;

  constructor(
    private readonly into: readonly TypedBuffer[],
    private readonly index: number,
  ) {}

  write(from: number, tag: number, total: number, source: Views, at: number, start: number, length: number): void {
    if (this.fits(from, total, tag) && length > 0) this.into[from].write(source, at, start, length);
  }

  keep({ items, tag }: BlockPart): void {
    if (this.fits(this.index, items.bytes, tag)) this.into[this.index].copyFrom(items);
  }

  private fits(from: number, bytes: number, stamp: number): boolean {
    const into = this.into[from];
    if (bytes === into.bytes && (stamp === ANY_STAMP || into.stamp === ANY_STAMP || stamp === shortStamp(into.stamp)))
      return true;
    this.misfit ??= { from, bytes, stamp };
    return false;
  }
}

/** An all-to-all in steps, or an all-gather if one block is `sent`. */
export function exchangeBlocks(
  exchange: Exchange,
  signature: Signature,
  sent: readonly TypedBuffer[],
  into: readonly TypedBuffer[],
): void {
  const lends = sent.some((items) => items.bytes > MOST_COPIED);
  const parts = sent.map((items) => new BlockPart(items, lends));
  const collector = new CheckingCollector(into, exchange.index);
  if (into.length === 1) collector.keep(parts[0]);
  else protect(() => exchangeParts(exchange, signature, parts, collector));
  const { misfit } = collector;
  if (misfit !== undefined) failMisfit(misfit, into[misfit.from], `rank ${misfit.from}`);
}
