// Fortran's array sections with gaps, as the buffers of calls that return before they have used them. MPI sees such a
// section as the contiguous array of its elements.

import { SIZE, TypeCode } from "../../transport/memory/types.js";
import { begin } from "../base/call.js";
import { product } from "../base/elements.js";
import { spread } from "../datatypes/bounds.js";
import { defineContiguous, ELEMENTS } from "../datatypes/define.js";
import { TypeDefinition } from "../datatypes/definition.js";
import { joined, oneRun, repeated, runsOf, type TypeMap } from "../datatypes/type-map.js";
import type { Segment } from "../rma/heap.js";
import { Combiner, ErrorClass, RequestHandle, TypeHandle } from "./base/constants.js";
import { failWith } from "./base/error-classes.js";
import { allocateTemporary, readInts, readString, releaseTemporary, writeInt } from "./base/memory.js";
import type { Procedures } from "./base/objects.js";
import { giveType } from "./datatypes/constructors.js";
import { committedType, MpiDatatype, datatypes } from "./datatypes/datatype.js";
import { bytesAt, checkBuffer, TypedBuffer } from "./datatypes/items.js";
import { requests, type Operation } from "./messages/requests.js";

const DESCRIPTOR = "the descriptor of the section";

/** What a CFI_cdesc_t of gfortran's says. */
class FortranSection {
  readonly base: number;
  readonly elementBytes: number;
  /** The bytes of all its elements. */
  readonly bytes: number;
  /** Outermost first, which is the reverse of Fortran's order. */
  readonly counts: number[] = [];
  readonly strides: number[] = [];

  constructor(pointer: number) {
    const [base, elementBytes, , kind] = readInts(pointer, 4, DESCRIPTOR);
    const axes = readInts(pointer + 16, 3 * (kind & 0xff), DESCRIPTOR);
    for (let at = axes.length - 3; at >= 0; at -= 3) {
      this.counts.push(axes[at + 1]);
      this.strides.push(axes[at + 2]);
    }
    this.base = base >>> 0;
    this.elementBytes = elementBytes;
    this.bytes = product(this.counts) * elementBytes;
  }

  /** A datatype that picks from the section what `count` items of `type` would from a contiguous copy of it. */
  typeFor(count: number, type: MpiDatatype): MpiDatatype {
    const packed = defineContiguous([count], type.definition);
    const [low, high] = packed.trueBounds;
    if (low < 0 || high > this.bytes) {
      failWith(ErrorClass.ERR_BUFFER, `${count} ${type.describe()} do not fit a section of ${this.bytes} bytes`);
    }
    const typeMap = this.place(packed.typeMap);
    if (typeMap.lengths.some((length) => length % SIZE[packed.signature.unit] !== 0)) {
      failWith(ErrorClass.ERR_TYPE, `an element of ${type.describe()} would span a gap of the section`);
    }
    const bounds = spread([0, this.elementBytes], this.counts, this.strides);
    const definition = new TypeDefinition({
      ...packed.traits,
      makeKey: () => `section ${this.elementBytes} ${this.counts} ${this.strides} ${packed.traits.makeKey()}`,
      bounds,
      trueBounds: bounds,
      dense: false,
      array: undefined,
      makeTypeMap: () => typeMap,
    });
    const contents = { combiner: Combiner.COMBINER_CONTIGUOUS, integers: [count], addresses: [], types: [type] };
    return Object.assign(new MpiDatatype(definition, contents), { committed: true });
  }

  /** Where some bytes of the contiguous copy really lie. */
  private place(packed: TypeMap): TypeMap {
    const { elementBytes } = this;
    const { starts, lengths } = runsOf(packed);
    if (lengths[0] === this.bytes) return repeated(oneRun(0, elementBytes), this.counts, this.strides);
    const [offsets, pieces]: number[][] = [[], []];
    starts.forEach((start, k) => {
      for (let at = start, end = start + lengths[k]; at < end; at += pieces.at(-1)!) {
        offsets.push(this.offsetOf(Math.floor(at / elementBytes)) + (at % elementBytes));
        pieces.push(Math.min(end - at, elementBytes - (at % elementBytes)));
      }
    });
    return joined(offsets, () => ELEMENTS[TypeCode.U8], pieces);
  }

  private offsetOf(element: number): number {
    let offset = 0;
    for (let axis = this.counts.length - 1; axis >= 0; element = Math.floor(element / this.counts[axis--])) {
      offset += (element % this.counts[axis]) * this.strides[axis];
    }
    return offset;
  }
}

/** The contiguous copies that a collective is about to be started with, by their addresses. */
const staged = new Map<number, { block: Segment; section: TypedBuffer }>();

/** `operation`, with `action` as its last step. */
function followedBy(operation: Operation, action: () => void): Operation {
  let pending = true;
  return {
    get done() {
      return operation.done;
    },
    owner: operation.owner,
    describe: () => operation.describe(),
    release: () => operation.release?.(),
    conclude(status) {
      if (pending) action();
      pending = false;
      operation.conclude(status);
    },
  };
}

/** These steps are part of the procedure that `call` names, and its errors say so. */
const beginAs = (call: number): void => begin(readString(call, "the name of the call"));

export const sectionProcedures: Procedures = {
  section_type(call, descriptor, count, type, made) {
    beginAs(call);
    giveType(made, new FortranSection(descriptor).typeFor(count, committedType(type)));
  },
  // A collective may have one datatype for two buffers, or displacements, so no datatype can stand for its section.
  stage_section(call, descriptor, address) {
    beginAs(call);
    const found = new FortranSection(descriptor);
    const section = new TypedBuffer(found.base, 1, found.typeFor(found.bytes, datatypes.get(TypeHandle.BYTE)));
    checkBuffer(section.buffer.layout.low, section.buffer.layout.high, "the section");
    const block = allocateTemporary(found.bytes);
    bytesAt(block.address, found.bytes).copyFrom(section);
    staged.set(block.address, { block, section });
    writeInt(address, block.address, "the address of the copy");
  },
  unstage_section(address, isWritten, until) {
    const { block, section } = staged.get(address >>> 0) ?? failWith(ErrorClass.ERR_BUFFER, "no section was staged");
    staged.delete(block.address);
    if (until === RequestHandle.REQUEST_NULL) return releaseTemporary(block);
    const request = requests.get(until);
    request.operation = followedBy(request.operation!, () => {
      if (isWritten) section.copyFrom(bytesAt(block.address, section.bytes));
      releaseTemporary(block);
    });
  },
  refuse_section(call) {
    beginAs(call);
    failWith(ErrorClass.ERR_BUFFER, "the memory must be contiguous, and this array section has gaps");
  },
};
