// MPI_Status, and the procedures that read or set one.

import { StatusField } from "../../../assembly/mpi-message-table.js";
import { ErrorClass, Sentinel, SpecialAddress } from "../base/constants.js";
import { checkCount, failWith } from "../base/error-classes.js";
import { asInt, pointers, writeInt, writeLong } from "../base/memory.js";
import type { Procedures } from "../base/objects.js";
import { committedType, datatypes } from "../datatypes/datatype.js";

export const STATUS_BYTES: number = StatusField.Bytes;

/** Checks `count` statuses, which may be ignored, and gives their address or 0. */
export function checkStatuses(pointer: number, count = 1): number {
  return pointer === SpecialAddress.STATUS_IGNORE ? 0 : pointers.own(pointer, count * STATUS_BYTES, "the status");
}

/** `status` is from `checkStatuses`. It leaves the field MPI_ERROR alone, as every call for one request must. */
export function fillStatus(status: number, source: number, tag: number, bytes: number, cancelled = false): void {
  if (status === 0) return;
  const { data } = pointers;
  data.setInt32(status + StatusField.Source, source, true);
  data.setInt32(status + StatusField.Tag, tag, true);
  data.setInt32(status + StatusField.Cancelled, Number(cancelled), true);
  data.setBigUint64(status + StatusField.Length, BigInt(bytes), true);
}

/** For an operation that has received no message. */
export function fillEmptyStatus(status: number, source = Sentinel.ANY_SOURCE, cancelled = false): void {
  fillStatus(status, source, Sentinel.ANY_TAG, 0, cancelled);
}

export function setStatusError(status: number, errorClass: number): void {
  if (status !== 0) pointers.data.setInt32(status + StatusField.Error, errorClass, true);
}

function givenStatus(pointer: number): number {
  return checkStatuses(pointer) || failWith(ErrorClass.ERR_ARG, "the status is MPI_STATUS_IGNORE, or a null pointer");
}

/** An MPI_Count can exceed what a number holds exactly. */
function bytesIn(status: number): bigint {
  return pointers.data.getBigUint64(givenStatus(status) + StatusField.Length, true);
}

function elementsIn(status: number, handle: number): bigint {
  const type = datatypes.get(handle);
  const [bytes, size] = [bytesIn(status), BigInt(type.size || 1)];
  const rest = type.signatureOf(Number(bytes % size));
  if (rest === null) return BigInt(Sentinel.UNDEFINED);
  return (bytes / size) * BigInt(type.definition.signature.length) + BigInt(rest.length);
}

function setElements(status: number, handle: number, given: number | bigint): void {
  const type = committedType(handle);
  checkCount(Number(given));
  const [count, perItem] = [BigInt(given), BigInt(type.definition.signature.length || 1)];
  let rest = 0;
  while ((type.signatureOf(rest)?.length ?? -1) < count % perItem) rest++;
  const bytes = (count / perItem) * BigInt(type.size) + BigInt(rest);
  pointers.data.setBigUint64(givenStatus(status) + StatusField.Length, bytes, true);
}

export const statusProcedures: Procedures = {
  MPI_Get_count(status, type, count) {
    const bytes = Number(bytesIn(status));
    writeInt(count, bytes === 0 ? 0 : asInt(bytes / datatypes.get(type).size), "the count");
  },
  MPI_Get_elements: (status, type, count) => writeInt(count, asInt(Number(elementsIn(status, type))), "the count"),
  MPI_Get_elements_x: (status, type, count) => writeLong(count, elementsIn(status, type), "the count"),
  MPI_Status_set_elements: setElements,
  MPI_Status_set_elements_x: setElements,
  MPI_Status_set_cancelled(status, flag) {
    pointers.data.setInt32(givenStatus(status) + StatusField.Cancelled, Number(flag !== 0), true);
  },
  MPI_Test_cancelled(status, flag) {
    writeInt(flag, pointers.data.getInt32(givenStatus(status) + StatusField.Cancelled, true) !== 0, "the flag");
  },
};
