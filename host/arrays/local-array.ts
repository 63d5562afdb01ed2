import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { checkShape, product, TYPE_NAMES, type Arrays, type Shape, type Type } from "../base/elements.js";
import { checkChoice, checkOptions } from "../base/arguments.js";
import { show } from "../base/phrases.js";
import { begin, fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Segment } from "../rma/heap.js";
import { decodeReference, encodeReference, reach } from "../rma/reference.js";
import { refuseFreed, segmentGuard, Target } from "../rma/target.js";
import { Section } from "./section.js";
import { rowMajorStrides } from "./subscripts.js";

// A local array starts with a header, which `deref` reads in one get: a word for type and rank, then the extents.
const HEADER_WORDS = 16;
const HEADER_BYTES = HEADER_WORDS * 4;
/** Marks the first word, so that a reference that was made up is not taken for an array. */
const MARK = 0x10ca1 << 12;
/** Set in the first word if the array holds a derived type, whose fingerprint is then the last word. */
const DERIVED = 1 << 8;
const FINGERPRINT = HEADER_WORDS - 1;

const header = new Uint32Array(new ArrayBuffer(HEADER_BYTES));
const headerSpan = LocalBuffer.whole(header, TypeCode.U32);

/** An array on this image alone. Other images reach it through `ref`. */
export class LocalArray<T extends Type> extends Section<T> {
  private view: TypedArray | null = null;

  /** @internal */
  constructor(
    private readonly segment: Segment,
    code: TypeCode,
    extents: readonly number[],
  ) {
    const { slot, generation, bytes } = segment;
    const guard = segmentGuard(self.heap.table, slot, generation, refuseFreed);
    const target = new Target(
      self.endpoint.segment(self.image, slot, generation),
      slot,
      bytes,
      guard,
      self.image,
      "local array",
    );
    super(target, code, HEADER_BYTES, extents, rowMajorStrides(extents, SIZE[code]));
    self.observer?.named?.(segment, { name: target.name, start: HEADER_BYTES, size: SIZE[code], extents });
  }

  /** The elements, where they lie in Wasm memory. A view that is kept after `free` is not checked. */
  get local(): Arrays[T] {
    this.check("local of");
    const { address, bytes } = this.segment;
    const kind = ARRAY[this.code];
    this.view ??= new kind(
      self.endpoint.memory.buffer,
      address + HEADER_BYTES,
      (bytes - HEADER_BYTES) / kind.BYTES_PER_ELEMENT,
    );
    self.observer?.viewed?.(this.segment, HEADER_BYTES, this.view.byteLength, SIZE[this.code]);
    return this.view as Arrays[T];
  }

  /** A global pointer for `deref`. It fits a "u64" element, and is never 0n, which stands for null. */
  get ref(): bigint {
    return encodeReference(this.segment);
  }

  free(): void {
    this.check("free of");
    self.heap.release(this.segment);
  }

  [Symbol.dispose](): void {
    if (this.target.usable) this.free();
  }

  private check(verb: string): void {
    if (this.target.usable) return;
    begin(verb, this);
    this.target.check();
  }
}

export interface LocalOptions {
  kind?: "shared" | "private";
}

/** @internal The derived type whose items an array's last axis runs through. */
interface Items {
  readonly fingerprint: number;
  describe(): string;
}

/** @internal */
export function allocateElements(
  code: TypeCode,
  shape: Shape,
  options: LocalOptions | undefined,
  items: Items | null,
): LocalArray<Type> {
  const extents = checkShape(shape);
  const kind = checkChoice(checkOptions(options, ["kind"]).kind, "the kind", ["shared", "private"]);
  const bytes = product(extents) * SIZE[code];
  const segment = self.heap.allocateLocal(HEADER_BYTES + bytes, kind === "private");
  if (segment === null) fail("OUT_OF_MEMORY", self.heap.describeShortage(bytes));
  const { words } = self.endpoint.memory;
  const first = segment.address / 4;
  words[first] = MARK | (items === null ? 0 : DERIVED) | (code << 4) | extents.length;
  extents.forEach((extent, axis) => (words[first + 1 + axis] = extent));
  if (items !== null) words[first + FINGERPRINT] = items.fingerprint;
  return new LocalArray(segment, code, extents);
}

/** @internal */
export function findElements(code: TypeCode, ref: bigint, items: Items | null): Section<Type> {
  const target = reach(decodeReference(ref), "local array");
  header[0] = 0;
  if (target.bytes >= HEADER_BYTES) target.segment.get(headerSpan.layout, 0, headerSpan);
  // The owner may have freed the array, and reused its memory, during that get.
  target.check();
  const found = (header[0] >> 4) & 15;
  const derived = (header[0] & DERIVED) !== 0;
  const extents = Array.from(header.subarray(1, 1 + (header[0] & 15)));
  if ((header[0] & ~4095) !== MARK || !(HEADER_BYTES + product(extents) * SIZE[found] <= target.bytes)) {
    fail("INVALID_ARGUMENT", `${show(ref)} does not point at a local array`);
  }
  if (found !== code || (derived ? header[FINGERPRINT] : undefined) !== items?.fingerprint) {
    const holds = derived ? `${items === null ? "a" : "another"} derived type` : TYPE_NAMES[found];
    fail("INVALID_ARGUMENT", `the array holds ${holds}, not ${items?.describe() ?? TYPE_NAMES[code]}`, target.image);
  }
  return new Section(target, code, HEADER_BYTES, extents, rowMajorStrides(extents, SIZE[code]));
}
