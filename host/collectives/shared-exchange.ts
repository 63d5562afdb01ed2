import { moveBlock } from "../../transport/copy/across.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { OpCode, SIZE, type TypeCode } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { roundUp, STAGING_BYTES } from "../../transport/shm/process-memory.js";
import { leave } from "../base/call.js";
import type { Packed } from "../base/packed.js";
import { self } from "../rma/image.js";
import type { Domain } from "./domain.js";
import { Exchange, foldTree, NUMBERS, type Members } from "./exchange.js";
import { Flag } from "./flags.js";
import type { Operand } from "./operand.js";
import { DATA, DONE, type Signature } from "./signature.js";
import { SNAPSHOTS_END } from "./speculation.js";
import { workspace } from "./staging.js";
import { transposePacked } from "./values.js";

/** Reductions work through this much at a time, so that partial results stay in the cache. */
const TILE_BYTES = 2 ** 15;
/** Each image reduces all the payloads for itself, if together they are no more than this. */
const FOLD_BYTES = 2 ** 10;
/** Less than this is not worth sharing out. */
const LEAST_SHARE_BYTES = 2 ** 12;

/** For a team inside one domain. Every image reads the records of all, and large arrays are used where they lie. */
export class SharedExchange extends Exchange {
  readonly eagerBytes = STAGING_BYTES;
  readonly smallBytes: number;
  readonly shared = true;
  private flags = 0;

  constructor(
    members: Members,
    private readonly domain: Domain,
  ) {
    super(members);
    this.smallBytes = Math.max(128, Math.floor(FOLD_BYTES / members.images.length));
  }

  begin(bytes: number): number {
    this.startStep();
    return this.domain.reserve(bytes);
  }

  exchange(signature: Signature, flags: number): number {
    const { domain } = this;
    domain.announce(signature, flags);
    // The last to arrive is sure to see all the others, and wakes them.
    if (domain.allArrived()) domain.wakeOthers();
    else this.wait();
    return this.finishStep(signature, (this.flags = domain.flags(signature)));
  }

  memoryOf(index: number): WasmMemory {
    return this.domain.cells[index].memory;
  }

  addressOf(index: number): number {
    return this.domain.addressOf(index);
  }

  lengthOf(index: number): number {
    return this.domain.lengthOf(index);
  }

  reduced(op: OpCode, type: TypeCode, bytes: number): number {
    const { memory } = self;
    const { length } = this.images;
    const size = SIZE[type];
    const start = workspace() + SNAPSHOTS_END;
    const pitch = roundUp(bytes, 16);
    for (let k = 0; k < length; k++) moveBlock(memory, start + k * pitch, this.memoryOf(k), this.addressOf(k), bytes);
    for (let width = 1; width < length; width *= 2) {
      for (let k = 0; k + width < length; k += 2 * width) {
        const left = start + k * pitch;
        memory.kernels.combine(op, type, left, size, 0, left + width * pitch, size, 0, bytes / size);
      }
    }
    return start;
  }

  end(): void {
    if ((this.flags & Flag.Lent) !== 0) this.domain.release();
    leave();
  }

  reduceNumber(signature: Signature, op: OpCode, value: number): number {
    self.memory.data.setFloat64(this.begin(8), value, true);
    this.exchange(signature, 0);
    const { length } = this.images;
    const combine = NUMBERS[op - OpCode.Sum];
    const result =
      length === 2 ? combine(this.numberOf(0), this.numberOf(1)) : foldTree(0, length, this.numberOf, combine);
    this.end();
    return result;
  }

  /**
   * Each image reduces its slice of all the arrays, between two steps. If any array is not one block of its image's
   * memory, that goes piece by piece, and such an array passes through a staging buffer.
   */
  reduceLarge(signature: Signature, op: OpCode, data: Operand, root: number): void {
    const staged = data.address < 0;
    // Exposed data may not be staged yet: puts to it can be on their way until all have entered.
    let early = staged && data.exposed;
    let closing = false;
    for (let done = 0; done < data.bytes; signature = DATA, early = false) {
      const piece = Math.min(data.bytes - done, STAGING_BYTES);
      const at = this.begin(staged && !early ? piece : 0);
      if (!staged) this.domain.lend(data.address + done);
      else if (!early) data.read(at, done, piece);
      const flags = this.exchange(signature, Flag.Lent | (staged ? Flag.Copied : 0) | (early ? Flag.Again : 0));
      const bytes = (flags & Flag.Again) !== 0 ? 0 : (flags & Flag.Copied) !== 0 ? piece : data.bytes;
      if (bytes > 0) this.reduceSlice(op, data.type, bytes, root);
      this.end();
      closing ||= bytes === 0;
      if (bytes === 0) continue;
      this.barrier(DATA);
      if (staged && (root < 0 || root === this.index)) data.write(self.memory, at, done, bytes);
      done += bytes;
    }
    if (closing) this.barrier(DONE);
  }

  /** The root stages one piece while the others copy the piece before. */
  broadcastLarge(data: Operand, root: number): void {
    const isRoot = root === this.index;
    for (let done = 0; done < data.bytes; done += STAGING_BYTES / 2) {
      const bytes = Math.min(data.bytes - done, STAGING_BYTES / 2);
      const at = this.begin(isRoot ? bytes : 0);
      if (isRoot) data.read(at, done, bytes);
      this.exchange(DATA, 0);
      if (!isRoot) data.write(this.memoryOf(root), this.addressOf(root), done, bytes);
      this.end();
    }
  }

  allToAll(signature: Signature, parts: readonly Packed[]): unknown[] {
    return transposePacked(this, signature, parts)!;
  }

  override resume(step: number): void {
    super.resume(step);
    this.domain.resume(step);
  }

  override close(): void {
    super.close();
    this.domain.close();
  }

  protected isReady(): boolean {
    return this.domain.allArrived();
  }

  protected awaited(): number[] {
    return [...this.images.keys()].filter((index) => !this.domain.hasArrived(index));
  }

  protected withdraw(): void {
    this.domain.withdraw();
  }

  private readonly numberOf = (index: number): number =>
    this.memoryOf(index).data.getFloat64(this.addressOf(index), true);

  private reduceSlice(op: OpCode, type: TypeCode, bytes: number, root: number): void {
    const { mover } = self;
    const { length } = this.images;
    const size = SIZE[type];
    const share = Math.max(LEAST_SHARE_BYTES, roundUp(bytes / length, 64)) / size;
    const stop = Math.min(bytes / size, (this.index + 1) * share);
    if (this.index * share >= stop) return;
    const layout = Layout.contiguous(type, 0, bytes / size);
    const arrays = this.images.map((_, k) => LocalBuffer.inMemory(this.memoryOf(k), this.addressOf(k), layout));
    for (let first = this.index * share; first < stop; first += TILE_BYTES / size) {
      const count = Math.min(TILE_BYTES / size, stop - first);
      for (let width = 1; width < length; width *= 2) {
        for (let k = 0; k + width < length; k += 2 * width) {
          mover.combine(op, arrays[k], first, arrays[k + width], first, count);
        }
      }
      for (let k = 1; k < length; k++)
        if (root < 0 || root === k) mover.copy(arrays[k], first, arrays[0], first, count);
    }
  }
}
