import { Atomic } from "./atomic";
import * as abi from "./coarray_v1";
import { Elements, LOCAL, REMOTE, Storage, describeRow } from "./elements";
import { Stat, statOf } from "./job";
import { Subscript, all } from "./subscript";
import { CoEvent, counterOf } from "./sync";
import { CELL, NO_OP, dataOf, opCode, typeOf } from "./types";

/** An index that was left out. */
const NONE = i32.MIN_VALUE;

/** Some elements on one image. Making one moves no data, and it can be kept and reused. */
export class Section<T> extends Elements {
  constructor(storage: Storage, image: i32, address: usize, shape: i32[], strides: i32[]) {
    super(storage, image, address, typeOf<T>(), shape, strides);
  }

  /** Missing trailing subscripts keep their axes whole. */
  section(...subscripts: Subscript[]): Section<T> {
    const rank = this.shape.length;
    if (subscripts.length > rank) {
      this.refuse("section of", `${subscripts.length} subscripts for ${rank} axes`, "SHAPE_MISMATCH");
    }
    const shape = new Array<i32>(rank);
    const strides = new Array<i32>(rank);
    let address = this.address;
    let kept = 0;
    for (let axis = 0; axis < rank; axis++) {
      const subscript = axis < subscripts.length ? subscripts[axis] : all;
      const count = subscript == all ? this.shape[axis] : this.countOf(subscript, axis);
      if (count > 0) address += subscript.start * this.strides[axis];
      if (subscript.dropsAxis) continue;
      shape[kept] = count;
      strides[kept++] = this.strides[axis] * subscript.step;
    }
    shape.length = strides.length = kept;
    return new Section<T>(this.storage, this.image, address, shape, strides);
  }

  /** With no arguments, reverses the axes. */
  transpose(...axes: i32[]): Section<T> {
    const rank = this.shape.length;
    const shape = new Array<i32>(rank);
    const strides = new Array<i32>(rank);
    for (let k = 0; k < rank; k++) {
      if (axes.length > 0 && (axes.length != rank || !axes.includes(k))) {
        this.refuse("transpose of", `[${axes.join(", ")}] is not an order of ${rank} axes`, "INVALID_ARGUMENT");
      }
    }
    for (let k = 0; k < rank; k++) {
      const axis = axes.length > 0 ? axes[k] : rank - 1 - k;
      shape[k] = this.shape[axis];
      strides[k] = this.strides[axis];
    }
    return new Section<T>(this.storage, this.image, this.address, shape, strides);
  }

  /** Takes one index for each axis, of three at most. */
  at(i: i32 = NONE, j: i32 = NONE, k: i32 = NONE): T {
    abi.get(this.image, this.locate("at", i, j, k), CELL, sizeof<T>(), 0);
    return load<T>(CELL);
  }

  set(i: i32, value: T): void {
    this.set3(i, NONE, NONE, value);
  }

  set2(i: i32, j: i32, value: T): void {
    this.set3(i, j, NONE, value);
  }

  set3(i: i32, j: i32, k: i32, value: T): void {
    store<T>(CELL, value);
    abi.put(this.image, this.locate("set in", i, j, k), CELL, sizeof<T>(), 0, 0);
  }

  atomic(i: i32 = NONE, j: i32 = NONE, k: i32 = NONE): Atomic<T> {
    return new Atomic<T>(this, this.locate("atomic of", i, j, k));
  }

  /** The elements in row-major order, in a new array. */
  get(stat: Stat | null = null): T[] {
    return this.getInto(new Array<T>(this.length), stat);
  }

  /** `into` is an array of any kind, or a section. */
  getInto<A>(into: A, stat: Stat | null = null): A {
    if (into instanceof Elements) {
      changetype<Elements>(into).copy("get into", this, NO_OP, 0, statOf(stat));
    } else {
      this.checkLength("get from", into.length);
      this.read(dataOf(into), typeOf<valueof<A>>(), statOf(stat));
    }
    return into;
  }

  /** `source` is a section of any image, an array of any kind, or a number that fills. */
  put<S>(source: S, notify: CoEvent | null = null, stat: Stat | null = null): void {
    this.combine("put into", NO_OP, source, counterOf(notify), statOf(stat));
  }

  accumulate<S>(op: string, source: S, notify: CoEvent | null = null, stat: Stat | null = null): void {
    this.combine("accumulate into", opCode(op), source, counterOf(notify), statOf(stat));
  }

  /** Positions count in row-major order. */
  gather<P>(positions: P, stat: Stat | null = null): T[] {
    const into = new Array<T>(positions.length);
    const offsets = this.offsetsOf("gather from", positions);
    const remote = describeRow(REMOTE, this.address, this.typeCode, into.length, 1, offsets);
    const local = describeRow(LOCAL, dataOf(into), this.typeCode, into.length, sizeof<T>());
    abi.get_section(this.image, remote, local, statOf(stat));
    heap.free(offsets);
    return into;
  }

  /** `source` is an array of any kind. Without an operator, the last of repeated positions wins. */
  scatter<P, S>(
    positions: P,
    source: S,
    op: string | null = null,
    notify: CoEvent | null = null,
    stat: Stat | null = null,
  ): void {
    const offsets = this.offsetsOf("scatter into", positions);
    const remote = describeRow(REMOTE, this.address, this.typeCode, positions.length, 1, offsets);
    const local = describeRow(LOCAL, dataOf(source), typeOf<valueof<S>>(), source.length, sizeof<valueof<S>>());
    this.send(remote, local, op === null ? NO_OP : opCode(op), counterOf(notify), statOf(stat));
    heap.free(offsets);
  }

  private combine<S>(call: string, op: i32, source: S, notify: usize, stat: usize): void {
    if (!isReference<S>()) {
      this.checkLive(call);
      store<T>(CELL, <T>source);
      this.write(CELL, this.typeCode, 0, op, notify, stat);
    } else if (source instanceof Elements) {
      this.copy(call, changetype<Elements>(source), op, notify, stat);
    } else {
      this.checkLength(call, source.length);
      this.write(dataOf(source), typeOf<valueof<S>>(), sizeof<valueof<S>>(), op, notify, stat);
    }
  }

  private offsetsOf<P>(call: string, positions: P): usize {
    this.checkLive(call);
    const count = positions.length;
    const offsets = heap.alloc((<usize>count) << 2);
    for (let k = 0; k < count; k++) store<i32>(offsets + (k << 2), this.offsetOf(call, <i64>unchecked(positions[k])));
    return offsets;
  }

  private locate(call: string, i: i32, j: i32, k: i32): usize {
    this.checkLive(call);
    const rank = i == NONE ? 0 : j == NONE ? 1 : k == NONE ? 2 : 3;
    if (rank != this.shape.length) this.refuse(call, `${rank} indices for ${this.shape.length} axes`, "SHAPE_MISMATCH");
    let address = this.address;
    for (let axis = 0; axis < rank; axis++) {
      const index = axis == 0 ? i : axis == 1 ? j : k;
      if (<u32>index >= <u32>unchecked(this.shape[axis])) this.overrun(call, `index ${index}`, axis);
      address += index * unchecked(this.strides[axis]);
    }
    return address;
  }

  private countOf(subscript: Subscript, axis: i32): i32 {
    const start = <i64>subscript.start,
      stop = <i64>subscript.stop,
      step = <i64>subscript.step;
    const extent = <i64>this.shape[axis];
    if (step == 0) this.refuse("section of", "a step of 0", "INVALID_ARGUMENT");
    if (start == stop && start >= 0 && start <= extent) return 0;
    const fits = step > 0 ? start >= 0 && start < stop && stop <= extent : stop >= -1 && stop < start && start < extent;
    if (!fits) this.overrun("section of", subscript.dropsAxis ? `index ${start}` : `range ${start}..${stop}`, axis);
    return <i32>((abs(stop - start) + abs(step) - 1) / abs(step));
  }

  private overrun(call: string, what: string, axis: i32): void {
    this.refuse(call, `${what} does not fit axis ${axis} of shape [${this.shape.join(", ")}]`, "OUT_OF_BOUNDS");
  }
}
