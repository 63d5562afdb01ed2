// Local arrays and references, for every type of item.

import { checkType, type Shape, type Type } from "../base/elements.js";
import { beginGlobal } from "../rma/image.js";
import { allocateElements, findElements, type LocalArray, type LocalOptions } from "../arrays/local-array.js";
import type { Section } from "../arrays/section.js";
import { checkItemType, isDerived, type ComplexType, type ItemType } from "./basic.js";
import type { Datatype } from "./datatype.js";
import { DerivedSection } from "./derived-section.js";
import { frameOf, storageCode, storageFor } from "./storage.js";
import type { Memory } from "./values.js";

/** A local array of records, of complex numbers or of any datatype's items. */
export class DerivedLocalArray<E extends ItemType> extends DerivedSection<E> {
  /** @internal */
  constructor(
    private readonly storage: LocalArray<Type>,
    item: Datatype,
  ) {
    super(frameOf(storage), item);
  }

  /** In Wasm memory: the floats of complex numbers, or else bytes. */
  get local(): Memory<E> {
    return this.storage.local as Memory<E>;
  }

  /** A global pointer for `deref`. It fits a "u64" field, and is never 0n, which stands for null. */
  get ref(): bigint {
    return this.storage.ref;
  }

  free(): void {
    this.storage.free();
  }

  [Symbol.dispose](): void {
    this.storage[Symbol.dispose]();
  }
}

/** Allocates zeros on this image, with no word to the others. A private array refuses access from them. */
export function allocateLocal<T extends Type>(type: T, shape: Shape, options?: LocalOptions): LocalArray<T>;
export function allocateLocal<E extends ComplexType | Datatype>(
  type: E,
  shape: Shape,
  options?: LocalOptions,
): DerivedLocalArray<E>;
export function allocateLocal(type: ItemType, shape: Shape, options?: LocalOptions): unknown {
  beginGlobal("allocateLocal");
  if (!isDerived(type)) return allocateElements(checkType(type), shape, options, null);
  const item = checkItemType(type);
  const { code, extents } = storageFor(item, shape);
  return new DerivedLocalArray(allocateElements(code, extents, options, item), item);
}

/** The local array that `ref` points at, on any image. Once its owner has freed it, access throws USE_AFTER_FREE. */
export function deref<T extends Type>(type: T, ref: bigint): Section<T>;
export function deref<E extends ComplexType | Datatype>(type: E, ref: bigint): DerivedSection<E>;
export function deref(type: ItemType, ref: bigint): unknown {
  beginGlobal("deref");
  if (!isDerived(type)) return findElements(checkType(type), ref, null);
  const item = checkItemType(type);
  return new DerivedSection(frameOf(findElements(storageCode(item), ref, item)), item);
}
