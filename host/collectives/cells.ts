// The cache lines on which an image announces the steps of one team. They lie in its system segment.

import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { Status } from "../../transport/shm/control.js";
import { CELL_BYTES, CELLS } from "../../transport/shm/process-memory.js";
import { self } from "../rma/image.js";

/** A cell starts with two records, which steps use in turn. */
export const RECORD_WORDS = 32;

export const enum Word {
  Step,
  SignatureLow,
  SignatureHigh,
  /** The payload's length, above eight bits of flags. */
  Info,
  Payload,
  /** The rest follow both records. This counts the teams that have had the cell. */
  Lease = 64,
  /** The latest step for which the image has finished with the others' memory. */
  Released,
  /** Of a domain's leader: the latest step whose summary is complete, and where that lies. */
  Published,
  Summary,
}

export class Cell {
  readonly memory: WasmMemory;
  readonly address: number;
  readonly words: Int32Array;
  private readonly lease: number;

  constructor(
    readonly image: number,
    readonly number: number,
  ) {
    const { process } = self;
    this.memory = process.memory(image);
    this.address =
      process.slot(image).base + process.processMemory.geometry.system + self.system.cells + number * CELL_BYTES;
    this.words = new Int32Array(this.memory.buffer, this.address, CELL_BYTES / 4);
    this.lease = Atomics.load(this.words, Word.Lease);
  }

  /** Whether the cell's image will read no more cells of this team. */
  get left(): boolean {
    return Atomics.load(this.words, Word.Lease) !== this.lease || self.control.statusOf(this.image) !== Status.Running;
  }
}

/** Cell 0 is the world team's. */
let neverUsed = 1;
const spare: number[] = [];
/** Cells of freed teams, which slower members may still be reading. */
const retired: { own: Cell; team: readonly Cell[] }[] = [];

/** A cleared cell of this image, or -1 if all are in use. */
export function takeCell(): number {
  for (let tries = Math.min(2, retired.length); tries > 0; tries--) {
    const entry = retired.shift()!;
    if (entry.team.every((cell) => cell.left)) recycle(entry.own);
    else retired.push(entry);
  }
  return spare.pop() ?? (neverUsed < CELLS ? neverUsed++ : -1);
}

/** For when no image is in any step. */
export function recycleCells(): void {
  for (const { own } of retired.splice(0)) recycle(own);
}

function recycle({ words, number }: Cell): void {
  words.fill(0, 0, Word.Lease).fill(0, Word.Lease + 1);
  spare.push(number);
}

/** For a cell that no team came to use. */
export function returnCell(number: number): void {
  if (number > 0) spare.push(number);
}

export function retireCell(own: Cell, team: readonly Cell[]): void {
  Atomics.add(own.words, Word.Lease, 1);
  retired.push({ own, team });
}
