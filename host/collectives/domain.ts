import { Cell, Flag, Port, Step } from "../../assembly/port.js";
import type { OpCode, TypeCode } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { Status } from "../../transport/shm/control.js";
import { self } from "../rma/image.js";
import { waitUntil } from "../rma/wait.js";
import { retireCell, type MemberCell } from "./cells.js";
import type { Signature } from "./signature.js";
import { takeStaging } from "./staging.js";

const INLINE_BYTES = Step.Bytes - Step.Payload;

/**
 * The members of a team that share memory, numbered from 0. They take steps as assembly/steps.ts does. A payload that does
 * not fit its record is lent: the others use it where it lies, and then release it.
 *
 * Only an image that has announced a step, and has then seen a record of it, touches what that record lends. So an
 * image that withdraws its record knows whom to wait for before the memory is its own again.
 */
export class Domain {
  /** Once all have arrived: the flags of all records together, with `Mismatch` if their signatures differ. */
  flags = 0;
  /** The memory in which the address from `reserve` lies. */
  payloadMemory: WasmMemory;
  private readonly common = self.process.common;
  private readonly kernels = this.common.kernels;
  private readonly turns = self.endpoint.waiter.firstTurns;
  private readonly port = self.endpoint.inbox.port;
  readonly own: MemberCell;
  private current = 0;
  /** Every member has announced this step, and so has finished with the earlier ones. */
  private completed = 0;
  /** The latest step in which this image lent memory. */
  private lent = 0;
  /** Where the current step's record lies in a cell. */
  private record = 0;
  private info = 0;

  constructor(
    readonly cells: readonly MemberCell[],
    readonly index: number,
  ) {
    this.payloadMemory = this.common;
    this.own = cells[index];
    this.own.store(Cell.Step, 0);
    this.own.store(Cell.Size, cells.length);
    cells.forEach(({ address }, member) => this.own.store(Cell.Members + 4 * member, address - this.port));
  }

  /** Gives how many steps assembly/quick-steps.ts has taken since the last call, and counts them. */
  catchUp(): number {
    const steps = (this.common.words[(this.own.address + Cell.Step) >>> 2] - this.current) >>> 0;
    if (steps > 0) this.completed = this.current += steps;
    return steps;
  }

  /** Starts a record, and gives the address for its payload. */
  reserve(bytes: number): number {
    this.record = recordOf(++this.current);
    this.common.words[(this.own.address + Cell.Step) >>> 2] = this.current;
    this.info = bytes << 8;
    if (bytes > INLINE_BYTES) return this.lend(this.stage());
    this.payloadMemory = this.common;
    return this.own.address + this.record + Step.Payload;
  }

  /** A staging buffer, which the others may use until they release the current step. */
  stage(): number {
    return takeStaging(this, this.current);
  }

  /** The payload lies at `address` in this image's memory, and not in the record. */
  lend(address: number): number {
    this.common.words[(this.own.address + this.record + Step.Payload) >>> 2] = address;
    this.info |= Flag.Lent | Flag.Indirect;
    this.payloadMemory = self.memory;
    return address;
  }

  /** For a step that only the leader awaits. */
  announce({ low, high }: Signature, flags: number): void {
    this.kernels.announceStep(this.own.address, this.current, low, high, this.infoWith(flags));
  }

  /** For a step that all await. It spins for a moment, and returns whether all have arrived. */
  step({ low, high }: Signature, flags: number): boolean {
    const { port, own, current } = this;
    const info = this.infoWith(flags);
    return this.complete(this.kernels.takeStep(port, own.address, current, low, high, info, this.turns));
  }

  /** The address of this image's record of the current step. */
  get ownRecord(): number {
    return this.own.address + this.record;
  }

  hasArrived(member: number): boolean {
    return member === this.index || this.cells[member].load(this.record + Step.Number) === (this.current | 0);
  }

  /** It spins for at most `turns`. */
  allArrived(turns = 0): boolean {
    const { port, own, current } = this;
    return this.completed === current || this.complete(this.kernels.awaitStep(port, own.address, current, turns));
  }

  memoryOf(member: number): WasmMemory {
    return this.isIndirect(member) ? this.cells[member].memory : this.common;
  }

  addressOf(member: number): number {
    const payload = this.cells[member].address + this.record + Step.Payload;
    return this.isIndirect(member) ? this.common.words[payload >>> 2] >>> 0 : payload;
  }

  lengthOf(member: number): number {
    return this.infoOf(member) >>> 8;
  }

  /** The address, in the common memory, of the reduction of payloads that lie in their records. */
  reduce(op: OpCode, type: TypeCode, bytes: number): number {
    this.kernels.reduceStep(this.port, this.own.address, this.current, op, type, bytes);
    return this.port + Port.Partials;
  }

  /** For member 0, the leader: hands the others the summary of the whole team, which lies in what `stage` gave. */
  publish(address: number, bytes: number): void {
    const { own } = this;
    this.common.words.set([address, bytes], (own.address + Cell.Summary) >>> 2);
    own.store(Cell.Published, this.current);
    this.kernels.wakeMembers(this.port, own.address);
  }

  /** It spins for at most `turns`. */
  isPublished(turns = 0): boolean {
    const word = this.cells[0].address + Cell.Published;
    const step = this.current | 0;
    const seen = this.kernels.watch(word, step, 0);
    if (seen !== step && this.kernels.watch(word, seen, turns) !== step) return false;
    this.completed = this.current;
    return true;
  }

  get published(): [address: number, bytes: number] {
    const word = (this.cells[0].address + Cell.Summary) >>> 2;
    return [this.common.words[word] >>> 0, this.common.words[word + 1]];
  }

  /** This image has finished with what the others lent in the current step. */
  release(): void {
    this.own.store(Cell.Released, this.current);
  }

  /** Waits until nobody uses what this image lent in `step`. Those who do run no code of the program meanwhile. */
  reclaim(step: number): void {
    if (this.completed <= step) this.awaitRelease(step);
  }

  /** Leaves a collective that has failed. Afterwards no image reads or writes this one's operand. */
  withdraw(): void {
    if (this.completed < this.current) this.own.store(this.record + Step.Number, this.current - 1);
    if (this.lent > 0) this.reclaim(this.lent);
  }

  /** After an abort. `step` is later than that of any member's record. */
  resume(step: number): void {
    this.current = this.completed = step;
    this.own.store(Cell.Step, step);
    this.lent = 0;
  }

  close(): void {
    this.completed = Infinity;
    retireCell(this.own, this.cells);
  }

  private infoWith(flags: number): number {
    if (((this.info |= flags) & Flag.Lent) !== 0) this.lent = this.current;
    return this.info;
  }

  /** `flags` are negative while a member is missing. */
  private complete(flags: number): boolean {
    if (flags < 0) return false;
    this.flags = flags;
    this.completed = this.current;
    return true;
  }

  private infoOf(member: number): number {
    return this.common.words[(this.cells[member].address + this.record + Step.Info) >>> 2];
  }

  private isIndirect(member: number): boolean {
    return (this.infoOf(member) & Flag.Indirect) !== 0;
  }

  private awaitRelease(step: number): void {
    const released = (cell: MemberCell): boolean =>
      cell === this.own ||
      cell.load(recordOf(step) + Step.Number) !== (step | 0) ||
      cell.load(Cell.Released) === (step | 0) ||
      cell.load(recordOf(step + 1) + Step.Number) === ((step + 1) | 0) ||
      self.control.statusOf(cell.image) !== Status.Running;
    const reason = (): string => "for the others to finish with this image's data";
    if (!this.cells.every(released)) waitUntil(() => this.cells.every(released), reason, undefined, true);
  }
}

/** Steps use the two records of a cell in turn. */
function recordOf(step: number): number {
  return (step & 1) * Step.Bytes;
}
