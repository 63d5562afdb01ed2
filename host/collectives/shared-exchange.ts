import { Flag } from "../../assembly/port.js";
import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SIZE, type OpCode, type TypeCode } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { roundUp, STAGING_BYTES } from "../../transport/shm/process-memory.js";
import type { Spin } from "../../transport/shm/waiter.js";
import { staysInKernels } from "../rma/quick.js";
import { self } from "../rma/image.js";
import type { Domain } from "./domain.js";
import { Exchange, type Members } from "./exchange.js";
import type { CollectiveOperand } from "./operand.js";
import { QuickSteps } from "./quick-steps.js";
import { DATA, DONE, type Signature } from "./signature.js";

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
  readonly resultMemory = self.process.common;

  constructor(
    members: Members,
    private readonly domain: Domain,
  ) {
    super(members);
    this.smallBytes = Math.max(128, Math.floor(FOLD_BYTES / Math.max(2, members.images.length)));
    if (staysInKernels()) this.quick = new QuickSteps(domain, this.smallBytes);
  }

  begin(bytes: number): number {
    this.startStep();
    const at = this.domain.reserve(bytes);
    this.payloadMemory = this.domain.payloadMemory;
    return at;
  }

  exchange(signature: Signature, flags: number): number {
    if (!this.domain.step(signature, flags)) this.wait();
    return this.finishStep(signature, this.domain.flags);
  }

  memoryOf(index: number): WasmMemory {
    return this.domain.memoryOf(index);
  }

  addressOf(index: number): number {
    return this.domain.addressOf(index);
  }

  lengthOf(index: number): number {
    return this.domain.lengthOf(index);
  }

  reduced(op: OpCode, type: TypeCode, bytes: number): number {
    return this.domain.reduce(op, type, bytes);
  }

  end(): void {
    if ((this.domain.flags & Flag.Lent) !== 0) this.domain.release();
  }

  /**
   * Each image reduces its slice of all the arrays, between two steps. If any array is not one block of its image's
   * memory, that goes piece by piece, and such an array passes through a staging buffer.
   */
  reduceLarge(signature: Signature, op: OpCode, data: CollectiveOperand, root: number): void {
    const receives = root < 0 || root === this.index;
    // The left one of two arrays takes their partial result, and an image that is not the root must keep its own.
    const isLeft = this.index % 2 === 0 && this.index + 1 < this.images.length;
    const staged = data.address < 0 || (isLeft && !receives);
    // Exposed data may not be staged yet: puts to it can be on their way until all have entered.
    let early = staged && data.exposed;
    let closing = false;
    for (let done = 0; done < data.bytes; signature = DATA, early = false) {
      const piece = Math.min(data.bytes - done, STAGING_BYTES);
      const at = this.begin(staged && !early ? piece : 0);
      const memory = this.payloadMemory;
      if (!staged) this.domain.lend(data.address + done);
      else if (!early) data.read(memory, at, done, piece);
      const flags = this.exchange(signature, Flag.Lent | (staged ? Flag.Copied : 0) | (early ? Flag.Again : 0));
      const bytes = (flags & Flag.Again) !== 0 ? 0 : (flags & Flag.Copied) !== 0 ? piece : data.bytes;
      if (bytes > 0) this.reduceSlice(op, data.type, bytes, root);
      this.end();
      closing ||= bytes === 0;
      if (bytes === 0) continue;
      this.barrier(DATA);
      if (staged && receives) data.write(memory, at, done, bytes);
      done += bytes;
    }
    if (closing) this.barrier(DONE);
  }

  /** The root stages one piece while the others copy the piece before. */
  broadcastLarge(data: CollectiveOperand, root: number): void {
    const isRoot = root === this.index;
    for (let done = 0; done < data.bytes; done += STAGING_BYTES / 2) {
      const bytes = Math.min(data.bytes - done, STAGING_BYTES / 2);
      const at = this.begin(isRoot ? bytes : 0);
      if (isRoot) data.read(this.payloadMemory, at, done, bytes);
      this.exchange(DATA, 0);
      if (!isRoot) data.write(this.memoryOf(root), this.addressOf(root), done, bytes);
      this.end();
    }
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

  protected readonly spin: Spin = (turns) => void this.domain.allArrived(turns);

  protected awaited(): number[] {
    return [...this.images.keys()].filter((index) => !this.domain.hasArrived(index));
  }

  protected withdraw(): void {
    this.domain.withdraw();
  }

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
