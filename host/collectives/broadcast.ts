import { imageName } from "../../transport/memory/image-names.js";
import { ARRAY, TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { pack, unpack, unpackBytes } from "../base/packed.js";
import { self } from "../rma/image.js";
import type { Exchange } from "./exchange.js";
import { Flag } from "./flags.js";
import { observeAfter, observeBefore, Operand } from "./operand.js";
import { DONE, EXPLAIN, SignatureTemplate, type Signature } from "./signature.js";
import { isStale, readEarly } from "./speculation.js";

/** The words with which a payload of the first step starts. Only the root and images with an operand have one. */
const enum Header {
  ShapeLow,
  ShapeHigh,
  /** A type code, or `PLAIN`. */
  Type,
  /** Of an operand that the root lends. */
  Address,
  /** A double. */
  Bytes,
}
const HEADER_BYTES = 24;
const PLAIN = -1;

const BROADCAST = new SignatureTemplate((root) => `broadcast from ${imageName(root)}`);

/**
 * Gives the root's value. An image that brings an operand has that filled; one that brings none learns from the root
 * what is coming. The root's data is copied into the first step, or lent in it, or else follows it.
 */
export function broadcast(
  exchange: Exchange,
  value: unknown,
  own: Operand | null,
  root: number,
  signature?: Signature,
) {
  const isRoot = root === exchange.index;
  // Also away from the root, so that a call that is wrong everywhere throws everywhere.
  const packed = own === null ? pack(value) : null;
  if (self.observer !== null && own !== null) observeBefore(own, !isRoot);
  let bytes = own === null ? packed!.byteLength : own.bytes;
  let flags = (own === null ? 0 : own.flags) | (isRoot ? deliveryOf(exchange, own, bytes) : 0);
  const copied = (flags & Flag.Copied) !== 0;
  const at = exchange.begin(copied ? HEADER_BYTES + bytes : isRoot || own !== null ? HEADER_BYTES : 0);
  if (isRoot || own !== null) writeHeader(at, own, bytes);
  if (copied && own !== null) readEarly(own, at + HEADER_BYTES);
  else if (copied) packed!.writeTo(self.memory, at + HEADER_BYTES);
  flags = exchange.exchange(signature ?? BROADCAST.of(root), flags);
  checkShapes(exchange, own, root);

  const memory = exchange.memoryOf(root);
  const header = exchange.addressOf(root);
  const type = memory.words[(header >>> 2) + Header.Type];
  bytes = memory.data.getFloat64(header + 4 * Header.Bytes, true);
  let delivered = (flags & (Flag.Copied | Flag.Lent)) !== 0;
  if (type === PLAIN && delivered) {
    if (!isRoot) value = unpack(memory, header + HEADER_BYTES, bytes);
    exchange.end();
    return value;
  }
  const data = own ?? (isRoot ? Operand.whole(packed!.toBytes(), TypeCode.U8) : newOperand(type, bytes));
  if (delivered && !isRoot) {
    const lent = memory.words[(header >>> 2) + Header.Address] >>> 0;
    data.write(memory, (flags & Flag.Copied) !== 0 ? header + HEADER_BYTES : lent);
  }
  exchange.end();

  const exposed = (flags & Flag.Exposed) !== 0;
  if (delivered && exposed) {
    delivered = exchange.barrier(DONE, copied && data.exposed && isStale(data) ? Flag.Again : 0) === 0;
  }
  if (!delivered) exchange.broadcastLarge(data, root);
  if (!delivered && exposed) exchange.barrier(DONE);
  if (self.observer !== null) observeAfter(data, !isRoot);
  if (isRoot || own !== null) return value;
  return type === PLAIN ? unpackBytes(data.buffer.array as Uint8Array) : data.buffer.array;
}

function deliveryOf(exchange: Exchange, own: Operand | null, bytes: number): number {
  if (bytes <= exchange.smallBytes) return Flag.Copied;
  // The closing barrier keeps the root from changing what it has lent.
  if (own !== null && own.address >= 0 && exchange.shared) return Flag.Lent | Flag.Exposed;
  return !own?.exposed && HEADER_BYTES + bytes <= exchange.eagerBytes ? Flag.Copied : 0;
}

function writeHeader(at: number, own: Operand | null, bytes: number): void {
  const { words, data } = self.memory;
  words[(at >>> 2) + Header.ShapeLow] = own === null ? 0 : own.shape.low;
  words[(at >>> 2) + Header.ShapeHigh] = own === null ? 0 : own.shape.high;
  words[(at >>> 2) + Header.Type] = own === null ? PLAIN : own.type;
  words[(at >>> 2) + Header.Address] = own === null ? 0 : own.address;
  data.setFloat64(at + 4 * Header.Bytes, bytes, true);
}

function checkShapes(exchange: Exchange, own: Operand | null, root: number): void {
  const sent = exchange.memoryOf(root).words;
  const header = exchange.addressOf(root) >>> 2;
  for (let index = 0; index < exchange.images.length; index++) {
    if (index === root || exchange.lengthOf(index) === 0) continue;
    const { words } = exchange.memoryOf(index);
    const other = exchange.addressOf(index) >>> 2;
    if (
      words[other + Header.ShapeLow] !== sent[header + Header.ShapeLow] ||
      words[other + Header.ShapeHigh] !== sent[header + Header.ShapeHigh]
    ) {
      exchange.end();
      const shapes = exchange.gatherValues(EXPLAIN, own?.shape.text ?? "plain data");
      const passed = `${imageName(index)} passes ${shapes[index]} to be filled`;
      fail("COLLECTIVE_MISMATCH", `${imageName(root)} broadcasts ${shapes[root]}, but ${passed}`);
    }
  }
}

function newOperand(sent: number, bytes: number): Operand {
  const type = sent === PLAIN ? TypeCode.U8 : sent;
  return Operand.whole(new ARRAY[type](bytes / ARRAY[type].BYTES_PER_ELEMENT), type);
}
