import { loadElement, loadNumber, storeElement } from "../../transport/copy/element.js";
import { SIZE, type TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { isScalar } from "../base/elements.js";
import type { Target } from "../rma/target.js";
import type { Items } from "./items.js";

/** Finds an item in its target's memory from one index or two. Places count units of some size from address 0. */
export class Locator {
  protected readonly target: Target;
  private readonly rank: number;
  private readonly origin: number;
  private readonly rows: number;
  private readonly rowStep: number;
  private readonly columns: number;
  private readonly columnStep: number;

  constructor(
    { target, start, extents, strides }: Items,
    private readonly unit: number,
  ) {
    this.target = target;
    this.rank = extents.length === 1 || extents.length === 2 ? extents.length : -2;
    this.origin = this.indexOf(start);
    this.rows = extents[0] ?? 0;
    this.rowStep = (strides[0] ?? 0) / unit;
    this.columns = extents[1] ?? 0;
    this.columnStep = (strides[1] ?? 0) / unit;
  }

  static isAligned({ target, start, strides }: Items, alignment: number): boolean {
    return (strides.reduce((a, b) => a | b, target.segment.address + start) & (alignment - 1)) === 0;
  }

  /** The place of the item at `offset` in the target. */
  indexOf(offset: number): number {
    return (this.target.segment.address + offset) / this.unit;
  }

  /** The item's place, or -1 if the slow path must take the call. */
  locate(indices: number, i: unknown, j: unknown): number {
    if (indices !== this.rank || typeof i !== "number" || i >>> 0 !== i || i >= this.rows || !this.target.usable)
      return -1;
    if (indices === 1) return this.origin + i * this.rowStep;
    if (typeof j !== "number" || j >>> 0 !== j || j >= this.columns) return -1;
    return this.origin + i * this.rowStep + j * this.columnStep;
  }
}

/** The fast path of `at` and `set` for numbers and bigints. Its places are indices of a typed array over the memory. */
export class Direct extends Locator {
  private readonly code: TypeCode;

  private constructor(
    items: Items,
    private readonly view: TypedArray,
  ) {
    super(items, SIZE[items.code]);
    this.code = items.code;
  }

  /** Null unless this thread may load and store the elements itself, and all are aligned. */
  static of(items: Items): Direct | null {
    const { memory } = items.target.segment;
    if (memory === null || !items.plain) return null;
    return Locator.isAligned(items, SIZE[items.code]) ? new Direct(items, memory.of(items.code)) : null;
  }

  load(index: number): number | bigint {
    return loadElement(this.view, this.code, index);
  }

  loadNumber(index: number): number {
    return loadNumber(this.view, this.code, index);
  }

  /** Returns false for a value of the wrong kind. */
  store(index: number, value: unknown): boolean {
    if (!isScalar(value, this.code)) return false;
    storeElement(this.view, this.code, index, value);
    return true;
  }
}
