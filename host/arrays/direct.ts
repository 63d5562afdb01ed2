import { loadElement, loadNumber, storeElement } from "../../transport/copy/element.js";
import { SIZE, type TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { isScalar } from "../base/elements.js";
import type { Target } from "../rma/target.js";
import type { Items } from "./items.js";

/** The fast path of `at` and `set`: a typed array over the target's memory, and the first two axes in its elements. */
export class Direct {
  private readonly target: Target;
  private readonly code: TypeCode;
  private readonly rank: number;
  private readonly origin: number;
  private readonly rows: number;
  private readonly rowStep: number;
  private readonly columns: number;
  private readonly columnStep: number;

  private constructor(
    { target, code, start, extents, strides }: Items,
    private readonly view: TypedArray,
  ) {
    this.target = target;
    this.code = code;
    this.rank = extents.length === 1 || extents.length === 2 ? extents.length : -2;
    this.origin = this.indexOf(start);
    this.rows = extents[0] ?? 0;
    this.rowStep = (strides[0] ?? 0) / SIZE[code];
    this.columns = extents[1] ?? 0;
    this.columnStep = (strides[1] ?? 0) / SIZE[code];
  }

  /** Null unless this thread may load and store the elements itself, and all are aligned. */
  static of(items: Items): Direct | null {
    const { memory, address } = items.target.segment;
    if (memory === null || !items.plain) return null;
    const aligned = (items.strides.reduce((a, b) => a | b, address + items.start) & (SIZE[items.code] - 1)) === 0;
    return aligned ? new Direct(items, memory.of(items.code)) : null;
  }

  /** The place in the view of the element at `offset` in the target. */
  indexOf(offset: number): number {
    return (this.target.segment.address + offset) / SIZE[this.code];
  }

  /** The element's place in the view, or -1 if the slow path must take the call. */
  locate(indices: number, i: unknown, j: unknown): number {
    if (indices !== this.rank || typeof i !== "number" || i >>> 0 !== i || i >= this.rows || !this.target.usable)
      return -1;
    if (indices === 1) return this.origin + i * this.rowStep;
    if (typeof j !== "number" || j >>> 0 !== j || j >= this.columns) return -1;
    return this.origin + i * this.rowStep + j * this.columnStep;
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
