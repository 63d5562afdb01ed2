// Arrays on one image, and the references by which other images reach them.

import { checkChoice, checkOptions } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { product, rowMajorStrides, TYPE_NAMES, type Shape, type Type } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { checkItemType, type ComplexType } from "../datatypes/basic.js";
import type { Datatype } from "../datatypes/datatype.js";
import { journal } from "../rma/abort.js";
import { beginGlobal, self } from "../rma/image.js";
import { decodeReference, encodeReference, reach, readHeader } from "../rma/reference.js";
import { segmentGuard, Target } from "../rma/target.js";
import { AllocatedArray, checkArrayShape } from "./allocated.js";
import { Section } from "./section.js";
import type * as Public from "./types.js";

// A local array starts with a header, which `deref` reads in one get: a word for type and rank, then the extents.
const HEADER_BYTES = 64;
/** Marks the first word, so that a reference that was made up is not taken for an array. */
const MARK = 0x10ca1 << 12;
/** In place of a type code. The datatype's fingerprint is then the header's last word. */
const DERIVED = 15;
const FINGERPRINT = 15;

export class LocalArray extends AllocatedArray {
  get ref(): bigint {
    return encodeReference(this.segment);
  }

  free(extra?: unknown): void {
    begin("free of", this, extra);
    this.target.check();
    journal?.made.delete(this.segment);
    self.heap.release(this.segment);
  }
}

/** Allocates zeros on this image, with no word to the others. A private array refuses access from them. */
export function allocateLocal<T extends Type>(
  type: T,
  shape: Shape,
  options?: Public.LocalOptions,
): Public.LocalArray<T>;
export function allocateLocal<E extends ComplexType | Datatype>(
  type: E,
  shape: Shape,
  options?: Public.LocalOptions,
): Public.DerivedLocalArray<E>;
export function allocateLocal(type: unknown, shape: Shape, options?: Public.LocalOptions): unknown {
  beginGlobal("allocateLocal");
  const item = checkItemType(type);
  const extents = checkArrayShape(item, shape);
  const kind = checkChoice(checkOptions(options, ["kind"]).kind, "the kind", ["shared", "private"]);
  const bytes = product(extents) * item.extent;
  // Only an array of no bytes could have such an extent, which the header cannot hold.
  if (bytes === 0 && extents.some((extent) => extent >= 2 ** 32)) {
    fail("INVALID_ARGUMENT", `the extents of a local array are below 2^32, and the shape is ${show(extents)}`);
  }
  const segment = self.heap.allocateLocal(HEADER_BYTES + bytes, kind === "private");
  if (segment === null) fail("OUT_OF_MEMORY", self.heap.describeShortage(bytes));
  journal?.made.set(segment, () => self.heap.release(segment));
  const { words } = self.memory;
  const header = segment.address / 4;
  words[header] = MARK | ((item.plain ? item.unit : DERIVED) << 4) | extents.length;
  extents.forEach((extent, axis) => (words[header + 1 + axis] = extent));
  if (!item.plain) words[header + FINGERPRINT] = item.definition.fingerprint;
  const guard = segmentGuard(self.heap.table, segment);
  const target = new Target(
    self.segment(self.image, segment),
    segment.slot,
    segment.bytes,
    guard,
    self.image,
    "local array",
  );
  return new LocalArray(segment, target, item, HEADER_BYTES, extents);
}

/** The local array that `ref` points at, on any image. Once its owner has freed it, access throws USE_AFTER_FREE. */
export function deref<T extends Type>(type: T, ref: bigint): Public.Section<T>;
export function deref<E extends ComplexType | Datatype>(type: E, ref: bigint): Public.DerivedSection<E>;
export function deref(type: unknown, ref: bigint, extra?: unknown): unknown {
  beginGlobal("deref", extra);
  const item = checkItemType(type);
  const target = reach(decodeReference(ref), "local array");
  const header = new Uint32Array(readHeader(target, HEADER_BYTES));
  const found = (header[0] >> 4) & 15;
  const extents = Array.from(header.subarray(1, 1 + (header[0] & 15)));
  if ((header[0] & ~255) !== MARK) fail("INVALID_ARGUMENT", `${show(ref)} does not point at a local array`);
  if (item.plain ? found !== item.unit : found !== DERIVED || header[FINGERPRINT] !== item.definition.fingerprint) {
    const holds = found === DERIVED ? `${item.plain ? "a" : "another"} derived type` : TYPE_NAMES[found];
    fail("INVALID_ARGUMENT", `the array holds ${holds}, not ${item.describe()}`, target.image);
  }
  target.access(0, HEADER_BYTES + product(extents) * item.extent);
  return new Section(target, item, HEADER_BYTES, extents, rowMajorStrides(extents, item.extent));
}
