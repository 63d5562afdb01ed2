// MPI_Status: three public words, and then the runtime's own.

import { ErrorClass, Sentinel, SpecialAddress } from "./constants.js";
import { committedType, datatypes } from "./datatypes/datatype.js";
import { checkCount, failWith } from "./errors.js";
import { pointers, writeInt, writeLong } from "./memory.js";
import type { Procedures } from "./objects.js";

/** Byte offsets. `Bytes` is a double. */
const enum Field {
  Source = 0,
  Tag = 4,
  Error = 8,
  Cancelled = 12,
  Bytes = 16,
}

export const STATUS_BYTES = 32;

/** Checks `count` statuses, which may be ignored, and gives their address or 0. */
export function checkStatuses(pointer: number, count = 1): number {
  return pointer === SpecialAddress.STATUS_IGNORE ? 0 : pointers.own(pointer, count * STATUS_BYTES, "the status");
}

/** `status` is from `checkStatuses`. It leaves the field MPI_ERROR alone, as every call for one request must. */
export function fillStatus(status: number, source: number, tag: number, bytes: number, cancelled = false): void {
  if (status === 0) return;
  const { data } = pointers;
  data.setInt32(status + Field.Source, source, true);
  data.setInt32(status + Field.Tag, tag, true);
  data.setInt32(status + Field.Cancelled, Number(cancelled), true);
  data.setFloat64(status + Field.Bytes, bytes, true);
}

/** For an operation that has received no message. */
export function fillEmptyStatus(status: number, source = Sentinel.ANY_SOURCE, cancelled = false): void {
  fillStatus(status, source, Sentinel.ANY_TAG, 0, cancelled);
}

export function setStatusError(status: number, errorClass: number): void {
  if (status !== 0) pointers.data.setInt32(status + Field.Error, errorClass, true);
}

function givenStatus(pointer: number): number {
  return checkStatuses(pointer) || failWith(ErrorClass.ERR_ARG, "the status is MPI_STATUS_IGNORE, or a null pointer");
}

function bytesIn(status: number): number {
  return pointers.data.getFloat64(givenStatus(status) + Field.Bytes, true);
}

function elementsIn(status: number, type: number): number {
  return datatypes.get(type).signatureOf(bytesIn(status))?.length ?? Sentinel.UNDEFINED;
}

function setElements(status: number, handle: number, count: number): void {
  const type = committedType(handle);
  const { length } = type.definition.signature;
  let bytes = Math.floor(checkCount(count) / Math.max(1, length)) * type.size;
  while (length > 0 && (type.signatureOf(bytes)?.length ?? -1) < count)
    bytes += type.basic === type ? 1 : (type.basic?.size ?? 1);
  pointers.data.setFloat64(givenStatus(status) + Field.Bytes, bytes, true);
}

/** A count that an int cannot hold is MPI_UNDEFINED. */
export function asInt(count: number): number {
  return count === (count | 0) ? count : Sentinel.UNDEFINED;
}

export const statusProcedures: Procedures = {
  MPI_Get_count(status, type, count) {
    const bytes = bytesIn(status);
    writeInt(count, bytes === 0 ? 0 : asInt(bytes / datatypes.get(type).size), "the count");
  },
  MPI_Get_elements: (status, type, count) => writeInt(count, asInt(elementsIn(status, type)), "the count"),
  MPI_Get_elements_x: (status, type, count) => writeLong(count, elementsIn(status, type), "the count"),
  MPI_Status_set_elements: setElements,
  MPI_Status_set_elements_x: (status, type, count) => setElements(status, type, Number(count)),
  MPI_Status_set_cancelled(status, flag) {
    pointers.data.setInt32(givenStatus(status) + Field.Cancelled, Number(flag !== 0), true);
  },
  MPI_Test_cancelled(status, flag) {
    writeInt(flag, pointers.data.getInt32(givenStatus(status) + Field.Cancelled, true) !== 0, "the flag");
  },
};
