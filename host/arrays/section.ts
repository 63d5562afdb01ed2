import type { Layout } from "../../transport/copy/layout.js";
import type { Request } from "../../transport/shm/remote-segment.js";
import type { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { OpCode, SIZE } from "../../transport/memory/types.js";
import {
  checkFetchOp,
  checkOp,
  squeeze,
  type Arrays,
  type FetchOp,
  type Op,
  type Scalar,
  type Type,
} from "../base/elements.js";
import type { AnyDerived } from "../datatypes/derived-section.js";
import { checkOptions } from "../base/arguments.js";
import { show } from "../base/phrases.js";
import { begin, fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Target } from "../rma/target.js";
import { postTo } from "../sync/event.js";
import { Atomic } from "./atomic.js";
import { Derived } from "./derived.js";
import { checkCount, checkKin, resultSpan, sourceSpan } from "./operands.js";
import { selectPositions } from "./positions.js";
import { Strided } from "./strided.js";
import { checkAxes, checkIndex, checkRange, type Subscript } from "./subscripts.js";
import { checkNotify, notifyOption, relay, write, type NotifyOptions } from "./transfer.js";

/** The types that convert to T: bigints to bigints, and numbers to numbers. */
type Kin<T> = T extends "i64" | "u64" ? "i64" | "u64" : Exclude<Type, "i64" | "u64">;

/** What can be put. A scalar fills. */
export type Source<T extends Type> = Section<T> | Section<Kin<T>> | Arrays[T] | ArrayLike<Scalar<T>> | Scalar<T>;

/** A get under way. Its array holds the data once `wait` has returned, or `test` has returned true. */
export interface Pending<V> {
  test(): boolean;
  wait(): V;
}

const SCATTER_KEYS = ["op", "notify"] as const;

/** Some elements on one image. Making a section moves no data, and a section can be used again and again. */
export class Section<T extends Type> extends Strided<T> {
  /** @internal For whole transfers alone: the layout need not be strided, so subscripts mean nothing. */
  static ofLayout(target: Target, layout: Layout): Section<Type> {
    const section = new Section(target, layout.type, 0, [layout.length], [SIZE[layout.type]]);
    section.knownLayout = layout;
    return section;
  }

  /** A part of this section. Axes without a subscript stay whole. */
  section(...subscripts: Subscript[]): Section<T> {
    begin("section of", this);
    const { extents, strides } = this;
    if (subscripts.length > extents.length) {
      fail(
        "SHAPE_MISMATCH",
        `shape ${show(extents)} takes at most ${extents.length} subscripts, not ${subscripts.length}`,
      );
    }
    let rank = extents.length;
    for (let axis = 0; axis < subscripts.length; axis++) if (typeof subscripts[axis] === "number") rank--;
    const kept = new Array<number>(rank);
    const steps = new Array<number>(rank);
    let start = this.start;
    for (let axis = 0, k = 0; axis < extents.length; axis++) {
      const subscript = axis < subscripts.length ? subscripts[axis] : null;
      if (typeof subscript === "number") {
        start += checkIndex(subscript, axis, extents) * strides[axis];
      } else if (subscript === null) {
        kept[k] = extents[axis];
        steps[k++] = strides[axis];
      } else {
        const count = checkRange(subscript, axis, extents);
        if (count > 0) start += subscript[0] * strides[axis];
        kept[k] = count;
        steps[k++] = count > 1 ? strides[axis] * (subscript[2] ?? 1) : strides[axis];
      }
    }
    return new Section(this.target, this.code, start, kept, steps);
  }

  /** The same elements with the axes in this order; by default, reversed. */
  transpose(...axes: number[]): Section<T> {
    begin("transpose of", this);
    const order = checkAxes(axes, this.extents.length);
    const pick = (values: readonly number[]): number[] => order.map((axis) => values[axis]);
    return new Section(this.target, this.code, this.start, pick(this.extents), pick(this.strides));
  }

  /** The elements in row-major order, in a new array or in `into`. */
  get(): Arrays[T] & ReturnType<Arrays[T]["slice"]>;
  get<A extends Arrays[T] | Section<T> | AnyDerived>(into: A): A;
  get(into?: unknown): unknown {
    begin("get from", this);
    if (into === undefined || ArrayBuffer.isView(into)) return this.read(this.layout, into).array;
    const section = this.checkInto(into);
    section.write(null, section.layout, this, undefined, true);
    return into;
  }

  /** Starts a `get`, which goes on while this image computes. */
  startGet(into?: Arrays[T]): Pending<Arrays[T]> {
    begin("startGet from", this);
    return this.startRead(this.layout, into);
  }

  /**
   * Writes as many elements as this section has, and returns when the source may be reused. A source section can lie
   * on any image, and can overlap this one. Elements convert as in a typed array's `set`.
   */
  put(source: Source<T> | AnyDerived, options?: NotifyOptions): void {
    begin("put into", this);
    this.write(null, this.layout, source, notifyOption(options), true);
  }

  /** As `put`, but combines with what is there. Each element is updated atomically. */
  accumulate(op: Op, source: Source<T> | AnyDerived, options?: NotifyOptions): void {
    begin("accumulate into", this);
    this.write(checkOp(op, this.code), this.layout, source, notifyOption(options), true);
  }

  /** As `accumulate`, and gives the elements as it found them, as `get` would. "keep" ignores the source. */
  getAccumulate(op: FetchOp, source: Source<T> | AnyDerived | null): Arrays[T];
  getAccumulate<A extends Arrays[T] | Section<T> | AnyDerived>(
    op: FetchOp,
    source: Source<T> | AnyDerived | null,
    into: A,
  ): A;
  getAccumulate(op: FetchOp, source: unknown, into?: unknown): unknown {
    begin("getAccumulate on", this);
    const { target, layout, code, length } = this;
    const operator = checkFetchOp(op, code);
    target.check();
    const section = into === undefined || ArrayBuffer.isView(into) ? null : this.checkInto(into);
    if (section !== null) this.checkPartner(section, length, true);
    const found = resultSpan(section === null ? into : undefined, code, length);
    const operand = operator === OpCode.Keep ? found : this.copyOf(source);
    self.endpoint.fence(target.image);
    if (length > 0) target.segment.accumulate(operator, layout, 0, operand, found);
    if (section !== null) write(null, section.target, section.layout, 0, found);
    return into ?? found.array;
  }

  /** The elements at these positions, which count in row-major order. */
  gather(positions: ArrayLike<number>, into?: Arrays[T]): Arrays[T] {
    begin("gather from", this);
    return this.read(selectPositions(this.layout, positions), into).array as Arrays[T];
  }

  /** Starts a `gather`, which goes on while this image computes. */
  startGather(positions: ArrayLike<number>, into?: Arrays[T]): Pending<Arrays[T]> {
    begin("startGather from", this);
    return this.startRead(selectPositions(this.layout, positions), into);
  }

  /** Puts to these positions, where the last of a repeated one wins; or with `op`, accumulates into them. */
  scatter(positions: ArrayLike<number>, source: Source<T>, options?: NotifyOptions & { op?: Op }): void {
    begin("scatter into", this);
    const { op, notify } = checkOptions(options, SCATTER_KEYS);
    const code = op === undefined ? null : checkOp(op, this.code);
    this.write(code, selectPositions(this.layout, positions), source, notify, false);
  }

  /** One element, for atomic access; it takes one index for each axis. */
  atomic(...index: number[]): Atomic<T> {
    begin("atomic of", this);
    return new Atomic(this.target, this.code, this.offsetAt(index));
  }

  /** @internal */
  offsetAt(index: readonly unknown[]): number {
    this.checkRank(index.length);
    let offset = this.start;
    for (let axis = 0; axis < index.length; axis++) offset += this.step(index[axis], axis);
    return offset;
  }

  private checkInto(into: unknown): Section<Type> {
    if (into instanceof Section) return into;
    if (into instanceof Derived) return into.against(this.code);
    return fail("INVALID_ARGUMENT", `the result needs a typed array or a section, not ${show(into)}`);
  }

  private checkPartner(other: Section<Type>, length: number, shaped: boolean): void {
    other.target.check();
    checkKin(other.code, this.code);
    checkCount(other.length, length);
    if (shaped && this.extents.length > 1 && other.extents.length > 1) checkConformity(other.extents, this.extents);
  }

  /** A source, where this image can address it. */
  private copyOf(source: unknown): LocalBuffer {
    const section = source instanceof Derived ? source.against(this.code) : source;
    if (!(section instanceof Section)) return sourceSpan(source, this.code, this.length);
    this.checkPartner(section, this.length, true);
    return section.read(section.layout, undefined);
  }

  private read(layout: Layout, into: unknown): LocalBuffer {
    this.target.check();
    const span = resultSpan(into, this.code, layout.length);
    if (layout.length > 0) this.target.segment.get(layout, 0, span);
    return span;
  }

  private startRead(layout: Layout, into: unknown): Pending<Arrays[T]> {
    this.target.check();
    const span = resultSpan(into, this.code, layout.length);
    const request: Request | null = layout.length > 0 ? this.target.segment.startGet(layout, 0, span) : null;
    return {
      test: () => {
        begin("test of a get from", this);
        return request?.test() ?? true;
      },
      wait: () => {
        begin("wait on a get from", this);
        request?.wait();
        return span.array as Arrays[T];
      },
    };
  }

  /** `shaped` says that the layout is this section's own, so that a source section must have its shape. */
  private write(op: OpCode | null, layout: Layout, source: unknown, notify: unknown, shaped: boolean): void {
    const { target } = this;
    target.check();
    const counter = checkNotify(notify, target);
    if (source instanceof Section) {
      this.checkPartner(source, layout.length, shaped);
      const { span } = source;
      if (span !== null && self.observer === null) write(op, target, layout, 0, span);
      else relay(op, target, layout, source.target, source.layout);
    } else if (!ArrayBuffer.isView(source) && source instanceof Derived) {
      return this.write(op, layout, source.against(this.code), notify, false);
    } else {
      write(op, target, layout, 0, sourceSpan(source, this.code, layout.length));
    }
    if (counter !== null) postTo(counter);
  }
}

/** @internal */
export function checkConformity(source: readonly number[], target: readonly number[]): void {
  if (sameExtents(source, target) || sameExtents(squeeze(source), squeeze(target))) return;
  fail("SHAPE_MISMATCH", `a source of shape ${show(source)} does not fit shape ${show(target)}`);
}

function sameExtents(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}
