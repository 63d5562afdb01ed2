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

/** Two words from each image, by index: the address of its data, and one that says more about it. */
const offers: number[] = [];

/**
 * For exposed data of any layout. Each image says where its data lies, and then gets its share of every image's.
 * `plan` is given all the offers, and returns what starts the get from one index.
 */
export function pull(
  exchange: Exchange,
  signature: Signature,
  address: number,
  detail: number,
  plan: (offers: readonly number[]) => (index: number) => Request | null,
): void {
  const size = exchange.images.length;
  const at = exchange.begin(8) >>> 2;
  self.memory.words[at] = address;
  self.memory.words[at + 1] = detail;
  exchange.exchange(signature, 0);
  for (let k = 0; k < 2 * size; k++) {
    offers[k] = exchange.memoryOf(k >> 1).words[(exchange.addressOf(k >> 1) >>> 2) + (k & 1)] >>> 0;
  }
  exchange.end();
  try {
    const start = plan(offers);
    const requests: Request[] = [];
    // Each begins with itself, so that no image is everyone's first target.
    for (let step = 0; step < size; step++) {
      const request = start((exchange.index + step) % size);
      if (request !== null) requests.push(request);
    }
    for (const request of requests) awaitGet(request);
  } finally {
    exchange.barrier(DONE);
  }
}
