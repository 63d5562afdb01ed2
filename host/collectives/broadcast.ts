import { Broadcast, Flag } from "../../assembly/port.js";
import { uncleared } from "../../transport/copy/bytes.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { imageName } from "../../transport/memory/image-names.js";
import { TypeCode } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { fail, protect } from "../base/call.js";
import { adopt, Form, pack, unpack, type Packed } from "../p2p/packed.js";
import { self } from "../rma/image.js";
import type { Exchange } from "./exchange.js";
import { observeAfter, observeBefore, CollectiveOperand } from "./operand.js";
import { DONE, EXPLAIN, SignatureTemplate, type Signature } from "./signature.js";
import { isStale, readEarly } from "./speculation.js";

export const BROADCAST = new SignatureTemplate((root) => `broadcast from ${imageName(root)}`);

/**
 * Gives the root's value. An image that brings an operand has that filled; one that brings none learns from the root
 * what is coming. The root's data is copied into the first step, or lent in it, or else follows it.
 */
export function broadcast(
  exchange: Exchange,
  value: unknown,
  own: CollectiveOperand | null,
  root: number,
  signature?: Signature,
) {
  // Also away from the root, so that a call that is wrong everywhere throws everywhere.
  const sent = own ?? pack(value);
  const received = protect(() => transfer(exchange, sent, root, signature ?? BROADCAST.of(root)));
  return own !== null || root === exchange.index ? value : received;
}

/** Gives the root's value, on an image that has no operand. */
function transfer(exchange: Exchange, sent: CollectiveOperand | Packed, root: number, signature: Signature): unknown {
  const isRoot = root === exchange.index;
  const own = sent instanceof CollectiveOperand ? sent : null;
  if (self.observer !== null && own !== null) observeBefore(own, !isRoot);
  let bytes = sent instanceof CollectiveOperand ? sent.bytes : sent.byteLength;
  let flags = (own === null ? 0 : own.flags) | (isRoot ? deliveryOf(exchange, own, bytes) : 0);
  const copied = (flags & Flag.Copied) !== 0;
  const at = exchange.begin(copied ? Broadcast.Data + bytes : isRoot || own !== null ? Broadcast.Data : 0);
  if (isRoot || own !== null) writeHeader(exchange.payloadMemory, at, sent, bytes);
  if (copied && sent instanceof CollectiveOperand) readEarly(sent, exchange.payloadMemory, at + Broadcast.Data);
  else if (copied) (sent as Packed).writeTo(exchange.payloadMemory, at + Broadcast.Data);
  flags = exchange.exchange(signature, flags);
  checkShapes(exchange, own, root);

  const memory = exchange.memoryOf(root);
  const header = exchange.addressOf(root);
  const tag = memory.words[(header + Broadcast.Tag) >>> 2];
  bytes = memory.data.getFloat64(header + Broadcast.Length, true);
  let delivered = (flags & (Flag.Copied | Flag.Lent)) !== 0;
  if (tag >= Form.Number && delivered) {
    const value = isRoot ? undefined : unpack(tag, memory, header + Broadcast.Data, bytes);
    exchange.end();
    return value;
  }
  const data = own ?? (isRoot ? CollectiveOperand.whole((sent as Packed).view(), TypeCode.U8) : newOperand(tag, bytes));
  if (delivered && !isRoot) {
    const lent = memory.words[(header + Broadcast.Address) >>> 2] >>> 0;
    if ((flags & Flag.Copied) !== 0) data.write(memory, header + Broadcast.Data);
    else data.write(self.process.memory(exchange.images[root]), lent);
  }
  exchange.end();

  const exposed = (flags & Flag.Exposed) !== 0;
  if (delivered && exposed) {
    delivered = exchange.barrier(DONE, copied && data.exposed && isStale(data) ? Flag.Again : 0) === 0;
  }
  if (!delivered) exchange.broadcastLarge(data, root);
  if (!delivered && exposed) exchange.barrier(DONE);
  if (self.observer !== null) observeAfter(data, !isRoot);
  return isRoot || own !== null ? undefined : adopt(tag, data.buffer.array!.buffer);
}

function deliveryOf(exchange: Exchange, own: CollectiveOperand | null, bytes: number): number {
  if (bytes <= exchange.smallBytes) return Flag.Copied;
  // The closing barrier keeps the root from changing what it has lent.
  if (own !== null && own.address >= 0 && exchange.shared) return Flag.Lent | Flag.Exposed;
  return !own?.exposed && Broadcast.Data + bytes <= exchange.eagerBytes ? Flag.Copied : 0;
}

export function writeHeader(
  { words, data }: WasmMemory,
  at: number,
  sent: CollectiveOperand | Packed,
  bytes: number,
): void {
  const own = sent instanceof CollectiveOperand ? sent : null;
  words[(at + Broadcast.ShapeLow) >>> 2] = own === null ? 0 : own.shape.low;
  words[(at + Broadcast.ShapeHigh) >>> 2] = own === null ? 0 : own.shape.high;
  words[(at + Broadcast.Tag) >>> 2] = own === null ? (sent as Packed).tag : own.type;
  words[(at + Broadcast.Address) >>> 2] = own === null ? 0 : own.address;
  data.setFloat64(at + Broadcast.Length, bytes, true);
}

function checkShapes(exchange: Exchange, own: CollectiveOperand | null, root: number): void {
  const sent = exchange.memoryOf(root).words;
  const header = exchange.addressOf(root);
  for (let index = 0; index < exchange.images.length; index++) {
    if (index === root || exchange.lengthOf(index) === 0) continue;
    const { words } = exchange.memoryOf(index);
    const other = exchange.addressOf(index);
    const high = words[(other + Broadcast.ShapeHigh) >>> 2];
    const sentHigh = sent[(header + Broadcast.ShapeHigh) >>> 2];
    // A high word of 0 stands for MPI's untyped bytes, which fit any type.
    const typesDiffer = high !== sentHigh && high !== 0 && sentHigh !== 0;
    if (typesDiffer || words[(other + Broadcast.ShapeLow) >>> 2] !== sent[(header + Broadcast.ShapeLow) >>> 2]) {
      exchange.end();
      const shapes = exchange.gatherValues(EXPLAIN, own?.shape.text ?? "plain data");
      const passed = `${imageName(index)} passes ${shapes[index]} to be filled`;
      fail("COLLECTIVE_MISMATCH", `${imageName(root)} broadcasts ${shapes[root]}, but ${passed}`);
    }
  }
}

function newOperand(tag: number, bytes: number): CollectiveOperand {
  return new CollectiveOperand(
    LocalBuffer.whole(new Uint8Array(uncleared(bytes)), tag >= Form.Number ? TypeCode.U8 : tag),
    false,
  );
}
