// MPI's buffer arguments: an address, a count and a datatype.

import { Layout } from "../../../transport/copy/layout.js";
import { LocalBuffer } from "../../../transport/copy/local-buffer.js";
import { SIZE, TypeCode } from "../../../transport/memory/types.js";
import type { Views } from "../../../transport/memory/views.js";
import { roundUp } from "../../../transport/shm/process-memory.js";
import { CollectiveOperand } from "../../collectives/operand.js";
import { Signature } from "../../collectives/signature.js";
import { spread } from "../../datatypes/bounds.js";
import { repeated, runsOf, toLayout } from "../../datatypes/type-map.js";
import type { Receive, TransferBuffer } from "../../p2p/transfers.js";
import type { Segment } from "../../rma/heap.js";
import { self } from "../../rma/image.js";
import { Combiner, ErrorClass, SpecialAddress, TypeHandle } from "../base/constants.js";
import { asClass, checkCount, failWith } from "../base/error-classes.js";
import { allocateTemporary, pointers, releaseTemporary } from "../base/memory.js";
import { ANY_STAMP, committedType, datatypes, MIXED_STAMP, type MpiDatatype } from "./datatype.js";
import { nameStamp } from "./predefined.js";

export const SEND_BUFFER = "the send buffer";
export const RECEIVE_BUFFER = "the receive buffer";

const ALIGNMENT = 16;
const ADDRESSES = 2 ** 32;
/** A loop comes back with the same few buffers. */
const recent = new Array<TypedBuffer | undefined>(64).fill(undefined);

/** What the ranks of a collective must agree on: the size of their data, and its stamp. */
class ItemsShape extends Signature {
  constructor(
    private readonly count: number,
    private readonly type: MpiDatatype,
  ) {
    super("");
    this.low = (count * type.size) | 0;
    this.high = type.stampOf(count * type.size);
  }

  override get text(): string {
    return `${this.count} ${this.type.describe()}`;
  }
}

/** These take their displacements in bytes, and so may lead from one variable to another. */
const SPANNING = [
  Combiner.COMBINER_HVECTOR,
  Combiner.COMBINER_HINDEXED,
  Combiner.COMBINER_HINDEXED_BLOCK,
  Combiner.COMBINER_STRUCT,
];

function maySpan({ contents }: MpiDatatype): boolean {
  return SPANNING.includes(contents.combiner) || contents.types.some(maySpan);
}

/** The checker compares a buffer with what the program has declared at `base`. */
export function showChecker(base: number, count: number, datatype: MpiDatatype): void {
  if (self.observer?.given === undefined || count * datatype.size === 0 || maySpan(datatype)) return;
  const basic = datatype.basic ?? datatype;
  const bytes = (count - 1) * datatype.extent + datatype.definition.trueBounds[1];
  self.observer.given(base, bytes, basic.describe(), basic.size, `${count} ${datatype.describe()}`);
}

/** `count` items of a datatype in this rank's memory. Where they have no gaps, they travel as bytes. */
export class TypedBuffer extends CollectiveOperand implements TransferBuffer {
  readonly byteLength: number;
  stamp: number;
  /** The elements, as their own type or its carrier. */
  readonly elements: LocalBuffer;

  /** `base` is the address that the type's displacements count from. */
  constructor(
    readonly base: number,
    readonly count: number,
    readonly datatype: MpiDatatype,
  ) {
    const layout = layoutAt(base, count, datatype);
    const elements = LocalBuffer.inMemory(self.memory, 0, layout);
    const bytes = layout.contiguous ? Layout.contiguous(TypeCode.U8, layout.offset, count * datatype.size) : null;
    super(bytes ? LocalBuffer.inMemory(self.memory, 0, bytes) : elements, false, new ItemsShape(count, datatype));
    this.elements = elements;
    this.byteLength = this.bytes;
    this.stamp = this.shape.high;
  }

  showChecker(): void {
    showChecker(this.base, this.count, this.datatype);
  }

  accepts(bytes: number, stamp: number): boolean {
    if (bytes > this.bytes || bytes % SIZE[this.type] !== 0) return false;
    return stamp === ANY_STAMP || this.datatype.untyped || stamp === this.datatype.stampOf(bytes);
  }

  writeTo(target: Views, at: number, start: number, length: number): void {
    if (length > 0) this.read(target, at, start, length);
  }

  override view(start = 0, bytes = this.bytes): Uint8Array | null {
    return super.view(start, bytes);
  }

  /** `count` of the items, from item `first` on. */
  slice(first: number, count: number): TypedBuffer {
    return new TypedBuffer(this.base + first * this.datatype.extent, count, this.datatype);
  }

  /** Overwrites its first bytes with all those of `source`, whatever the two types are. */
  copyFrom(source: TypedBuffer): void {
    const { bytes } = source;
    if (bytes === 0 || source === this) return;
    if (source.address >= 0) return this.write(self.memory, source.address, 0, bytes);
    if (this.address >= 0) return source.read(self.memory, this.address);
    if (source.type === this.type) return self.mover.copy(this.buffer, 0, source.buffer, 0, bytes / SIZE[this.type]);
    const packed = allocateTemporary(bytes);
    source.read(self.memory, packed.address);
    this.write(self.memory, packed.address, 0, bytes);
    releaseTemporary(packed);
  }
}

/** Checks a buffer argument. `offset` is in bytes. */
export function itemsOf(pointer: number, count: number, type: number, what: string, offset = 0): TypedBuffer {
  const datatype = committedType(type);
  const base = (pointer >>> 0) + offset;
  const place = ((base >>> 3) ^ (base >>> 9) ^ (base >>> 15) ^ count) & (recent.length - 1);
  let items = recent[place];
  if (items?.base !== base || items.count !== count || items.datatype !== datatype) {
    items = recent[place] = newItems(pointer, base, count, datatype, what);
  }
  if (items.bytes === 0) return items;
  const { low, high } = items.buffer.layout;
  if (!pointers.allows(self.image, low, high)) checkRuns(items, what);
  return items;
}

/** A type of addresses may join the stack, static data and blocks of the heap, with memory between that is not the program's. */
function checkRuns({ base, count, datatype, buffer }: TypedBuffer, what: string): void {
  const { low, high, contiguous } = buffer.layout;
  if (contiguous) return checkBuffer(low, high, what);
  const { starts, lengths } = runsAt(base, count, datatype);
  starts.forEach((start, k) => checkBuffer(start, start + lengths[k], what));
}

/** Bytes that match any type. The caller has checked them. */
export function bytesAt(address: number, bytes: number): TypedBuffer {
  return new TypedBuffer(address, bytes, datatypes.get(TypeHandle.BYTE));
}

/** Checks that the program may use bytes `low` up to `high`. */
export function checkBuffer(low: number, high: number, what: string): void {
  if (high > low) asClass(ErrorClass.ERR_BUFFER, () => pointers.check(self.image, low, high, what));
}

/** Buffers of the runtime's own, in memory that the program's operators can reach. */
export class Temporaries {
  private readonly blocks: Segment[] = [];

  /** They lie as they would in a buffer of the program's. */
  items(count: number, type: MpiDatatype): TypedBuffer {
    return this.many(1, count, type)[0];
  }

  /** So many `buffers` of `count` items each. */
  many(buffers: number, count: number, type: MpiDatatype): TypedBuffer[] {
    const { trueBounds, bounds } = type.definition;
    // An operator may assign whole structs, with their padding.
    const item = type.size > 0 && bounds[0] === trueBounds[0] && bounds[1] > trueBounds[1] ? bounds : trueBounds;
    const [low, high] = spread(item, [count], [type.extent]);
    const skew = low & (ALIGNMENT - 1);
    const pitch = roundUp(skew + high - low, ALIGNMENT);
    const block = allocateTemporary(buffers * pitch);
    this.blocks.push(block);
    return Array.from(
      { length: buffers },
      (_, k) => new TypedBuffer(block.address + k * pitch + skew - low, count, type),
    );
  }

  copyOf(source: TypedBuffer): TypedBuffer {
    const copy = this.items(source.count, source.datatype);
    copy.copyFrom(source);
    return copy;
  }

  /** The message that `source` would be, without its gaps. */
  packed(source: TypedBuffer): TypedBuffer {
    const copy = this.items(source.bytes, datatypes.get(TypeHandle.BYTE));
    copy.copyFrom(source);
    copy.stamp = source.stamp;
    return copy;
  }

  release(): void {
    for (const block of this.blocks.splice(0)) releaseTemporary(block);
  }
}

/** As in "3 MPI_INT", for what a message holds. */
export function describeData(bytes: number, stamp: number): string {
  const size = stamp === ANY_STAMP ? 1 : SIZE[stamp - 1];
  if (stamp >= MIXED_STAMP || bytes === 0) return `${bytes} bytes${bytes === 0 ? "" : " of mixed types"}`;
  return `${bytes / size} ${nameStamp(stamp)}`;
}

/** Throws for data that does not fit `into`. `sender` is as in "rank 1". */
export function failMisfit(
  { bytes, stamp }: Pick<Receive, "bytes" | "stamp">,
  into: TypedBuffer,
  sender: string,
): never {
  const sent = `${sender} has sent ${describeData(bytes, stamp)}`;
  const common = Math.min(bytes, into.bytes);
  const bothTyped = stamp !== ANY_STAMP && stamp < MIXED_STAMP && into.stamp !== ANY_STAMP;
  const typesDiffer = bothTyped
    ? stamp !== into.datatype.stampOf(common)
    : bytes <= into.bytes && !into.accepts(bytes, stamp);
  if (typesDiffer) failWith(ErrorClass.ERR_TYPE, `${sent}, which does not match the type of ${into.shape.text}`);
  if (bytes < into.bytes) failWith(ErrorClass.ERR_COUNT, `${sent}, and this rank expects ${into.shape.text}`);
  return failWith(ErrorClass.ERR_TRUNCATE, `${sent}, and the buffer has room for only ${into.shape.text}`);
}

function newItems(pointer: number, base: number, count: number, type: MpiDatatype, what: string): TypedBuffer {
  checkCount(count, `the count of ${what}`);
  if (count * type.size === 0) return new TypedBuffer(base, count, type);
  if (pointer === SpecialAddress.IN_PLACE) failWith(ErrorClass.ERR_BUFFER, `${what} cannot be MPI_IN_PLACE here`);
  const [low, high] = spread(type.definition.trueBounds, [count], [type.extent]);
  if (Math.max(count * type.size, high - low) >= ADDRESSES) {
    failWith(ErrorClass.ERR_COUNT, `${what}, ${count} ${type.describe()}, holds or spans 4 GiB or more`);
  }
  return new TypedBuffer(base, count, type);
}

function layoutAt(base: number, count: number, type: MpiDatatype): Layout {
  const layout = layoutOf(count, type).shifted(base);
  if (layout.length === 0 || (layout.low >= 0 && layout.high <= ADDRESSES)) return layout;
  return toLayout({ counts: [], strides: [], ...runsAt(base, count, type) }, type.code);
}

/** Addresses wrap, since an MPI_Aint is signed, and the upper half of memory has negative ones. */
export function runsAt(base: number, count: number, { definition, extent }: MpiDatatype) {
  const { starts, lengths } = runsOf(repeated(definition.typeMap, [count], [extent]));
  return { starts: starts.map((start) => (base + start) >>> 0), lengths };
}

function layoutOf(count: number, { definition, size, extent, code }: MpiDatatype): Layout {
  if (count * size === 0) return Layout.contiguous(code, 0, 0);
  if (definition.dense && size === extent)
    return Layout.contiguous(code, definition.bounds[0], (count * size) / SIZE[code]);
  return definition.layout([count], [extent]);
}
