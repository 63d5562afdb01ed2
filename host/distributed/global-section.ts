/* eslint-disable prefer-spread -- `at` and `set` must not allocate, and a rest array would */

import type { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { OpCode } from "../../transport/memory/types.js";
import { displayArray, summariseArray } from "../arrays/display.js";
import { checkOperand } from "../arrays/elemental.js";
import { Items } from "../arrays/items.js";
import { checkProduct } from "../arrays/matmul.js";
import { checkPair, resultFor, sourceFor, valuesOf } from "../arrays/operands.js";
import { Section } from "../arrays/section.js";
import { checkAxes, checkIndex, checkIndexCount, checkRange, checkSubscriptCount } from "../arrays/subscripts.js";
import type { MatmulOptions } from "../arrays/types.js";
import { checkFunction, checkOptions } from "../base/arguments.js";
import { begin, checkExtra, fail } from "../base/call.js";
import { checkOp, checkScalar, rowMajorStrides } from "../base/elements.js";
import { Handle } from "../base/handle.js";
import { show } from "../base/phrases.js";
import { self } from "../rma/image.js";
import { copyOf, getAll, newBuffer, put } from "../rma/transfer.js";
import { assign } from "./assign.js";
import type { IndexRange } from "./decomposition.js";
import { checkPositions, gather, putAll, scatter } from "./indexed.js";
import { matmul } from "./matmul.js";
import { Region, type Share } from "./region.js";

/** Elements of a distributed array. It decodes arguments; types.ts says what each member means. */
export class GlobalSection extends Handle {
  /** Has this section's type and shape, for checking the other side of a transfer. Nothing is stored in it. */
  private readonly model: Items;
  /** The share in which the latest `at` or `set` lay, and its bounds along the first two axes. */
  private readonly recent = { section: null as Section | null, rank: -2, row: 0, rows: 0, column: 0, columns: 0 };
  private readonly sharesByOwner: (Share | undefined)[] = [];

  constructor(protected readonly region: Region) {
    super();
    this.model = this.modelOf(region.extents);
  }

  get type(): unknown {
    return this.model.type;
  }

  get shape(): readonly number[] {
    return this.model.shape;
  }

  get length(): number {
    return this.model.length;
  }

  section(...subscripts: unknown[]): GlobalSection {
    begin("section of", this);
    const { extents } = this.region;
    checkSubscriptCount(subscripts.length, extents);
    const ranges = subscripts.map((subscript, axis): IndexRange => {
      if (subscript === null) return { first: 0, step: 1, count: extents[axis] };
      if (typeof subscript === "number") return { first: checkIndex(subscript, axis, extents), step: 1, count: 1 };
      return checkRange(subscript, axis, extents);
    });
    const kept = [...extents.keys()].filter((axis) => typeof subscripts[axis] !== "number");
    return new GlobalSection(this.region.select(ranges, kept));
  }

  transpose(...axes: unknown[]): GlobalSection {
    begin("transpose of", this);
    return new GlobalSection(this.region.select([], checkAxes(axes, this.region.extents.length)));
  }

  field(name: unknown, extra?: unknown): GlobalSection {
    begin("field of", this, extra);
    const { storage, ranges, axes, item } = this.region;
    const { type, offset } = item.field(name);
    return new GlobalSection(new Region(storage, ranges, axes, type, offset));
  }

  at(i?: unknown, j?: unknown): unknown {
    if (!this.isRecent(arguments.length, i, j)) return this.atElsewhere.apply(this, arguments as unknown as []);
    const { section, rank, row, column } = this.recent;
    return rank === 1 ? section!.at((i as number) - row) : section!.at((i as number) - row, (j as number) - column);
  }

  set(i?: unknown, j?: unknown, k?: unknown): void {
    const { section, rank, row, column } = this.recent;
    if (!this.isRecent(arguments.length - 1, i, j)) this.setElsewhere.apply(this, arguments as unknown as []);
    else if (rank === 1) section!.set((i as number) - row, j);
    else section!.set((i as number) - row, (j as number) - column, k);
  }

  get(into?: unknown, extra?: unknown): unknown {
    this.begin("get from", extra);
    return this.receive(this.model, into, (result) => {
      const direct = this.region.split(result);
      const copy = direct === null ? newBuffer(result.layout.type, this.length) : null;
      getAll(direct ?? this.region.split(copy!)!);
      if (copy !== null) self.mover.copy(result, 0, copy, 0, this.length);
    });
  }

  put(source: unknown, extra?: unknown): void {
    this.begin("put into", extra);
    this.write(source, null);
  }

  accumulate(op: unknown, source: unknown, extra?: unknown): void {
    this.begin("accumulate into", extra);
    this.write(source, checkOp(op, this.model.code));
  }

  gather(given: unknown, into?: unknown, extra?: unknown): unknown {
    this.begin("gather from", extra);
    const positions = checkPositions(given, this.length);
    return this.receive(this.modelOf([positions.length]), into, (result) => gather(this.region, positions, result));
  }

  scatter(given: unknown, source: unknown, options?: { op?: unknown }): void {
    this.begin("scatter into");
    const { op } = checkOptions(options, ["op"]);
    const operator = op === undefined ? null : checkOp(op, this.model.code);
    const checked = checkPositions(given, this.length);
    // Reading a list may run the program's code, which could change the positions.
    const inert = typeof source !== "object" || ArrayBuffer.isView(source) || source instanceof Handle;
    const positions = inert ? checked : checked.slice();
    scatter(this.region, positions, this.sourceOf(this.modelOf([positions.length]), source), operator);
  }

  assign(f: unknown, ...given: unknown[]): void {
    this.beginCollective("assign to");
    const operands = given.map((operand, k) =>
      operand instanceof GlobalSection ? this.regionOf(operand, `operand ${k}`) : checkOperand(operand, k),
    );
    assign(this.region, checkFunction(f), operands);
  }

  matmul(a: unknown, b: unknown, options?: MatmulOptions): void {
    this.beginCollective("matmul into");
    const [left, right] = [this.regionOf(a, "the first factor"), this.regionOf(b, "the second factor")];
    matmul(checkProduct(this.region, left, right, options), left, right, this.region);
  }

  describe(): string {
    return this.region.storage.block.name;
  }

  override display(): string {
    return displayArray(this);
  }

  override summarise(): object {
    return summariseArray(this, () => super.summarise());
  }

  protected begin(verb: string, extra?: unknown): void {
    begin(verb, this, extra);
    this.region.storage.block.checkLive();
  }

  protected beginCollective(verb: string, extra?: unknown): void {
    this.begin(verb);
    this.region.storage.block.group.markCollective();
    checkExtra(extra);
  }

  /** The image that has the element at the first `rank` of these indices, which are checked. */
  protected ownerOf(index: ArrayLike<unknown>, rank: number): number {
    const { region } = this;
    const { extents } = region;
    checkIndexCount(rank, extents);
    let position = 0;
    for (let axis = 0; axis < rank; axis++)
      position = position * extents[axis] + checkIndex(index[axis], axis, extents);
    region.locate(position);
    return region.owner;
  }

  private isRecent(indices: number, i: unknown, j: unknown): boolean {
    const { rank, row, rows, column, columns } = this.recent;
    return indices === rank && isWithin(i, row, rows) && (rank === 1 || isWithin(j, column, columns));
  }

  private atElsewhere(): unknown {
    this.begin("at of");
    const { section, firsts } = this.shareAt(arguments, arguments.length);
    return section.at.apply(section, firsts.map((first, axis) => arguments[axis] - first) as []);
  }

  private setElsewhere(): void {
    this.begin("set of");
    const { section, firsts } = this.shareAt(arguments, arguments.length - 1);
    const value: unknown = arguments[arguments.length - 1];
    const call: unknown[] = firsts.map((first, axis) => arguments[axis] - first);
    call.push(this.model.plain ? checkScalar(value, this.model.code) : value);
    section.set.apply(section, call as []);
  }

  private shareAt(index: ArrayLike<unknown>, rank: number): Share {
    const owner = this.ownerOf(index, rank);
    const share = (this.sharesByOwner[owner] ??= this.region.shares.find(
      ({ section }) => section.target.index === owner,
    )!);
    const { recent } = this;
    if (rank === 1 || rank === 2) {
      const { section, firsts } = share;
      recent.section = section;
      recent.rank = rank;
      recent.row = firsts[0];
      recent.rows = section.extents[0];
      recent.column = firsts[rank - 1];
      recent.columns = section.extents[rank - 1];
    }
    return share;
  }

  /** The syncs of a collective cover only its own team. */
  private regionOf(operand: unknown, what: string): Region {
    if (!(operand instanceof GlobalSection)) {
      fail("INVALID_ARGUMENT", `${what} must be a distributed array or a section of one, not ${show(operand)}`);
    }
    const { block } = operand.region.storage;
    block.checkLive();
    if (block.group !== this.region.storage.block.group) fail("INVALID_ARGUMENT", `${what} belongs to another team`);
    return operand.region;
  }

  private modelOf(extents: readonly number[]): Items {
    const { storage, item } = this.region;
    return new Items(storage.target, item, 0, extents, rowMajorStrides(extents, item.extent));
  }

  /** Has `fill` fill a buffer for `into`, and gives what the call returns. */
  private receive(model: Items, into: unknown, fill: (result: LocalBuffer) => void): unknown {
    if (!(into instanceof Section)) {
      const result = resultFor(model, into);
      fill(result);
      return into ?? valuesOf(model, result);
    }
    checkPair(into, model);
    into.target.check();
    const result = into.buffer ?? newBuffer(model.code, model.length);
    fill(result);
    if (into.buffer === null) put(into.target, into.layout, result, null, null);
    return into;
  }

  private sourceOf(model: Items, source: unknown): LocalBuffer {
    if (source instanceof Section) return source.bufferFor(model);
    if (!(source instanceof GlobalSection)) return sourceFor(model, source);
    checkPair(model, source.model);
    source.region.storage.block.checkLive();
    const copy = newBuffer(source.model.code, source.length);
    getAll(source.region.split(copy)!);
    return copy;
  }

  private write(source: unknown, op: OpCode | null): void {
    const values = this.sourceOf(this.model, source);
    putAll(this.region.split(values) ?? this.region.split(copyOf(values))!, op);
  }
}

function isWithin(index: unknown, first: number, count: number): boolean {
  return typeof index === "number" && index >>> 0 === index && index >= first && index - first < count;
}
