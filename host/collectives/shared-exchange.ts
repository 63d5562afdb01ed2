import { copyBytes } from "../../transport/copy/bytes.js";
import { LINE } from "../../transport/shm/control.js";
import { Layout } from "../../transport/copy/layout.js";
import { STAGING_BYTES } from "../../transport/shm/process-memory.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SIZE, type OpCode } from "../../transport/memory/types.js";
import { self, TagKind, tagOf } from "../rma/image.js";
import { Cell, PAYLOAD_BYTES, retireCell, Word } from "./arrivals.js";
import { Exchange, foldTree, isExposed, type Folding, type Members } from "./exchange.js";
import { receive } from "../rma/wait.js";
import { Signature } from "./signature.js";

const DATA = new Signature("the transfer of a collective's data");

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

  step(signature: Signature): void {
    this.enter();
    this.arrive(signature);
  }

  fold<V>(signature: Signature, value: V, folding: Folding<V>): V {
    this.enter();
    const { cells, payload } = this;
    folding.write(this.own.view, payload, value);
    this.arrive(signature);
    if (cells.length === 2)
      return folding.combine(folding.read(cells[0].view, payload), folding.read(cells[1].view, payload));
    return foldTree(0, cells.length, (index) => folding.read(cells[index].view, payload), folding.combine);
  }

  gather(signature: Signature, bytes: Uint8Array): Uint8Array[] {
    this.enter();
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
        this.step(DATA);
      }
      parts.forEach((part, index) => {
        if (part.length <= Math.max(done, PAYLOAD_BYTES)) return;
        const { memory, address } = staging(this.images[index]);
        copyBytes(part, done, memory.bytes, address, Math.min(STAGING_BYTES, part.length - done));
      });
      this.step(DATA);
    }
    return parts;
  }

  allToAll(signature: Signature, parts: readonly Uint8Array[]): Uint8Array[] {
    this.step(signature);
    // In one process nobody can end between that step and its sends.
    const tag = tagOf(TagKind.Team, this.id);
    this.images.forEach((image, index) => self.endpoint.send(image, tag, parts[index]));
    return this.images.map((image, index) => receive(tag, () => this.waitingFor([index]), image).bytes);
  }

  reduce(signature: Signature, op: OpCode, data: LocalBuffer, root: number): void {
    const size = SIZE[data.layout.type];
    const wanted = root < 0 || root === this.index;
    this.inPieces(signature, data, true, wanted, (pieces, count) => {
      const share = Math.max(LEAST_SHARE_BYTES, Math.ceil((count * size) / pieces.length / 64) * 64) / size;
      const stop = Math.min(count, (this.index + 1) * share);
      for (let first = this.index * share; first < stop; first += TILE_BYTES / size) {
        reduceTile(op, pieces, first, Math.min(TILE_BYTES / size, stop - first), root);
      }
    });
  }

  broadcast(data: LocalBuffer, root: number): void {
    const isRoot = root === this.index;
    this.inPieces(DATA, data, isRoot, false, (pieces, count, first) => {
      if (!isRoot) self.mover.copy(data, first, pieces[root], 0, count);
    });
  }

  override close(): void {
    super.close();
    retireCell(this.own, this.cells);
    self.endpoint.mailbox.drop(tagOf(TagKind.Team, this.id));
  }

  protected override enter(): void {
    super.enter();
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
        this.review();
      }
    }
    this.finish();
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

  private readonly mayGoOn = (): boolean => this.allArrived() || this.disturbed;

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
    data: LocalBuffer,
    give: boolean,
    take: boolean,
    work: (pieces: readonly LocalBuffer[], count: number, first: number) => void,
  ): void {
    const { type, length, offset, contiguous } = data.layout;
    const { process } = self.endpoint;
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
      const early = first === 0 && isExposed(data) && !direct;
      if (give && !direct && !early) self.mover.copy(own, 0, data, first, count);
      this.enter();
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
        this.step(DATA);
      }
      work(pieces, count, first);
      this.step(DATA);
      if (take && !direct) self.mover.copy(data, first, own, 0, count);
      first += count;
    } while (first < length);
    if (fenced) this.step(DATA);
  }
}

function staging(image: number): { memory: WasmMemory; address: number } {
  const { memory, address } = self.systemSegment(image);
  return { memory: memory as WasmMemory, address: address + self.system.staging };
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
