// The cells of an image's port, on each of which it announces the steps of one team.

import { Cell, Port, Step } from "../../assembly/port.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { Status } from "../../transport/shm/control.js";
import { GRANULE, roundUp } from "../../transport/shm/process-memory.js";
import { self } from "../rma/image.js";

/** One member's cell. */
export class MemberCell {
  /** In the common memory. */
  readonly address: number;
  private readonly lease: number;

  constructor(
    readonly image: number,
    readonly number: number,
  ) {
    this.address = self.process.slot(image).port + Port.Cells + number * cellBytes();
    this.lease = this.load(Cell.Lease);
  }

  /** Where the member's own data lies, and what it lends. */
  get memory(): WasmMemory {
    return self.process.memory(this.image);
  }

  /** Whether the cell's image will read no more cells of this team. */
  get left(): boolean {
    return this.load(Cell.Lease) !== this.lease || self.control.statusOf(this.image) !== Status.Running;
  }

  load(offset: number): number {
    return Atomics.load(self.process.common.words, (this.address + offset) >>> 2);
  }

  store(offset: number, value: number): void {
    Atomics.store(self.process.common.words, (this.address + offset) >>> 2, value);
  }
}

let knownBytes = 0;

/** A cell lists the members of its team, which may be all the images of the domain. */
function cellBytes(): number {
  return (knownBytes ||= roundUp(Cell.Members + 4 * self.process.processMemory.slots.filter(Boolean).length, GRANULE));
}

/** Cell 0 is the world team's. */
let neverUsed = 1;
const spare: number[] = [];
/** Cells of freed teams, which slower members may still be reading. */
const retired: { own: MemberCell; team: readonly MemberCell[] }[] = [];

/** A cleared cell of this image, or -1 if all are in use. */
export function takeCell(): number {
  for (let tries = Math.min(2, retired.length); tries > 0; tries--) {
    const entry = retired.shift()!;
    if (entry.team.every((cell) => cell.left)) recycle(entry.own);
    else retired.push(entry);
  }
  return spare.pop() ?? (Port.Cells + (neverUsed + 1) * cellBytes() <= Port.Bytes ? neverUsed++ : -1);
}

/** For when no image is in any step. */
export function recycleCells(): void {
  for (const { own } of retired.splice(0)) recycle(own);
}

function recycle(cell: MemberCell): void {
  for (const counter of [Step.Number, Step.Bytes + Step.Number, Cell.Released, Cell.Published]) cell.store(counter, 0);
  spare.push(cell.number);
}

/** For a cell that no team came to use. */
export function returnCell(number: number): void {
  if (number > 0) spare.push(number);
}

export function retireCell(own: MemberCell, team: readonly MemberCell[]): void {
  own.store(Cell.Lease, own.load(Cell.Lease) + 1);
  retired.push({ own, team });
}
