import { stridesAs } from "../../transport/copy/conform.js";
import type { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SIZE, type OpCode } from "../../transport/memory/types.js";
import { Items } from "../arrays/items.js";
import { checkPair, resultFor, sourceFor } from "../arrays/operands.js";
import { checkPosition, readPositions } from "../arrays/positions.js";
import { Section } from "../arrays/section.js";
import { checkIndex, checkIndexCount, checkRange, checkSubscriptCount } from "../arrays/subscripts.js";
import { checkOptions } from "../base/arguments.js";
import { begin } from "../base/call.js";
import { checkOp, checkScalar, rowMajorStrides } from "../base/elements.js";
import { Handle } from "../base/handle.js";
import { load, store } from "../rma/element.js";
import { self } from "../rma/image.js";
import type { Target } from "../rma/target.js";
import { copyOf, getAll, newBuffer, put, type Transfer } from "../rma/transfer.js";
import { combinations, countsOf, inWhole, type Range, type Run } from "./decomposition.js";
import { sortByOwner } from "./sorting.js";
import type { Storage } from "./storage.js";

/** An axis that a subscript has dropped is a range of one index. */
type Selection = Range & { readonly kept: boolean };

/** What one image has of a section. */
interface Share {
  readonly target: Target;
  readonly layout: Layout;
  readonly box: readonly Run[];
}

/** Elements of a distributed array. It decodes arguments for host/rma; types.ts says what each member means. */
export class GlobalSection extends Handle {
  /** Has this section's type and shape, for checking the other side of a transfer. Nothing is stored in it. */
  private readonly model: Items;
  private knownShares: readonly Share[] | undefined;

  constructor(
    protected readonly storage: Storage,
    private readonly selections: readonly Selection[],
  ) {
    super();
    this.model = this.modelOf(countsOf(selections.filter(({ kept }) => kept)));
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
    const { extents } = this.model;
    checkSubscriptCount(subscripts.length, extents);
    let axis = -1;
    const selections = this.selections.map((selection): Selection => {
      const { first, step, kept } = selection;
      if (!kept || ++axis >= subscripts.length || subscripts[axis] === null) return selection;
      const subscript = subscripts[axis];
      if (typeof subscript === "number") {
        return { first: first + checkIndex(subscript, axis, extents) * step, step: 1, count: 1, kept: false };
      }
      const range = checkRange(subscript, axis, extents);
      return {
        first: first + range.first * step,
        step: range.count > 1 ? range.step * step : 1,
        count: range.count,
        kept,
      };
    });
    return new GlobalSection(this.storage, selections);
  }

  at(...index: unknown[]): unknown {
    this.begin("at of");
    const offset = this.locate(this.positionOf(index));
    return load(this.storage.block.target(located.owner), this.model.code, offset);
  }

  set(...index: unknown[]): void {
    this.begin("set of");
    const value = index.pop();
    const offset = this.locate(this.positionOf(index));
    store(this.storage.block.target(located.owner), this.model.code, offset, checkScalar(value, this.model.code));
  }

  get(into?: unknown, extra?: unknown): unknown {
    this.begin("get from", extra);
    return this.receive(this.model, into, (result) => {
      const direct = this.split(result);
      const copy = direct === null ? newBuffer(result.layout.type, this.length) : null;
      getAll(direct ?? this.split(copy!)!);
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

  gather(positions: unknown, into?: unknown, extra?: unknown): unknown {
    this.begin("gather from", extra);
    const { model, sorted } = this.select(positions);
    return this.receive(model, into, (result) => {
      const { transfers, inOrder } = sorted();
      getAll(transfers);
      self.mover.copy(result, 0, inOrder, 0, model.length);
    });
  }

  scatter(positions: unknown, source: unknown, options?: { op?: unknown }): void {
    this.begin("scatter into");
    const { op } = checkOptions(options, ["op"]);
    const operator = op === undefined ? null : checkOp(op, this.model.code);
    const { model, sorted } = this.select(positions);
    const values = this.sourceOf(model, source);
    const { transfers, inOrder } = sorted();
    self.mover.copy(inOrder, 0, values, 0, model.length);
    putAll(transfers, operator);
  }

  describe(): string {
    return this.storage.block.name;
  }

  protected begin(verb: string, extra?: unknown): void {
    begin(verb, this, extra);
    this.storage.block.checkLive();
  }

  /** The image that has the element at these indices, which are checked. */
  protected ownerOf(index: readonly unknown[]): number {
    this.locate(this.positionOf(index));
    return located.owner;
  }

  private modelOf(extents: readonly number[]): Items {
    const { target, item } = this.storage;
    return new Items(target, item, 0, extents, rowMajorStrides(extents, item.extent));
  }

  private positionOf(index: readonly unknown[]): number {
    const { extents } = this.model;
    checkIndexCount(index.length, extents);
    let position = 0;
    for (let axis = 0; axis < extents.length; axis++) {
      position = position * extents[axis] + checkIndex(index[axis], axis, extents);
    }
    return position;
  }

  /** Gives the offset of an element in its owner's part, and leaves the owner in `located`. */
  private locate(position: number): number {
    const { selections } = this;
    const { axes, type } = this.storage.decomposition;
    let [offset, stride, owner, images] = [0, SIZE[type], 0, 1];
    for (let k = axes.length - 1; k >= 0; k--) {
      const axis = axes[k];
      const { first, step, count } = selections[k];
      const above = k === 0 ? 0 : Math.floor(position / count);
      const index = first + (position - above * count) * step;
      const block = axis.blockOf(index);
      offset += (index - axis.start(block) + axis.halo) * stride;
      stride *= axis.count(block) + 2 * axis.halo;
      owner += block * images;
      images *= axis.blocks;
      position = above;
    }
    located.owner = owner;
    return offset;
  }

  private select(given: unknown) {
    const positions = readPositions(given);
    const count = positions.length;
    const [owners, offsets] = [new Uint32Array(count), new Uint32Array(count)];
    for (let k = 0; k < count; k++) {
      offsets[k] = this.locate(checkPosition(positions[k], k, this.length));
      owners[k] = located.owner;
    }
    return { model: this.modelOf([count]), sorted: sortByOwner.bind(null, this.storage, owners, offsets) };
  }

  /** Has `fill` fill a buffer for `into`, and gives what the call returns. */
  private receive(model: Items, into: unknown, fill: (result: LocalBuffer) => void): unknown {
    if (!(into instanceof Section)) {
      const result = resultFor(model, into);
      fill(result);
      return into ?? result.array;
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
    source.storage.block.checkLive();
    const copy = newBuffer(source.model.code, source.length);
    getAll(source.split(copy)!);
    return copy;
  }

  private write(source: unknown, op: OpCode | null): void {
    const values = this.sourceOf(this.model, source);
    putAll(this.split(values) ?? this.split(copyOf(values))!, op);
  }

  /**
   * One transfer for each owner. Null if the buffer cannot be cut so, or may lie in the array itself, where one transfer
   * could change what another has yet to read.
   */
  private split(buffer: LocalBuffer): Transfer[] | null {
    if (this.length === 0) return [];
    const { memory, array, base, layout: whole } = buffer;
    const strides = stridesAs(whole, countsOf(this.selections));
    const shares = (this.knownShares ??= this.findShares());
    if (strides === null || (shares.length > 1 && this.mayHold(buffer))) return null;
    return shares.map(({ target, layout, box }) => {
      const own = inWhole(box, whole.type, whole.offset, strides);
      return {
        target,
        layout,
        buffer: memory ? LocalBuffer.inMemory(memory, base, own) : LocalBuffer.inArray(array!, own),
      };
    });
  }

  private mayHold({ memory, array, base, layout }: LocalBuffer): boolean {
    if (memory === null && array!.buffer !== self.memory.buffer) return false;
    const low = (memory === null ? array!.byteOffset : base) + layout.low;
    const high = low + layout.high - layout.low;
    return this.knownShares!.some(
      ({ target: { segment, bytes } }) => low < segment.address + bytes && segment.address < high,
    );
  }

  private findShares(): Share[] {
    const { block, decomposition } = this.storage;
    return combinations(decomposition.axes.map((axis, k) => axis.cut(this.selections[k]))).map((box) => {
      const owner = decomposition.imageOf(box);
      return { target: block.target(owner), layout: decomposition.inPart(owner, box), box };
    });
  }
}

const located = { owner: 0 };

/** Changes nothing if an owner is known to have failed. */
function putAll(transfers: readonly Transfer[], op: OpCode | null): void {
  for (const { target } of transfers) target.check();
  for (const { target, layout, buffer } of transfers) put(target, layout, buffer, op, null);
}
