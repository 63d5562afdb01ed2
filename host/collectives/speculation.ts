// Ordering rule 4 in two steps. Small exposed data rides on the first step, though a put to it may be on its way until
// all have entered. Each image then reads its data again. The second step, which must follow the writing of the result
// anyway, says whether any found it changed; only then is it sent once more.

import { Flag } from "../../assembly/port.js";
import { moveBlock } from "../../transport/copy/across.js";
import type { OpCode } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { protect } from "../base/call.js";
import { self } from "../rma/image.js";
import { SMALL_BYTES, type Exchange } from "./exchange.js";
import type { CollectiveOperand } from "./operand.js";
import { DATA, DONE, type Signature } from "./signature.js";
import { workspace } from "./staging.js";

/** Offsets in the workspace. */
const SENT = 0;
const CURRENT = SMALL_BYTES + 64;

/** Reads the data into a payload at `address`, before all have entered. */
export function readEarly(data: CollectiveOperand, memory: WasmMemory, address: number): void {
  if (data.exposed) moveBlock(memory, address, self.memory, snapshot(data, SENT), data.bytes);
  else data.read(memory, address);
}

/** Once all have entered: whether `readEarly` was too early. */
export function isStale(data: CollectiveOperand): boolean {
  const { words } = self.memory;
  const current = snapshot(data, CURRENT) >>> 2;
  if (!data.exposed) return false;
  const sent = (workspace() + SENT) >>> 2;
  for (let k = 0; 4 * k < data.bytes; k++) if (words[sent + k] !== words[current + k]) return true;
  return false;
}

/**
 * A collective whose first step carries every image's data. `store` makes its result from the payloads. `flags` say
 * whether the data or the result is exposed.
 */
export function exchangeSmall<Where>(
  exchange: Exchange,
  signature: Signature,
  data: CollectiveOperand,
  flags: number,
  op: OpCode,
  store: (exchange: Exchange, data: CollectiveOperand, op: OpCode, where: Where) => void,
  where: Where,
): void {
  protect(() => {
    const at = exchange.begin(data.bytes);
    readEarly(data, exchange.payloadMemory, at);
    const exposed = (exchange.exchange(signature, flags, op, data.type) & Flag.Exposed) !== 0;
    const stale = exposed && isStale(data);
    store(exchange, data, op, where);
    exchange.end();
    if (!exposed || (exchange.barrier(DONE, stale ? Flag.Again : 0) & Flag.Again) === 0) return;

    const again = exchange.begin(data.bytes);
    moveBlock(exchange.payloadMemory, again, self.memory, workspace() + CURRENT, data.bytes);
    exchange.exchange(DATA, 0, op, data.type);
    store(exchange, data, op, where);
    exchange.end();
    exchange.barrier(DONE);
  });
}

function snapshot(data: CollectiveOperand, offset: number): number {
  const address = workspace() + offset;
  // Whole words are compared.
  self.memory.words[(address + data.bytes) >>> 2] = 0;
  data.read(self.memory, address);
  return address;
}
