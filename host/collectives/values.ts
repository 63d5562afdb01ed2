// All-gather and all-to-all of plain data.

import { copyBytes, uncleared } from "../../transport/copy/bytes.js";
import type { Views } from "../../transport/memory/views.js";
import { protect } from "../base/call.js";
import { adopt, unpack, type Packed } from "../p2p/packed.js";
import type { Exchange } from "./exchange.js";
import { exchangeParts, type Collector } from "./parts.js";
import type { Signature } from "./signature.js";

/** Gives what every image has for this one. `parts` go by index, or are one part for all. */
export function exchangeValues(exchange: Exchange, signature: Signature, parts: readonly Packed[]): unknown[] {
  const collector = new ValueCollector(exchange);
  protect(() => exchangeParts(exchange, signature, parts, collector));
  return collector.values;
}

class ValueCollector implements Collector<Packed> {
  /** Until a value is complete, its bytes stand in its place. */
  readonly values: unknown[];
  private readonly index: number;

  constructor({ images, index }: Exchange) {
    this.values = new Array<unknown>(images.length);
    this.index = index;
  }

  write(from: number, tag: number, total: number, source: Views, at: number, start: number, length: number): void {
    const { values } = this;
    if (length === total) return void (values[from] = unpack(tag, source, at, length));
    const bytes = (values[from] ??= new Uint8Array(uncleared(total))) as Uint8Array;
    copyBytes(bytes, start, source.bytes, at, length);
    if (start + length === total) values[from] = adopt(tag, bytes.buffer);
  }

  keep(own: Packed): void {
    this.values[this.index] = own.copy();
  }
}
