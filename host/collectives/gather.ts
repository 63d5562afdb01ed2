// All-gather and all-to-all.

import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { Request } from "../../transport/shm/remote-segment.js";
import { deserialize } from "../base/serialize.js";
import { self } from "../rma/image.js";
import { awaitGet, copyOf } from "../rma/transfer.js";
import { DATA, DONE, packValue, type Exchange } from "./exchange.js";
import { Signature } from "./signature.js";

const ALL_GATHER = new Signature("allGather");
const ALL_TO_ALL = new Signature("allToAll");

export function allGatherValues(exchange: Exchange, value: unknown): unknown[] {
  return exchange.gatherValues(ALL_GATHER, value);
}

export function allToAllValues(exchange: Exchange, values: readonly unknown[]): unknown[] {
  return exchange.alltoall(ALL_TO_ALL, values.map(packValue)).map((bytes) => deserialize(bytes));
}

/** On exposed data. `into` takes every image's elements, in order of index. */
export function allGather(exchange: Exchange, data: LocalBuffer, into: LocalBuffer): void {
  const { type, length } = data.layout;
  exchange.barrier(new Signature(`all_gather of ${data.byteLength} bytes`));
  exchange.allgather(DATA, copyOf(data).array as Uint8Array).forEach((part, index) => {
    self.mover.copy(into, index * length, LocalBuffer.whole(part, type), 0, length);
  });
  exchange.barrier(DONE);
}

/**
 * For exposed data of any layout. Each image says where its data lies, and then gets its share of every image's.
 * `plan` is given all the offers, and returns what starts the get from one index.
 */
export function pull<Offer>(
  exchange: Exchange,
  signature: Signature,
  offer: Offer,
  plan: (offers: readonly Offer[]) => (index: number) => Request | null,
): void {
  const offers = exchange.gatherValues(signature, offer);
  try {
    const start = plan(offers);
    // Each begins with itself, so that no image is everyone's first target.
    const requests = offers.map((_, step) => start((exchange.index + step) % offers.length));
    for (const request of requests) if (request !== null) awaitGet(request);
  } finally {
    exchange.barrier(DONE);
  }
}
