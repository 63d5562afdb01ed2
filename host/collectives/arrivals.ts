// The cache lines on which the images of a team inside one process announce their steps.

import { LINE, Status } from "../../transport/shm/control.js";
import { ARRIVAL_CELL_BYTES, ARRIVAL_CELLS } from "../../transport/shm/process-memory.js";
import { self } from "../rma/image.js";

/** Words of a line. Steps use the two lines of a cell in turn; `Lease` is in the first alone. */
export const enum Word {
  Step,
  SignatureLow,
  SignatureHigh,
  Length,
  Payload,
  Lease = 15,
}

export const PAYLOAD_BYTES = 40;

/** One image's cell for one team. */
export class Cell {
  readonly words: Int32Array;
  readonly view: DataView;
  private readonly lease: number;

  constructor(
    readonly image: number,
    readonly number: number,
  ) {
    const { arrivals } = self.process.slot(image);
    const offset = arrivals.byteOffset + number * ARRIVAL_CELL_BYTES;
    this.words = new Int32Array(arrivals.buffer, offset, 2 * LINE);
    this.view = new DataView(arrivals.buffer, offset, ARRIVAL_CELL_BYTES);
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
    const entry = retired.shift() as (typeof retired)[number];
    if (entry.team.every((cell) => cell.left)) {
      entry.own.words[Word.Step] = entry.own.words[LINE + Word.Step] = 0;
      spare.push(entry.own.number);
    } else {
      retired.push(entry);
    }
  }
  return spare.pop() ?? (neverUsed < ARRIVAL_CELLS ? neverUsed++ : -1);
}

/** For a cell that no team came to use. */
export function returnCell(number: number): void {
  if (number > 0) spare.push(number);
}

export function retireCell(own: Cell, team: readonly Cell[]): void {
  Atomics.add(own.words, Word.Lease, 1);
  retired.push({ own, team });
}
