import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { TypedArray } from "../../transport/memory/types.js";
import { squeeze, TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import { Derived } from "../arrays/derived.js";
import { Section } from "../arrays/section.js";

/** Data that a collective changes where it lies. */
export interface InPlace {
  readonly span: LocalBuffer;
  /** Without axes of length 1. */
  readonly shape: readonly number[];
  /** Describes elements of several types, which the span takes for unsigned integers. */
  readonly mixed?: string;
}

/** Null unless `value` is a typed array or a section, which must be this image's. */
export function inPlace(value: unknown): InPlace | null {
  if (value instanceof Section) {
    const { target } = value;
    target.check();
    if (target.image !== self.image) {
      fail(
        "INVALID_ARGUMENT",
        `${value.describe()} lies on another image: each image brings its own part`,
        target.index,
      );
    }
    return { span: value.span as LocalBuffer, shape: squeeze(value.extents) };
  }
  const type = typeOfArray(value);
  if (type === undefined) return value instanceof Derived ? value.inPlace() : null;
  const array = value as TypedArray;
  const { memory } = self.endpoint;
  const span =
    array.buffer === memory.buffer
      ? LocalBuffer.inMemory(memory, array.byteOffset, Layout.contiguous(type, 0, array.length))
      : LocalBuffer.whole(array, type);
  return { span, shape: squeeze([array.length]) };
}

/** As in "f64 [3, 4]". */
export function describeInPlace({ span, shape, mixed }: InPlace): string {
  return mixed ?? `${TYPE_NAMES[span.layout.type]} ${show(shape.length === 0 ? [1] : shape)}`;
}
