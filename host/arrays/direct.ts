import { isBigInt, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import type { Type } from "../base/elements.js";
import type { Target } from "../rma/target.js";
import type { Strided } from "./strided.js";

/** The fast path of `at` and `set`: a typed array over the target, and the first two axes in its elements. */
export class Direct {
  private readonly target: Target;
  private readonly code: TypeCode;
  private readonly rank: number;
  private readonly origin: number;
  private readonly rows: number;
  private readonly rowStep: number;
  private readonly columns: number;
  private readonly columnStep: number;

  constructor(
    { target, code, start, extents, strides }: Strided<Type>,
    private readonly view: TypedArray,
  ) {
    this.target = target;
    this.code = code;
    this.rank = extents.length === 1 || extents.length === 2 ? extents.length : -2;
    this.origin = start / SIZE[code];
    this.rows = extents[0] ?? 0;
    this.rowStep = (strides[0] ?? 0) / SIZE[code];
    this.columns = extents[1] ?? 0;
    this.columnStep = (strides[1] ?? 0) / SIZE[code];
  }

  /** The element's place in the view, or -1 if the slow path must take the call. */
  locate(indices: number, i: unknown, j: unknown): number {
    if (indices !== this.rank || typeof i !== "number" || i >>> 0 !== i || i >= this.rows || !this.target.usable)
      return -1;
    if (indices === 1) return this.origin + i * this.rowStep;
    if (typeof j !== "number" || j >>> 0 !== j || j >= this.columns) return -1;
    return this.origin + i * this.rowStep + j * this.columnStep;
  }

  // V8 keeps an access fast for up to four kinds of array, so the kinds are spread over several that look alike.

  load(element: number): number | bigint {
    return isBigInt(this.code) ? this.view[element] : this.loadNumber(element);
  }

  loadNumber(element: number): number {
    const { code } = this;
    const view = this.view as Float64Array;
    if (code === TypeCode.F64) return view[element];
    if (code >= TypeCode.I32) return view[element];
    return view[element];
  }

  /** Returns false for a value of the wrong kind. */
  store(element: number, value: unknown): boolean {
    const { view, code } = this;
    if (isBigInt(code)) {
      if (typeof value !== "bigint") return false;
      view[element] = value;
    } else if (typeof value !== "number") return false;
    else if (code === TypeCode.F64) view[element] = value;
    else if (code >= TypeCode.I32) view[element] = value;
    else view[element] = value;
    return true;
  }
}
