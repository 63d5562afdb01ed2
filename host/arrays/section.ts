import type { Layout } from "../../transport/copy/layout.js";
import type { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { isBigInt, OpCode } from "../../transport/memory/types.js";
import { COMPLETED } from "../../transport/shm/remote-segment.js";
import { readOptions } from "../base/arguments.js";
import { begin, fail, failUnbound } from "../base/call.js";
import { checkFetchOp, checkOp, checkScalar, MAX_RANK } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { encodeItems } from "../datatypes/codec.js";
import type { Datatype } from "../datatypes/datatype.js";
import { load, store } from "../rma/element.js";
import type { Target } from "../rma/target.js";
import { awaitGet, get, getAccumulate, newBuffer, put, putFrom, startGet, testGet } from "../rma/transfer.js";
import { checkNotify } from "../sync/event.js";
import { Atomic } from "./atomic.js";
import { reshaped } from "./broadcast.js";
import { DirectItems } from "./direct-items.js";
import { DirectRow } from "./direct-row.js";
import { Direct } from "./direct.js";
import { displayArray, summariseArray } from "./display.js";
import { assignTo, foldInto } from "./elemental.js";
import { Items } from "./items.js";
import { matmulInto } from "./matmul.js";
import { checkPair, packed, resultFor, sourceFor, valuesOf } from "./operands.js";
import { selectPositions } from "./positions.js";
import { checkAxes, checkIndex, checkRange, checkSubscriptCount } from "./subscripts.js";
import type { MatmulOptions, NotifyOptions, Pending } from "./types.js";

type Axes = readonly number[];

type ScatterOptions = NotifyOptions & { op?: unknown };

const NOTIFY = ["notify"];
const SCATTER = ["op", "notify"];
const NO_OPTIONS: ScatterOptions = {};
const readNotify = ({ notify }: NotifyOptions): unknown => notify;
const readScatter = ({ op, notify }: ScatterOptions) => ({ op, notify });

/** A section of any type of item. It decodes arguments for host/rma; types.ts says what each member means. */
export class Section extends Items {
  /** Set by the first `at` or `set` that can use one. */
  private direct: Direct | null = null;
  /** The same, and only a section of a derived type has this field. */
  private directItems?: DirectItems | null;
  private knownRow: DirectRow | null | undefined = undefined;
  private knownPadded: Items | null = null;

  constructor(target: Target, item: Datatype, start: number, extents: Axes, strides: Axes, layout?: Layout) {
    super(target, item, start, extents, strides, layout);
    if (!this.plain) {
      this.directItems = null;
      this.at = this.atItem;
      this.set = this.setItem;
    } else if (isBigInt(this.code)) this.at = this.atBigInt;
  }

  section(...subscripts: unknown[]): Section {
    begin("section of", this);
    const { extents, strides } = this;
    checkSubscriptCount(subscripts.length, extents);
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
        const { first, count, step } = checkRange(subscript, axis, extents);
        if (count > 0) start += first * strides[axis];
        kept[k] = count;
        steps[k++] = count > 1 ? strides[axis] * step : strides[axis];
      }
    }
    return new Section(this.target, this.item, start, kept, steps);
  }

  transpose(...axes: unknown[]): Section {
    begin("transpose of", this);
    const order = checkAxes(axes, this.extents.length);
    const pick = (values: readonly number[]): number[] => order.map((axis) => values[axis]);
    return new Section(this.target, this.item, this.start, pick(this.extents), pick(this.strides));
  }

  reshape(shape: unknown, extra?: unknown): Section {
    begin("reshape of", this, extra);
    return new Section(this.target, this.item, this.start, ...reshaped(shape, this.extents, this.strides));
  }

  field(name: unknown, extra?: unknown): Section {
    begin("field of", this, extra);
    const { type, offset, counts, strides } = this.item.field(name);
    const rank = this.extents.length + counts.length;
    if (rank > MAX_RANK)
      fail("INVALID_ARGUMENT", `a section has at most ${MAX_RANK} axes, and this would have ${rank}`);
    return new Section(
      this.target,
      type,
      this.start + offset,
      [...this.extents, ...counts],
      [...this.strides, ...strides],
    );
  }

  atomic(...index: unknown[]): Atomic<never> {
    begin("atomic of", this);
    if (!this.plain) fail("INVALID_ARGUMENT", `${this.item.describe()} has no atomics: take one field at a time`);
    return new Atomic(this.target, this.code, this.offsetAt(index, index.length));
  }

  at(i?: unknown, j?: unknown): unknown {
    const direct = this?.direct ?? null;
    if (direct !== null) {
      const index = direct.locate(arguments.length, i, j);
      if (index >= 0) return direct.loadNumber(index);
    }
    // The plus tells V8 that both paths give a number, so that it need not box the fast path's.
    return +(bound(this, "at").load.apply(this, arguments as unknown as []) as number);
  }

  set(i?: unknown, j?: unknown, k?: unknown): void {
    const direct = this?.direct ?? null;
    if (direct !== null) {
      const index = direct.locate(arguments.length - 1, i, j);
      if (index >= 0 && direct.store(index, arguments.length === 2 ? j : k)) return;
    }
    bound(this, "set").store.apply(this, arguments as unknown as []);
  }

  get(into?: unknown, extra?: unknown): unknown {
    begin("get from", this, extra);
    return this.row()?.read(into) ? into : this.read(into);
  }

  gather(positions: unknown, into?: unknown, extra?: unknown): unknown {
    begin("gather from", this, extra);
    return this.row()?.gather(positions, orRow(into)) ? into : this.select(positions, true).read(into);
  }

  startGet(into?: unknown, extra?: unknown): Pending<unknown> {
    begin("startGet from", this, extra);
    return this.startRead(into);
  }

  startGather(positions: unknown, into?: unknown, extra?: unknown): Pending<unknown> {
    begin("startGather from", this, extra);
    return this.select(positions, true).startRead(into);
  }

  put(source: unknown, options?: NotifyOptions): void {
    begin("put into", this);
    this.write(source, null, notifyOf(options));
  }

  accumulate(op: unknown, source: unknown, options?: NotifyOptions): void {
    begin("accumulate into", this);
    this.write(source, checkOp(op, this.uniformCode), notifyOf(options));
  }

  scatter(positions: unknown, source: unknown, options?: ScatterOptions): void {
    begin("scatter into", this);
    const { op, notify } = options === undefined ? NO_OPTIONS : readOptions(options, SCATTER, readScatter);
    const operator = op === undefined ? null : checkOp(op, this.uniformCode);
    if (notify === undefined && this.row()?.scatter(positions, orRow(source), operator)) return;
    const inert = typeof source !== "object" || ArrayBuffer.isView(source) || source instanceof Items;
    this.select(positions, inert).write(source, operator, notify);
  }

  getAccumulate(op: unknown, source: unknown, into?: unknown, extra?: unknown): unknown {
    begin("getAccumulate on", this, extra);
    const operator = checkFetchOp(op, this.uniformCode);
    if (this.row()?.getAccumulate(orRow(source), operator, orRow(into))) return into;
    const operand =
      operator === OpCode.Keep ? null : source instanceof Section ? source.bufferFor(this) : sourceFor(this, source);
    const section = ArrayBuffer.isView(into) || !(into instanceof Section) ? null : into;
    if (section !== null) checkPair(this, section);
    section?.target.check();
    const found = section?.buffer ?? resultFor(this, section === null ? into : undefined);
    getAccumulate(this.target, this.layout, operand ?? found, operator, found);
    if (section?.buffer === null) put(section.target, section.layout, found, null, null);
    return into ?? valuesOf(this, found);
  }

  assign(f: unknown, ...operands: unknown[]): void {
    assignTo(this, f, operands);
  }

  fold(op: unknown, f: unknown, ...operands: unknown[]): void {
    foldInto(this, op, f, operands);
  }

  matmul(a: unknown, b: unknown, options?: MatmulOptions): void {
    matmulInto(this, a, b, options);
  }

  pack(into?: unknown, extra?: unknown): unknown {
    begin("get from", this, extra);
    this.target.check();
    const bytes = into === undefined ? newBuffer(this.code, this.layout.length) : this.checkPacked(into);
    get(this.target, this.layout, bytes);
    return bytes.array;
  }

  unpack(bytes: unknown, options?: NotifyOptions): void {
    begin("put into", this);
    const notify = checkNotify(notifyOf(options), this.target.image);
    put(this.target, this.layout, this.checkPacked(bytes), null, notify);
  }

  override display(): string {
    return displayArray(this);
  }

  override summarise(): object {
    return summariseArray(this, () => super.summarise());
  }

  /** The type of all the elements, for what combines them. */
  get uniformCode() {
    if (this.plain || !this.item.signature.mixed) return this.code;
    return fail("INVALID_ARGUMENT", `the elements of ${this.item.describe()} differ in type: take one field at a time`);
  }

  /** These take the place of `at` and `set` for bigints and objects, which would make those box their floats. */
  private atBigInt(i?: unknown, j?: unknown): unknown {
    const index = this?.direct?.locate(arguments.length, i, j) ?? -1;
    return index >= 0 ? this.direct!.load(index) : bound(this, "at").load.apply(this, arguments as unknown as []);
  }

  private atItem(i?: unknown, j?: unknown): unknown {
    const address = this?.directItems?.locate(arguments.length, i, j) ?? -1;
    return address >= 0
      ? this.directItems!.load(address)
      : bound(this, "at").load.apply(this, arguments as unknown as []);
  }

  private setItem(i?: unknown, j?: unknown, k?: unknown): void {
    const address = this?.directItems?.locate(arguments.length - 1, i, j) ?? -1;
    if (address >= 0 && this.directItems!.store(address, arguments.length === 2 ? j : k)) return;
    bound(this, "set").store.apply(this, arguments as unknown as []);
  }

  private load(): unknown {
    begin("at of", this);
    this.target.check();
    const offset = this.offsetAt(arguments, arguments.length);
    if (!this.plain) {
      const direct = (this.directItems ??= DirectItems.of(this));
      return direct === null
        ? (this.itemAt(offset).read(undefined) as unknown[])[0]
        : direct.load(direct.indexOf(offset));
    }
    const direct = (this.direct ??= Direct.of(this));
    return direct === null ? load(this.target, this.code, offset) : direct.load(direct.indexOf(offset));
  }

  private store(): void {
    begin("set of", this);
    this.target.check();
    const offset = this.offsetAt(arguments, arguments.length - 1);
    const value: unknown = arguments[arguments.length - 1];
    if (!this.plain) {
      const direct = (this.directItems ??= DirectItems.of(this));
      if (direct?.store(direct.indexOf(offset), value)) return;
      // The value's getters may have made calls.
      begin("set of", this);
      const one = this.itemAt(offset);
      return put(one.target, one.layout, packed(one, encodeItems(one.item.definition, [value])), null, null);
    }
    const scalar = checkScalar(value, this.code);
    const direct = (this.direct ??= Direct.of(this));
    if (direct === null) store(this.target, this.code, offset, scalar);
    else direct.store(direct.indexOf(offset), scalar);
  }

  private itemAt(offset: number): Section {
    return new Section(this.target, this.item, offset, [], []);
  }

  /** `inert` says that none of the program's code will run before the result is used. */
  private select(positions: unknown, inert: boolean): Section {
    const { count, layout } = selectPositions(this, positions, inert);
    return new Section(this.target, this.item, 0, [count], [], layout);
  }

  private read(into: unknown): unknown {
    if (into !== undefined && !ArrayBuffer.isView(into) && into instanceof Section) {
      into.write(this, null, undefined);
      return into;
    }
    const result = resultFor(this, into);
    if (into !== undefined || !this.row()?.read(result.array)) get(this.target, this.layout, result);
    return into ?? valuesOf(this, result);
  }

  private startRead(into: unknown): Pending<unknown> {
    const result = this.row()?.read(into) ? null : resultFor(this, into);
    const request = result === null ? COMPLETED : startGet(this.target, this.layout, result);
    return {
      test: (extra?: unknown) => {
        begin("test of a get from", this, extra);
        return testGet(request);
      },
      wait: (extra?: unknown) => {
        begin("wait on a get from", this, extra);
        awaitGet(request);
        return (into ??= valuesOf(this, result!));
      },
    };
  }

  private write(source: unknown, op: OpCode | null, notify: unknown): void {
    const counter = notify === undefined ? null : checkNotify(notify, this.target.image);
    if (source instanceof Section ? this.writeRow(source, op) : this.row()?.write(source, op)) counter?.post();
    else this.writeAny(source, op, notify);
  }

  private writeRow(source: Section, op: OpCode | null): boolean {
    checkPair(this, source);
    const other = this.row() && source.row();
    return other !== null && this.knownRow!.writeRow(other, op);
  }

  /** Null unless the section is one. */
  row(): DirectRow | null {
    return this.knownRow === undefined ? (this.knownRow = DirectRow.of(this)) : this.knownRow;
  }

  /** The getters of a list may free the event, so `notify` is checked again after them. */
  private writeAny(source: unknown, op: OpCode | null, notify: unknown): void {
    const { target } = this;
    if (source instanceof Section) {
      const padded = !this.plain && op === null && source.item === this.item && this.padded && source.padded;
      putFrom(target, (padded ? this.padded! : this).layout, padded || source, op, checkNotify(notify, target.image));
    } else {
      put(target, this.layout, sourceFor(this, source), op, checkNotify(notify, target.image));
    }
  }

  /** Between records of one type the padding can go too, which makes an array of them one block. */
  private get padded(): Items | null {
    const { target, item, start, extents, strides } = this;
    if (!item.definition.dense || item.size === 0 || item.size === item.extent || strides.length < extents.length)
      return null;
    return (this.knownPadded ??= new Items(
      target,
      item,
      start,
      extents,
      strides,
      item.layout(extents, strides, true).shifted(start),
    ));
  }

  /** The elements where they lie, or else a copy. */
  bufferFor(other: Items): LocalBuffer {
    checkPair(other, this);
    this.target.check();
    if (this.buffer !== null) return this.buffer;
    const copy = newBuffer(this.code, this.layout.length);
    get(this.target, this.layout, copy);
    return copy;
  }

  private checkPacked(bytes: unknown) {
    if (!(bytes instanceof Uint8Array)) fail("INVALID_ARGUMENT", `packed data is a Uint8Array, not ${show(bytes)}`);
    if (bytes.length !== this.packedSize) {
      fail("SHAPE_MISMATCH", `the items pack into ${this.packedSize} bytes, not ${bytes.length}`);
    }
    return packed(this, bytes);
  }
}

/** `at` and `set` check their `this` off their fast paths. api/methods.ts does so for the other methods. */
function bound(section: unknown, method: string): Section {
  return section instanceof Section ? section : failUnbound(method);
}

/** An operand for `DirectRow`. A section of several axes has a shape to check, which is for the general way. */
function orRow(operand: unknown): unknown {
  return operand instanceof Section && operand.extents.length === 1 ? operand.row() : operand;
}

function notifyOf(options: NotifyOptions | undefined): unknown {
  return options === undefined ? undefined : readOptions(options, NOTIFY, readNotify);
}
