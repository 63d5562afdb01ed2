// A program's typed arrays and sections, as the buffers of collectives and messages.

import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { TypedArray } from "../../transport/memory/types.js";
import { Section } from "../arrays/section.js";
import { fail } from "../base/call.js";
import { bytesOf, squeeze, TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { CollectiveOperand } from "../collectives/operand.js";
import { Signature } from "../collectives/signature.js";
import { Basic } from "../datatypes/basic.js";
import { self } from "../rma/image.js";

/** The latest small operands, since working one out takes longer than its collective. This keeps them alive. */
const recent: { value: unknown; operand: CollectiveOperand }[] = [];
const MOST_RECENT = 4;
export const MOST_RECENT_BYTES = 2 ** 16;
let oldest = 0;

/** As `operandOf`, for an argument that must hold plain numbers. `what` reads as "the source". */
export function checkNumbers(value: unknown, what: string): CollectiveOperand {
  const plain = isPlainArray(value) || (value instanceof Section && value.plain);
  const operand = plain ? operandOf(value) : null;
  return (
    operand ?? fail("INVALID_ARGUMENT", `${what} must be a typed array or a section of numbers, not ${show(value)}`)
  );
}

export function isPlainArray(value: unknown): boolean {
  return ArrayBuffer.isView(value) && !(value instanceof Uint8ClampedArray);
}

/** Whether an optional buffer is there. A method may be the callback of `map`, which passes an index in its place. */
export function isGiven(buffer: unknown): boolean {
  return buffer !== undefined && typeof buffer !== "number";
}

/** The elements of a typed array, or of a section, which must be this image's. Null for anything else. */
export function operandOf(value: unknown): CollectiveOperand | null {
  if (typeof value !== "object") return null;
  const address = !ArrayBuffer.isView(value) && value instanceof Section ? ownAddress(value) : -1;
  return recentOperand(value, address >= 0) ?? newOperand(value, address);
}

/** It never throws. A section must have been checked. */
export function recentOperand(value: unknown, isSection = false): CollectiveOperand | null {
  for (let k = 0; k < recent.length; k++) {
    if (recent[k].value !== value) continue;
    // A typed array may have been resized or transferred since.
    if (isSection || (value as TypedArray).length === recent[k].operand.buffer.layout.length) return recent[k].operand;
  }
  return null;
}

function newOperand(value: unknown, address: number): CollectiveOperand | null {
  let operand: CollectiveOperand;
  if (value instanceof Section) {
    operand = CollectiveOperand.of(
      value.buffer ?? LocalBuffer.inMemory(self.memory, address, value.layout),
      shapeOf(value),
    );
  } else {
    const type = typeOfArray(value);
    if (type === undefined) return null;
    // This refuses an array whose buffer has been transferred.
    if ((value as TypedArray).length === 0) bytesOf(value as TypedArray);
    operand = CollectiveOperand.whole(value as TypedArray, type);
  }
  if (operand.bytes <= MOST_RECENT_BYTES) recent[oldest++ % MOST_RECENT] = { value, operand };
  return operand;
}

function ownAddress(section: Section): number {
  const { target, layout } = section;
  const { address } = target.access(layout.low, layout.high);
  if (target.image === self.image) return address;
  const cause = `${section.describe()} lies on another image: each image brings its own part`;
  return fail("INVALID_ARGUMENT", cause, target.index);
}

/** What the images must agree on, as in "f64 [3, 4]"; undefined where type and length say it all. */
function shapeOf({ item, length, extents, layout }: Section): Signature | undefined {
  if (item.signature.mixed) {
    const all = item.signature.repeat(length);
    return new Signature(`${all.length} elements of mixed types, with signature ${all.hash.toString(36)}`);
  }
  const shape = item instanceof Basic ? squeeze(extents) : [];
  return shape.length > 1 ? new Signature(`${TYPE_NAMES[layout.type]} [${shape.join(", ")}]`) : undefined;
}
