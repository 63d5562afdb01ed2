import { Status } from "../../transport/shm/control.js";
import { self } from "../rma/image.js";
import { waitUntil } from "../rma/wait.js";
import { RECORD_WORDS, retireCell, Word, type Cell } from "./cells.js";
import { Flag } from "./flags.js";
import type { Signature } from "./signature.js";
import { takeStaging } from "./staging.js";

const INLINE_BYTES = (RECORD_WORDS - Word.Payload) * 4;

/**
 * The members of a team that share memory, numbered from 0. Each puts a record in its own cell, and signals it with the
 * step's number. A payload that does not fit the record is lent: the others use it where it lies, and then release it.
 *
 * Only an image that has announced a step, and has then seen a record of it, touches what that record lends. So an
 * image that withdraws its record knows whom to wait for before the memory is its own again.
 */
export class Domain {
  private readonly own: Cell;
  private step = 0;
  /** Every member has announced this step, and so has finished with the earlier ones. */
  private completed = 0;
  /** The latest step in which this image lent memory. */
  private lent = 0;
  /** The first word of the current step's record. */
  private record = 0;
  private info = 0;
  /** Members below this one have announced the current step. */
  private arrived = 0;

  constructor(
    readonly cells: readonly Cell[],
    readonly index: number,
  ) {
    this.own = cells[index];
  }

  /** Starts a record, and gives the address for its payload. */
  reserve(bytes: number): number {
    this.record = (++this.step & 1) * RECORD_WORDS;
    this.info = bytes << 8;
    if (bytes <= INLINE_BYTES) return this.own.address + (this.record + Word.Payload) * 4;
    return this.lend(this.stage());
  }

  /** A staging buffer, which the others may use until they release the current step. */
  stage(): number {
    return takeStaging(this, this.step);
  }

  /** The payload lies at `address`, and not in the record. */
  lend(address: number): number {
    this.own.words[this.record + Word.Payload] = address;
    this.info |= Flag.Lent | Flag.Indirect;
    return address;
  }

  announce(signature: Signature, flags: number): void {
    const { words } = this.own;
    const { record } = this;
    words[record + Word.SignatureLow] = signature.low;
    words[record + Word.SignatureHigh] = signature.high;
    words[record + Word.Info] = this.info |= flags;
    if ((this.info & Flag.Lent) !== 0) this.lent = this.step;
    this.arrived = 0;
    Atomics.store(words, record + Word.Step, this.step);
  }

  hasArrived(member: number): boolean {
    return member === this.index || Atomics.load(this.cells[member].words, this.record + Word.Step) === (this.step | 0);
  }

  allArrived(): boolean {
    while (this.arrived < this.cells.length) {
      if (!this.hasArrived(this.arrived)) return false;
      this.arrived++;
    }
    this.completed = this.step;
    return true;
  }

  /** Once all have arrived: the flags of all records together, with `Mismatch` if any has another signature. */
  flags({ low, high }: Signature): number {
    const { cells, record } = this;
    let flags = this.info;
    for (let member = 0; member < cells.length; member++) {
      if (member === this.index) continue;
      const { words } = cells[member];
      flags |= words[record + Word.Info];
      if (words[record + Word.SignatureLow] !== low || words[record + Word.SignatureHigh] !== high) {
        flags |= Flag.Mismatch;
      }
    }
    return flags & 0xff;
  }

  addressOf(member: number): number {
    const { words, address } = this.cells[member];
    const payload = this.record + Word.Payload;
    return (words[this.record + Word.Info] & Flag.Indirect) !== 0 ? words[payload] >>> 0 : address + payload * 4;
  }

  lengthOf(member: number): number {
    return this.cells[member].words[this.record + Word.Info] >>> 8;
  }

  wakeOthers(): void {
    const { cells, index } = this;
    for (let member = 0; member < cells.length; member++) if (member !== index) self.control.wake(cells[member].image);
  }

  /** For member 0, the leader: hands the others the summary of the whole team, which lies in what `stage` gave. */
  publish(address: number, bytes: number): void {
    const { words } = this.own;
    words[Word.Summary] = address;
    words[Word.Summary + 1] = bytes;
    Atomics.store(words, Word.Published, this.step);
    this.wakeOthers();
  }

  isPublished(): boolean {
    if (Atomics.load(this.cells[0].words, Word.Published) !== (this.step | 0)) return false;
    this.completed = this.step;
    return true;
  }

  /** This image has finished with what the others lent in the current step. */
  release(): void {
    Atomics.store(this.own.words, Word.Released, this.step);
  }

  /** Waits until nobody uses what this image lent in `step`. Those who do run no code of the program meanwhile. */
  reclaim(step: number): void {
    if (this.completed <= step) this.awaitRelease(step);
  }

  /** Leaves a collective that has failed. Afterwards no image reads or writes this one's operand. */
  withdraw(): void {
    if (this.completed < this.step) Atomics.store(this.own.words, this.record + Word.Step, this.step - 1);
    if (this.lent > 0) this.reclaim(this.lent);
  }

  /** As in `Exchange`. Every record is then of an earlier step. */
  resume(step: number): void {
    this.step = this.completed = step;
    this.lent = 0;
  }

  close(): void {
    this.completed = Infinity;
    retireCell(this.own, this.cells);
  }

  private awaitRelease(step: number): void {
    const record = (step & 1) * RECORD_WORDS;
    const released = ({ image, words }: Cell): boolean =>
      image === self.image ||
      Atomics.load(words, record + Word.Step) !== (step | 0) ||
      Atomics.load(words, Word.Released) === (step | 0) ||
      Atomics.load(words, (record ^ RECORD_WORDS) + Word.Step) === ((step + 1) | 0) ||
      self.control.statusOf(image) !== Status.Running;
    const reason = (): string => "for the others to finish with this image's data";
    waitUntil(() => this.cells.every(released), reason, true);
  }
}
