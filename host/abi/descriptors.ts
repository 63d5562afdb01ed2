// Reads the section descriptors of the ABI into layouts that count from address 0.

import { Axis, Descriptor, OPAQUE } from "../../assembly/descriptor.js";
import { carrierOf } from "../../transport/copy/element.js";
import { Layout } from "../../transport/copy/layout.js";
import { isBigInt, isComplex, OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import { checkOp, MAX_RANK, OP_NAMES, product, TYPE_NAMES } from "../base/elements.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { MemoryMap } from "./memory-map.js";

/** Elements that are `size` bytes of anything travel as the widest type that divides them. */
function opaqueType(size: number): TypeCode {
  return size % 16 === 0 ? TypeCode.C128 : carrierOf(size);
}

export function opaqueLayout(size: number, address: number, extents: readonly number[], strides: readonly number[]) {
  const type = opaqueType(size);
  return Layout.strided(type, address, [...extents, size / SIZE[type]], [...strides, SIZE[type]]);
}

export function checkNumberType(type: number): TypeCode {
  if (type >>> 0 > TypeCode.C128) fail("INVALID_ARGUMENT", `${type} is not the code of a number type`);
  return type;
}

/** For the operators that combine: neither Replace nor Keep. */
export function checkOperator(op: number, type: TypeCode): OpCode {
  return checkOp(OP_NAMES[op - OpCode.Sum] ?? op, type);
}

/** One operand of a call. A layout lasts until the next `read`. */
export class SectionReader {
  /** As the descriptor gave it. */
  type = 0;
  private count = 0;
  private addresses = new Uint32Array(0);
  private readonly descriptor: string;

  constructor(
    private readonly pointers: MemoryMap,
    private readonly what: string,
  ) {
    this.descriptor = `the descriptor of ${what}`;
  }

  /** Checks that every element lies in reach on `image`. */
  read(pointer: number, image: number): Layout {
    const { pointers, what } = this;
    const { data } = pointers;
    const at = pointers.own(pointer, Descriptor.Axes, this.descriptor);
    const address = data.getUint32(at + Descriptor.Address, true);
    const index = data.getUint32(at + Descriptor.Index, true);
    const rank = data.getInt32(at + Descriptor.Rank, true);
    const type = (this.type = data.getInt32(at + Descriptor.Type, true));
    if (rank >>> 0 > MAX_RANK) fail("INVALID_ARGUMENT", `${what} has rank ${rank}, which is not from 0 to ${MAX_RANK}`);
    if (index !== 0 && rank !== 1) {
      fail("INVALID_ARGUMENT", `${what} has an index list, so its rank must be 1, not ${rank}`);
    }
    pointers.own(pointer, Descriptor.Axes + Axis.Bytes * rank, this.descriptor);
    const carrier = type >= OPAQUE ? opaqueType(type - OPAQUE) : checkNumberType(type);
    const width = type >= OPAQUE ? (type - OPAQUE) / SIZE[carrier] : 1;
    const extents = new Array<number>(rank);
    const strides = new Array<number>(rank);
    for (let axis = 0; axis < rank; axis++) {
      extents[axis] = data.getUint32(at + Descriptor.Axes + Axis.Bytes * axis, true);
      strides[axis] = data.getInt32(at + Descriptor.Axes + Axis.Bytes * axis + Axis.Stride, true);
    }
    this.count = product(extents);
    if (this.count * width === 0) return Layout.contiguous(carrier, 0, 0);
    if (this.count * width >= 2 ** 32) fail("OUT_OF_BOUNDS", `${what} has more elements than memory holds`);
    if (index !== 0) return this.indexed(image, carrier, width, address, index, strides[0]);
    const layout =
      width === 1
        ? Layout.strided(carrier, address, extents, strides)
        : opaqueLayout(type - OPAQUE, address, extents, strides);
    pointers.check(image, layout.low, layout.high, what);
    return layout;
  }

  /** Checks that elements can go between this section and the one that `other` read last. */
  checkPairsWith(other: SectionReader): void {
    const a = this.type;
    const b = other.type;
    const convertible = a < OPAQUE && b < OPAQUE && isBigInt(a) === isBigInt(b) && isComplex(a) === isComplex(b);
    if (a !== b && !convertible) {
      const types = `${this.what} is of ${nameType(a)}, and ${other.what} of ${nameType(b)}`;
      fail("INVALID_ARGUMENT", `${types}: they do not convert`);
    }
    if (this.count !== other.count) {
      fail("SHAPE_MISMATCH", `${this.what} has ${this.count} elements, and ${other.what} has ${other.count}`);
    }
  }

  private indexed(image: number, type: TypeCode, width: number, address: number, list: number, stride: number): Layout {
    const { count, pointers } = this;
    pointers.variable(self.image, list, 4, "the index list");
    const positions = new Int32Array(self.memory.buffer, pointers.own(list, 4 * count, "the index list"), count);
    if (this.addresses.length !== count) this.addresses = new Uint32Array(count);
    const { addresses } = this;
    const [least, most] = locate(addresses, positions, address | 0, stride);
    const low = address + Math.min(least * stride, most * stride);
    const high = address + Math.max(least * stride, most * stride) + width * SIZE[type];
    pointers.check(image, low, high, this.what);
    if (width === 1) return Layout.indexed(type, 0, addresses, low, high);
    return Layout.runs(
      type,
      0,
      addresses,
      addresses.map((_, k) => (k + 1) * width),
    );
  }
}

/** Fills `addresses`, which wrap, and returns the least and the greatest position. */
function locate(addresses: Uint32Array, positions: Int32Array, address: number, stride: number): [number, number] {
  let least = positions[0];
  let most = least;
  for (let k = 0, count = positions.length; k < count; k++) {
    const position = positions[k];
    if (position < least) least = position;
    else if (position > most) most = position;
    addresses[k] = (address + Math.imul(position, stride)) | 0;
  }
  return [least, most];
}

function nameType(type: number): string {
  return type >= OPAQUE ? `${type - OPAQUE} opaque bytes` : TYPE_NAMES[type];
}
