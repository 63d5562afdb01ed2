import { RankRow, WindowState } from "../../../assembly/mpi-window-table.js";
import type { PendingGet as StartedGet } from "../../../transport/shm/remote-segment.js";
import { hex } from "../../abi/memory-map.js";
import { Signature } from "../../collectives/signature.js";
import { spread } from "../../datatypes/bounds.js";
import { self } from "../../rma/image.js";
import type { Target } from "../../rma/target.js";
import { awaitGet } from "../../rma/transfer.js";
import type { Group } from "../../teams/group.js";
import { Epochs, type EpochCalls } from "../../windows/epochs.js";
import { AttributeKey, Choice, ErrorClass, WinHandle } from "../base/constants.js";
import { checkCount, failWith } from "../base/error-classes.js";
import { guest } from "../base/memory.js";
import { HandleKind, Handles, MpiObject, offerErrorOwner } from "../base/objects.js";
import { committedType, type MpiDatatype } from "../datatypes/datatype.js";
import { TypedBuffer, runsAt } from "../datatypes/items.js";
import { WindowBlock, type ExposedPart } from "./block.js";
import { DeferredAccumulates } from "./deferred.js";
import { admitPart } from "./direct.js";
import { AttachedRegions } from "./regions.js";

const CALLS: EpochCalls = {
  fence: "MPI_Win_fence",
  post: "MPI_Win_post",
  wait: "MPI_Win_wait",
  start: "MPI_Win_start",
  complete: "MPI_Win_complete",
  lock: "MPI_Win_lock",
  unlock: "MPI_Win_unlock",
  lockAll: "MPI_Win_lock_all",
  unlockAll: "MPI_Win_unlock_all",
};

const ADDRESSES = 2 ** 32;

/** The call that makes each flavour of window. */
export const MAKERS: Readonly<Record<number, string>> = {
  [Choice.WIN_FLAVOR_CREATE]: "MPI_Win_create",
  [Choice.WIN_FLAVOR_ALLOCATE]: "MPI_Win_allocate",
  [Choice.WIN_FLAVOR_DYNAMIC]: "MPI_Win_create_dynamic",
  [Choice.WIN_FLAVOR_SHARED]: "MPI_Win_allocate_shared",
};

export const windows = new Handles<Window>(
  HandleKind.Window,
  "window",
  ErrorClass.ERR_WIN,
  WinHandle.WIN_NULL,
  "MPI_WIN_NULL",
);

/** The window that the call under way is about: its handler takes the call's errors. It adopts an epoch of Wasm's. */
export function windowOf(handle: number): Window {
  const window = offerErrorOwner(windows.get(handle));
  const { block } = window;
  const locked = block.stateOf(WindowState.Locked);
  if (locked !== 0) {
    block.setState(WindowState.Locked, 0);
    window.epochs.adoptLock(locked - 1, block.stateOf(WindowState.Unchecked) === 0);
  }
  return window;
}

export interface WindowMemory {
  /** By rank. */
  readonly parts: readonly ExposedPart[];
  /** Where this rank sees its own part, and in a shared window where it sees each. */
  readonly base: number;
  readonly bases?: readonly number[];
  /** Present if the window has allocated the memory. */
  release?(): void;
}

/** The target's side of a one-sided call. The addresses of `items` are those of the target's memory. */
export interface TargetItems {
  readonly rank: number;
  readonly target: Target;
  readonly items: TypedBuffer;
}

/** A window names ranges of its ranks' own memories, so it has the unified model whatever memory it lies over. */
export class Window extends MpiObject {
  readonly block: WindowBlock;
  readonly epochs: Epochs;
  readonly deferred: DeferredAccumulates;
  /** Null unless the window is dynamic. */
  readonly regions: AttachedRegions | null;
  /** Gets that may be on their way. */
  readonly gets = new Set<StartedGet>();
  /** Set once a call has reached memory that lies in another image than its target's. */
  borrows = false;
  /** How many fences it has had. Only the checker asks, and under it no call takes Wasm's quicker path. */
  fences = 0;

  /** Collective. `group` is the window's own. */
  constructor(
    readonly group: Group,
    readonly flavor: Choice,
    readonly memory: WindowMemory,
    public hints: ReadonlyMap<string, string>,
  ) {
    super();
    const block = (this.block = new WindowBlock(group, new Signature(MAKERS[flavor])));
    this.epochs = new Epochs(block.symmetric, CALLS, false);
    this.deferred = new DeferredAccumulates(block);
    this.regions = flavor === Choice.WIN_FLAVOR_DYNAMIC ? new AttachedRegions(block) : null;
    memory.parts.forEach((part, rank) => {
      this.epochs.access.guard(rank, block.word(rank, RankRow.Open));
      this.use(rank, part);
    });
  }

  /** Gives the rank's world image. */
  checkRank(rank: number): number {
    const { images } = this.group;
    return (
      images[rank] ??
      failWith(ErrorClass.ERR_RANK, `the window has no rank ${rank}: they go from 0 to ${images.length - 1}`)
    );
  }

  checkFlavor(flavor: Choice): this {
    if (this.flavor === flavor) return this;
    return failWith(ErrorClass.ERR_RMA_FLAVOR, `the window must be from ${MAKERS[flavor]}, not ${MAKERS[this.flavor]}`);
  }

  /** Checks the target's arguments of a one-sided call, and that an epoch gives access to it. */
  reach(rank: number, displacement: number, count: number, typeHandle: number): TargetItems {
    const type = committedType(typeHandle);
    const image = this.checkRank(rank);
    checkCount(count, "the target's count");
    this.epochs.access.check(rank);
    if (count * type.size === 0) return { rank, target: guest.target(image), items: new TypedBuffer(0, count, type) };
    if (count * type.size >= ADDRESSES) failWith(ErrorClass.ERR_COUNT, "the target's items hold 4 GiB or more");
    return this.regions
      ? this.findAttached(rank, displacement >>> 0, count, type)
      : this.place(rank, displacement, count, type);
  }

  /** Tells the checker of a lock, or of a one-sided call in the epoch of a fence. `image` may be -1, for all. */
  showUse(image: number, locks: boolean): void {
    if (this.fences > 0) self.observer?.sinceFence?.({ window: this.group.id, fences: this.fences }, image, locks);
  }

  /** Reports the first error that a get has met. */
  finishGets(): void {
    if (this.gets.size > 0) for (const request of this.gets) this.finishGet(request);
  }

  finishGet(request: StartedGet): void {
    if (this.gets.delete(request)) awaitGet(request);
  }

  override predefinedAttribute(key: number): { value: number; direct?: boolean } | undefined {
    if (key === AttributeKey.WIN_BASE) return { value: this.memory.base, direct: true };
    const { size, dispUnit } = this.memory.parts[this.group.index];
    const value = {
      [AttributeKey.WIN_SIZE]: size,
      [AttributeKey.WIN_DISP_UNIT]: dispUnit,
      [AttributeKey.WIN_CREATE_FLAVOR]: this.flavor,
      [AttributeKey.WIN_MODEL]: Choice.WIN_UNIFIED,
    }[key];
    return value === undefined ? undefined : { value };
  }

  protected describeUnnamed(): string {
    return `the window from ${MAKERS[this.flavor]}`;
  }

  private place(rank: number, displacement: number, count: number, type: MpiDatatype): TargetItems {
    if (displacement < 0) failWith(ErrorClass.ERR_DISP, `the displacement is ${displacement}, and cannot be negative`);
    const part = this.memory.parts[rank];
    const at = displacement * part.dispUnit;
    const [low, high] = spread(type.definition.trueBounds, [count], [type.extent]);
    if (at + low >= 0 && at + high <= part.size) {
      return { rank, target: guest.target(part.image), items: new TypedBuffer(part.address + at, count, type) };
    }
    const unit = part.dispUnit === 1 ? "" : `, in units of ${part.dispUnit} bytes,`;
    const items = `${count} ${type.describe()} at displacement ${displacement}${unit}`;
    const window = `rank ${rank} has ${part.size} bytes in ${this.describe()}`;
    return failWith(ErrorClass.ERR_RMA_RANGE, `${items} take bytes ${at + low}..${at + high}, and ${window}`);
  }

  /** The items may lie in several regions. */
  private findAttached(rank: number, at: number, count: number, type: MpiDatatype): TargetItems {
    const regionAt = (address: number): ExposedPart => {
      const region = this.regions!.holding(rank, address);
      if (region !== undefined) return region;
      const cause = `${count} ${type.describe()} at ${hex(at)} reach ${hex(address)}`;
      return failWith(ErrorClass.ERR_RMA_RANGE, `${cause}, where rank ${rank} has attached no memory`);
    };
    const items = new TypedBuffer(at, count, type);
    const { low, high } = items.elements.layout;
    const first = regionAt(low);
    const shift = first.address - first.start;
    if (high > first.start + first.size) {
      const { starts, lengths } = runsAt(at, count, type);
      starts.forEach((start, k) => {
        for (let address = start; address < start + lengths[k];) {
          const region = regionAt(address);
          if (region.image !== first.image || region.address - region.start !== shift) {
            failWith(ErrorClass.ERR_RMA_RANGE, "one call cannot reach both a shared window's memory and other memory");
          }
          address = region.start + region.size;
        }
      });
    }
    this.use(rank, first);
    return {
      rank,
      target: guest.target(first.image),
      items: shift === 0 ? items : new TypedBuffer(at + shift, count, type),
    };
  }

  private use(rank: number, part: ExposedPart): void {
    this.block.writePart(rank, part);
    this.borrows ||= part.image !== this.group.images[rank];
    if (part.size > 0 && self.process.has(part.image)) admitPart(part);
  }
}
