// All-gather and all-to-all.

import { moveBlock } from "../../transport/copy/across.js";
import { OpCode } from "../../transport/memory/types.js";
import type { Request } from "../../transport/shm/remote-segment.js";
import { packAll } from "../base/packed.js";
import { self } from "../rma/image.js";
import { awaitGet, copyOf } from "../rma/transfer.js";
import type { Exchange } from "./exchange.js";
import { Operand } from "./operand.js";
import { DATA, DONE, Signature, SignatureTemplate } from "./signature.js";
import { exchangeSmall } from "./speculation.js";

const ALL_GATHER = new Signature("allGather");
const ALL_TO_ALL = new Signature("allToAll");
const OF_BYTES = new SignatureTemplate((bytes) => `all_gather of ${bytes} bytes`);

export function allGatherValues(exchange: Exchange, value: unknown): unknown[] {
  return exchange.gatherValues(ALL_GATHER, value);
}

export function allToAllValues(exchange: Exchange, values: readonly unknown[]): unknown[] {
  return exchange.allToAll(ALL_TO_ALL, packAll(values));
}

/** On an exposed block. Every image's bytes go to address `into`, in order of index. */
export function allGather(exchange: Exchange, data: Operand, into: number): void {
  const { bytes, address } = data;
  const { eagerBytes, images, index } = exchange;
  if (bytes <= exchange.smallBytes) return exchangeSmall(exchange, OF_BYTES.of(bytes), data, OpCode.Keep, store, into);
  exchange.barrier(OF_BYTES.of(bytes));
  const overlaps = address < into + images.length * bytes && into < address + bytes && address !== into + index * bytes;
  if (overlaps) data = Operand.of(copyOf(data.buffer));
  for (let done = 0; done < bytes; done += eagerBytes) {
    const piece = Math.min(eagerBytes, bytes - done);
    data.read(exchange.begin(piece), done, piece);
    exchange.exchange(DATA, 0);
    store(exchange, data, OpCode.Keep, into + done);
    exchange.end();
  }
  exchange.barrier(DONE);
}

function store(exchange: Exchange, { bytes }: Operand, _: OpCode, into: number): void {
  for (let k = 0; k < exchange.images.length; k++) {
    moveBlock(self.memory, into + k * bytes, exchange.memoryOf(k), exchange.addressOf(k), exchange.lengthOf(k));
  }
}

/**
 * For exposed data of any layout. Each image says where its data lies, and then gets its share of every image's.
 * `plan` is given all the offers, and returns what starts the get from one index.
 */
export function pull(
  exchange: Exchange,
  signature: Signature,
  offer: Uint32Array,
  plan: (offers: readonly Uint32Array[]) => (index: number) => Request | null,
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
