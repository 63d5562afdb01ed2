// MPI_Pack and MPI_Unpack. Packed data is just the elements, end to end. In "external32" each is big-endian, and has the
// size that it has here.

import type { TypeDefinition } from "../../datatypes/definition.js";
import { self } from "../../rma/image.js";
import { Access } from "../../rma/observer.js";
import { ErrorClass } from "../base/constants.js";
import { checkCount, failWith } from "../base/error-classes.js";
import { asInt, decoded, readInt, readString, writeInt } from "../base/memory.js";
import type { Procedures } from "../base/objects.js";
import { datatypes } from "../datatypes/datatype.js";
import { bytesAt, checkBuffer, itemsOf, Temporaries, type TypedBuffer } from "../datatypes/items.js";
import { communicatorOf } from "./communicator.js";
import { observe } from "./point-to-point.js";

/** The next bytes of a packed buffer. It moves the position past them. */
function advance(
  pointer: number,
  size: number,
  position: number,
  { bytes, shape }: TypedBuffer,
  access: Access,
): TypedBuffer {
  const start = checkCount(readInt(position, "the position"), "the position", ErrorClass.ERR_ARG);
  if (start + bytes > checkCount(size, "the size of the packed buffer", ErrorClass.ERR_ARG)) {
    failWith(
      ErrorClass.ERR_TRUNCATE,
      `${shape.text} take ${bytes} bytes from position ${start} on, and the packed buffer has ${size}`,
    );
  }
  const address = (pointer >>> 0) + start;
  checkBuffer(address, address + bytes, "the packed buffer");
  writeInt(position, start + bytes, "the position");
  const packed = bytesAt(address, bytes);
  observe(packed, access, null);
  return packed;
}

function pack(
  pointer: number,
  count: number,
  type: number,
  packed: number,
  size: number,
  position: number,
  external: boolean,
): void {
  const data = itemsOf(pointer, count, type, "the input buffer");
  const into = advance(packed, size, position, data, Access.Write);
  observe(data, Access.Read, null);
  into.copyFrom(data);
  if (external) swapBytes(data.datatype.definition, count, into.base);
}

function unpack(
  packed: number,
  size: number,
  position: number,
  pointer: number,
  count: number,
  type: number,
  external: boolean,
): void {
  const into = itemsOf(pointer, count, type, "the output buffer");
  let data = advance(packed, size, position, into, Access.Read);
  observe(into, Access.Write, null);
  const temporaries = new Temporaries();
  if (external) swapBytes(into.datatype.definition, count, (data = temporaries.copyOf(data)).address);
  into.copyFrom(data);
  temporaries.release();
}

/** Reverses each number of `count` packed items. */
function swapBytes({ structure, size, alignment }: TypeDefinition, count: number, address: number): void {
  if (size === 0) return;
  if (structure.kind === "copies") return swapBytes(structure.type, count * structure.count, address);
  if (structure.kind === "struct") {
    for (let k = 0; k < count; k++) {
      for (const { type } of structure.fields) {
        swapBytes(type, 1, address);
        address += type.size;
      }
    }
    return;
  }
  // A number is aligned to its size, and a complex one to that of its parts.
  for (const end = address + count * size; address < end; address += alignment)
    self.memory.bytes.subarray(address, address + alignment).reverse();
}

function checkExternal(representation: number): true {
  const name = readString(representation, "the data representation");
  return (
    name === "external32" ||
    failWith(ErrorClass.ERR_UNSUPPORTED_DATAREP, `the one data representation is "external32", not "${decoded(name)}"`)
  );
}

function writePackedSize(count: number, type: number, size: number): void {
  writeInt(size, asInt(checkCount(count) * datatypes.get(type).size), "the size");
}

export const packingProcedures: Procedures = {
  MPI_Pack: (data, count, type, packed, size, position, comm) => (
    communicatorOf(comm),
    pack(data, count, type, packed, size, position, false)
  ),
  MPI_Unpack: (packed, size, position, data, count, type, comm) => (
    communicatorOf(comm),
    unpack(packed, size, position, data, count, type, false)
  ),
  MPI_Pack_size: (count, type, comm, size) => (communicatorOf(comm), writePackedSize(count, type, size)),
  MPI_Pack_external: (name, data, count, type, packed, size, position) =>
    pack(data, count, type, packed, size, position, checkExternal(name)),
  MPI_Unpack_external: (name, packed, size, position, data, count, type) =>
    unpack(packed, size, position, data, count, type, checkExternal(name)),
  MPI_Pack_external_size: (name, count, type, size) => (checkExternal(name), writePackedSize(count, type, size)),
};
