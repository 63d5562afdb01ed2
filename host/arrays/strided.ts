/* eslint-disable prefer-rest-params, prefer-spread -- `at` and `set` must not allocate, and a rest array would */

import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { isBigInt, SIZE, type TypeCode } from "../../transport/memory/types.js";
import { checkScalar, product, TYPE_NAMES, type Scalar, type Type } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { begin, fail } from "../base/call.js";
import { Handle } from "../base/handle.js";
import type { Target } from "../rma/target.js";
import { Direct } from "./direct.js";
import { cellOf } from "./operands.js";
import { checkIndex } from "./subscripts.js";

/** A one-element layout of each type, and a span of its cell, for elements that no view reaches. */
const singles: ({ layout: Layout; span: LocalBuffer } | undefined)[] = [];

/** The shape of a section, and access to its single elements. */
export abstract class Strided<T extends Type> extends Handle {
  /** The number of elements. */
  readonly length: number;
  /** @internal */
  readonly target: Target;
  /** @internal */
  readonly code: TypeCode;
  /** @internal Of the first element, in bytes from the start of the target. */
  readonly start: number;
  /** @internal */
  readonly extents: readonly number[];
  /** @internal In bytes. */
  readonly strides: readonly number[];

  /** @internal */
  protected knownLayout: Layout | null = null;
  private knownSpan: LocalBuffer | null = null;
  /** Set by the first `at` or `set` that can use one. */
  private direct: Direct | null = null;

  /** @internal */
  constructor(target: Target, code: TypeCode, start: number, extents: readonly number[], strides: readonly number[]) {
    super();
    this.length = product(extents);
    this.target = target;
    this.code = code;
    this.start = start;
    this.extents = extents;
    this.strides = strides;
    if (isBigInt(code)) this.at = this.atBigInt as typeof this.at;
  }

  get type(): T {
    return TYPE_NAMES[this.code] as T;
  }

  get shape(): readonly number[] {
    return this.extents.slice();
  }

  /** One element; it takes one index for each axis. */
  at(...index: number[]): Scalar<T>;
  at(i?: unknown, j?: unknown): unknown {
    const { direct } = this;
    if (direct !== null) {
      const element = direct.locate(arguments.length, i, j);
      if (element >= 0) return direct.loadNumber(element);
    }
    // The plus tells V8 that both paths give a number, so that it need not box the fast path's.
    return +(this.load.apply(this, arguments as unknown as []) as number);
  }

  /** Puts one element: one index for each axis, and then the value. */
  // @ts-expect-error -- TypeScript matches a tuple with a leading rest only to a rest parameter.
  set(...indexThenValue: [...number[], Scalar<T>]): void;
  set(i?: unknown, j?: unknown, k?: unknown): void {
    const { direct } = this;
    if (direct !== null) {
      const element = direct.locate(arguments.length - 1, i, j);
      if (element >= 0 && direct.store(element, arguments.length === 2 ? j : k)) return;
    }
    this.store.apply(this, arguments as unknown as []);
  }

  /** @internal */
  get layout(): Layout {
    return (this.knownLayout ??= Layout.strided(this.code, this.start, this.extents, this.strides));
  }

  /** @internal Null across the wire. */
  get span(): LocalBuffer | null {
    return (this.knownSpan ??= this.target.span(this.layout));
  }

  /** @internal */
  describe(): string {
    return this.target.describe();
  }

  /** @internal */
  protected checkRank(indices: number): void {
    if (indices === this.extents.length) return;
    fail(
      "SHAPE_MISMATCH",
      `shape ${show(this.extents)} needs ${this.extents.length} indices, not ${Math.max(0, indices)}`,
    );
  }

  /** @internal The bytes from the start of an axis to `index`, which is checked. */
  protected step(index: unknown, axis: number): number {
    return checkIndex(index, axis, this.extents) * this.strides[axis];
  }

  /** Takes the place of `at` for bigints, which would make it box its floats. */
  private atBigInt(i?: unknown, j?: unknown): unknown {
    const element = this.direct?.locate(arguments.length, i, j) ?? -1;
    return element >= 0 ? this.direct?.load(element) : this.load.apply(this, arguments as unknown as []);
  }

  private load(): number | bigint {
    begin("at of", this);
    this.target.check();
    this.checkRank(arguments.length);
    let offset = this.start;
    for (let axis = 0; axis < arguments.length; axis++) offset += this.step(arguments[axis], axis);
    const direct = this.makeDirect();
    if (direct !== null) return direct.load(offset / SIZE[this.code]);
    const { layout, span } = single(this.code);
    this.target.segment.get(layout.shifted(offset), 0, span);
    return cellOf(this.code)[0];
  }

  private store(): void {
    begin("set of", this);
    this.target.check();
    const rank = arguments.length - 1;
    this.checkRank(rank);
    let offset = this.start;
    for (let axis = 0; axis < rank; axis++) offset += this.step(arguments[axis], axis);
    const value = checkScalar(arguments[rank], this.code);
    const { segment } = this.target;
    if (segment.putScalar !== undefined) return segment.putScalar(this.code, offset, value);
    const direct = this.makeDirect();
    if (direct !== null) return void direct.store(offset / SIZE[this.code], value);
    const { layout, span } = single(this.code);
    cellOf(this.code)[0] = value;
    segment.put(layout.shifted(offset), 0, span);
  }

  private makeDirect(): Direct | null {
    if (this.direct !== null) return this.direct;
    const view = this.target.view(this.code);
    const size = SIZE[this.code];
    if (view === null || this.start % size !== 0 || this.strides.some(misaligned, size)) return null;
    return (this.direct = new Direct(this, view));
  }
}

function misaligned(this: number, stride: number): boolean {
  return stride % this !== 0;
}

function single(type: TypeCode): { layout: Layout; span: LocalBuffer } {
  return (singles[type] ??= { layout: Layout.contiguous(type, 0, 1), span: LocalBuffer.whole(cellOf(type), type) });
}
