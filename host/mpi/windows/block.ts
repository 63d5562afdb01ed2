// The symmetric block of a window. After the state of its epochs come a lock of the runtime's own, the place of a
// dynamic window's list of regions, and what assembly/mpi-windows.ts reads.

import { RankRow, WindowState } from "../../../assembly/mpi-window-table.js";
import { lockBytes, LockVerb } from "../../../transport/shm/lock-state.js";
import { GRANULE, roundUp } from "../../../transport/shm/process-memory.js";
import type { Signature } from "../../collectives/signature.js";
import { self } from "../../rma/image.js";
import type { Target } from "../../rma/target.js";
import { QueueLock } from "../../sync/queue-lock.js";
import type { Group } from "../../teams/group.js";
import { Symmetric } from "../../teams/symmetric.js";
import { Epochs } from "../../windows/epochs.js";

/** Memory that a rank exposes. Where that is part of a shared window, it lies in another image than the rank's. */
export interface ExposedPart {
  readonly image: number;
  readonly address: number;
  readonly size: number;
  readonly dispUnit: number;
  /** The displacement of its first byte: 0, or in a dynamic window its address as its rank knows it. */
  readonly start: number;
}

export class WindowBlock {
  readonly symmetric: Symmetric;
  readonly rank: number;
  readonly ranks: number;
  /** Of the block, in this rank's memory. */
  readonly address: number;
  /** These three are offsets. Other ranks write to the lines of the locks, so the state has lines of its own. */
  private readonly lock = roundUp(Epochs.bytes(), GRANULE);
  readonly regionList = this.lock + lockBytes(self.images);
  private readonly state = roundUp(this.regionList + 8, GRANULE);

  /** Collective. */
  constructor(group: Group, signature: Signature) {
    this.rank = group.index;
    this.ranks = group.size;
    const bytes = this.offsetOf(group.size, RankRow.Open);
    this.symmetric = Symmetric.allocate(group, signature, bytes, "window", "the window");
    this.address = this.symmetric.segment.address;
    this.setState(WindowState.Ranks, group.size);
    this.setState(WindowState.Idle, 1);
    this.setState(WindowState.Lock, this.address);
    group.images.forEach((image, rank) => this.write(rank, RankRow.Member, image));
    this.setState(WindowState.Far, Number(!group.images.every((image) => self.process.has(image))));
  }

  get stateAddress(): number {
    return this.address + this.state;
  }

  target(rank: number): Target {
    return this.symmetric.target(rank);
  }

  stateOf(field: WindowState): number {
    return self.memory.words[(this.stateAddress + field) / 4];
  }

  setState(field: WindowState, value: number): void {
    self.memory.words[(this.stateAddress + field) / 4] = value;
  }

  /** Of a field in the row for `rank`, in any rank's block. */
  offsetOf(rank: number, field: RankRow): number {
    return this.state + WindowState.Rows + rank * RankRow.Bytes + field;
  }

  /** A view of one field of this rank's row for `rank`. */
  word(rank: number, field: RankRow): Int32Array {
    return new Int32Array(self.memory.buffer, this.address + this.offsetOf(rank, field), 1);
  }

  read(rank: number, field: RankRow): number {
    return self.memory.words[(this.address + this.offsetOf(rank, field)) / 4];
  }

  write(rank: number, field: RankRow, value: number): void {
    self.memory.words[(this.address + this.offsetOf(rank, field)) / 4] = value;
  }

  writePart(rank: number, { image, address, size, dispUnit, start }: ExposedPart): void {
    this.write(rank, RankRow.Image, image);
    this.write(rank, RankRow.Address, address);
    this.write(rank, RankRow.Size, size);
    this.write(rank, RankRow.DispUnit, dispUnit);
    this.write(rank, RankRow.Start, start);
  }

  /** Runs `action` under the runtime's lock on `rank`, which has nothing to do with that of MPI_Win_lock. */
  exclusively<V>(rank: number, action: () => V): V {
    const lock = new QueueLock(this.target(rank), this.lock, this.symmetric.group);
    lock.take(LockVerb.Exclusive);
    try {
      lock.reportOrphan();
      return action();
    } finally {
      lock.release();
    }
  }
}
