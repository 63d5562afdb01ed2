// How the two or three sides of a one-sided call pair up, element by element.

import { Layout } from "../../../transport/copy/layout.js";
import { LocalBuffer } from "../../../transport/copy/local-buffer.js";
import { SIZE, TypeCode } from "../../../transport/memory/types.js";
import { toLayout } from "../../datatypes/type-map.js";
import { self } from "../../rma/image.js";
import { newBuffer } from "../../rma/transfer.js";
import { ErrorClass } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { runsAt, type TypedBuffer } from "../datatypes/items.js";

/** Throws unless `into` could receive `from` as a message. The names are as in "the origin". */
export function checkFit(from: TypedBuffer, fromName: string, into: TypedBuffer, intoName: string): void {
  if (into.accepts(from.bytes, from.stamp)) return;
  const given = `${fromName} has ${from.shape.text}`;
  if (from.bytes > into.bytes && (into.bytes === 0 || from.accepts(into.bytes, into.stamp))) {
    failWith(ErrorClass.ERR_TRUNCATE, `${given}, and ${intoName} has room for only ${into.shape.text}`);
  }
  failWith(ErrorClass.ERR_TYPE, `${given}, which does not match ${intoName}'s ${into.shape.text}`);
}

/** The type as which the elements move: the target's, unless MPI_BYTE has matched what it does not divide. */
export function unitOf(target: TypedBuffer, origin: TypedBuffer, result = origin): TypeCode {
  const { type } = target.elements.layout;
  return divides(type, origin) && divides(type, result) ? type : TypeCode.U8;
}

function divides(unit: TypeCode, { elements: { layout }, bytes }: TypedBuffer): boolean {
  return layout.type === unit || (layout.contiguous && bytes % SIZE[unit] === 0);
}

export function layoutAs(unit: TypeCode, { elements: { layout }, bytes, base, count, datatype }: TypedBuffer): Layout {
  if (layout.type === unit) return layout;
  if (layout.contiguous) return Layout.contiguous(unit, layout.offset, bytes / SIZE[unit]);
  return toLayout({ counts: [], strides: [], ...runsAt(base, count, datatype) }, unit);
}

/** For items in this rank's memory. */
export function bufferAs(unit: TypeCode, items: TypedBuffer): LocalBuffer {
  return items.elements.layout.type === unit
    ? items.elements
    : LocalBuffer.inMemory(self.memory, 0, layoutAs(unit, items));
}

/** Has `fetch` fill the first `bytes` of `into`, and no more. */
export function fillStart(
  into: TypedBuffer,
  bytes: number,
  unit: TypeCode,
  fetch: (buffer: LocalBuffer) => void,
): void {
  if (bytes === into.bytes) return fetch(bufferAs(unit, into));
  const packed = newBuffer(unit, bytes / SIZE[unit]);
  fetch(packed);
  self.mover.copy(bufferAs(unit, into), 0, packed, 0, packed.layout.length);
}
