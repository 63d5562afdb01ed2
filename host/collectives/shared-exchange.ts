import { copyBytes } from "../../transport/copy/bytes.js";
import { LINE } from "../../transport/shm/control.js";
import { Layout } from "../../transport/copy/layout.js";
import { STAGING_BYTES } from "../../transport/shm/process-memory.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SIZE, type OpCode } from "../../transport/memory/types.js";
import { self, SYSTEM } from "../rma/image.js";
import { receive, send } from "../rma/messages.js";
import { Cell, PAYLOAD_BYTES, retireCell, Word } from "./arrivals.js";
import { DATA, Exchange, foldTree, type Members, type Operand } from "./exchange.js";
import type { Signature } from "./signature.js";

/** Reductions work through this much at a time, so that partial results stay in the cache. */
const TILE_BYTES = 2 ** 15;
/** Less than this is not worth sharing out. */
const LEAST_SHARE_BYTES = 2 ** 12;

/**
 * For a team inside one process. An image announces a step on a cache line of its own, with its signature and a small
 * payload, and reads the lines of the others. Arrays are reduced and copied where they lie.
 */
export class SharedExchange extends Exchange {
  private readonly cells: Cell[];
  private readonly own: Cell;
  /** The first word of the line that the current step uses. */
  private line = 0;
  /** Images below this index have arrived. */
  private arrived = 0;

  constructor(members: Members, cells: readonly number[]) {
    super(members);
    this.cells = members.images.map((image, index) => new Cell(image, cells[index]));
    this.own = this.cells[members.index];
  }

  barrier(signature: Signature): void {
    this.startStep();
    this.arrive(signature);
  }

  allreduce(signature: Signature, value: number, combine: (a: number, b: number) => number): number {
    this.startStep();
    const { cells, payload } = this;
    this.own.view.setFloat64(payload, value, true);
    this.arrive(signature);
    if (cells.length === 2) return combine(this.numberOf(0), this.numberOf(1));
    return foldTree(0, cells.length, this.numberOf, combine);
  }

  allgather(signature: Signature, bytes: Uint8Array): Uint8Array[] {
    this.startStep();
    const { payload } = this;
    this.own.words[this.line + Word.Length] = bytes.length;
    if (bytes.length > PAYLOAD_BYTES) this.stage(bytes, 0);
    else for (let k = 0; k < bytes.length; k++) this.own.view.setUint8(payload + k, bytes[k]);
    this.arrive(signature);

    let longest = 0;
    const parts = this.cells.map(({ words, view }) => {
      const part = new Uint8Array(words[this.line + Word.Length] >>> 0);
      if (part.length <= PAYLOAD_BYTES) for (let k = 0; k < part.length; k++) part[k] = view.getUint8(payload + k);
      else longest = Math.max(longest, part.length);
      return part;
    });
    for (let done = 0; done < longest; done += STAGING_BYTES) {
      if (done > 0) {
        this.stage(bytes, done);
        this.barrier(DATA);
      }
      parts.forEach((part, index) => {
        if (part.length <= Math.max(done, PAYLOAD_BYTES)) return;
        const { memory, address } = staging(this.images[index]);
        copyBytes(part, done, memory.bytes, address, Math.min(STAGING_BYTES, part.length - done));
      });
      this.barrier(DATA);
    }
    return parts;
  }

  alltoall(signature: Signature, parts: readonly Uint8Array[]): Uint8Array[] {
    this.barrier(signature);
    // In one process nobody can end between that step and its sends.
    const { tag } = this;
    this.images.forEach((image, index) => send(image, tag, parts[index]));
    return this.images.map((image, index) => receive(tag, () => this.waitingFor([index]), image).bytes);
  }

  reduce(signature: Signature, op: OpCode, data: Operand, root: number): void {
    const size = SIZE[data.buffer.layout.type];
    const wanted = root < 0 || root === this.index;
    this.inPieces(signature, data, true, wanted, (pieces, count) => {
      const share = Math.max(LEAST_SHARE_BYTES, Math.ceil((count * size) / pieces.length / 64) * 64) / size;
      const stop = Math.min(count, (this.index + 1) * share);
      for (let first = this.index * share; first < stop; first += TILE_BYTES / size) {
        reduceTile(op, pieces, first, Math.min(TILE_BYTES / size, stop - first), root);
      }
    });
  }

  broadcast(data: Operand, root: number): void {
    const isRoot = root === this.index;
    this.inPieces(DATA, data, isRoot, false, (pieces, count, first) => {
      if (!isRoot) self.mover.copy(data.buffer, first, pieces[root], 0, count);
    });
  }

  override close(): void {
    super.close();
    retireCell(this.own, this.cells);
  }

  protected override startStep(): void {
    super.startStep();
    this.line = (this.entered & 1) * LINE;
  }

  /** The byte offset in a cell of the current step's payload. */
  private get payload(): number {
    return (this.line + Word.Payload) * 4;
  }

  private arrive(signature: Signature): void {
    const { cells, line, images } = this;
    const { words } = this.own;
    words[line + Word.SignatureLow] = signature.low;
    words[line + Word.SignatureHigh] = signature.high;
    Atomics.store(words, line + Word.Step, this.entered);
    this.arrived = 0;
    if (this.allArrived()) {
      // The last to arrive is sure to see all the others, and wakes them.
      for (let index = 0; index < images.length; index++) if (index !== this.index) self.control.wake(images[index]);
    } else {
      for (;;) {
        self.endpoint.waiter.until(this.mayGoOn, this.reason);
        if (this.allArrived()) break;
        this.consult();
      }
    }
    this.finishStep();
    for (let index = 0; index < cells.length; index++) {
      const other = cells[index].words;
      if (other[line + Word.SignatureLow] !== signature.low || other[line + Word.SignatureHigh] !== signature.high) {
        this.failMismatch(signature);
      }
    }
  }

  private allArrived(): boolean {
    while (this.arrived < this.cells.length && this.hasArrived(this.arrived)) this.arrived++;
    return this.arrived === this.cells.length;
  }

  private hasArrived(index: number): boolean {
    return index === this.index || Atomics.load(this.cells[index].words, this.line + Word.Step) === (this.entered | 0);
  }

  private readonly numberOf = (index: number): number => this.cells[index].view.getFloat64(this.payload, true);

  private readonly mayGoOn = (): boolean => this.allArrived() || this.newEndings;

  private readonly reason = (): string =>
    this.waitingFor([...this.images.keys()].filter((index) => !this.hasArrived(index)));

  private stage(bytes: Uint8Array, from: number): void {
    if (from >= bytes.length) return;
    const { memory, address } = staging(self.image);
    copyBytes(memory.bytes, address, bytes, from, Math.min(STAGING_BYTES, bytes.length - from));
  }

  /**
   * Shows `work` the same piece of every image's data, between two steps. Data that is not contiguous in this image's
   * memory passes through its staging buffer: on the way in if `give` is set, and on the way out if `take` is.
   */
  private inPieces(
    signature: Signature,
    { buffer: data, exposed }: Operand,
    give: boolean,
    take: boolean,
    work: (pieces: readonly LocalBuffer[], count: number, first: number) => void,
  ): void {
    const { type, length, offset, contiguous } = data.layout;
    const { process } = self;
    const home = staging(self.image);
    const direct = contiguous && data.memory === home.memory;
    let fenced = false;
    let first = 0;
    do {
      const count = Math.min(length - first, STAGING_BYTES / SIZE[type]);
      const layout = Layout.contiguous(type, 0, count);
      const address = direct ? data.base + offset + first * SIZE[type] : home.address;
      const own = LocalBuffer.inMemory(home.memory, address, layout);
      // Exposed data may not be staged yet: puts to it can be on their way until all have entered.
      const early = first === 0 && exposed && !direct;
      if (give && !direct && !early) self.mover.copy(own, 0, data, first, count);
      this.startStep();
      const { line } = this;
      this.own.words[line + Word.Payload] = address;
      this.own.words[line + Word.Length] = early ? 1 : 0;
      this.arrive(signature);
      const pieces = this.cells.map(({ image, words }) =>
        LocalBuffer.inMemory(process.memory(image), words[line + Word.Payload] >>> 0, layout),
      );
      if (this.cells.some(({ words }) => words[line + Word.Length] !== 0)) {
        fenced = true;
        if (give && early) self.mover.copy(own, 0, data, first, count);
        this.barrier(DATA);
      }
      work(pieces, count, first);
      this.barrier(DATA);
      if (take && !direct) self.mover.copy(data, first, own, 0, count);
      first += count;
    } while (first < length);
    if (fenced) this.barrier(DATA);
  }
}

function staging(image: number): { memory: WasmMemory; address: number } {
  const { process, system } = self;
  return { memory: process.memory(image), address: process.segments(image).address(SYSTEM.slot) + system.staging };
}

function reduceTile(op: OpCode, pieces: readonly LocalBuffer[], first: number, count: number, root: number): void {
  const { mover } = self;
  for (let width = 1; width < pieces.length; width *= 2) {
    for (let left = 0; left + width < pieces.length; left += 2 * width) {
      mover.combine(op, pieces[left], first, pieces[left + width], first, count);
    }
  }
  for (let index = 1; index < pieces.length; index++) {
    if (root < 0 || root === index) mover.copy(pieces[index], first, pieces[0], first, count);
  }
}
