// What an instrumented Wasm module calls.

import { self } from "../../rma/image.js";
import { Access, type InstrumentedModule, type TouchHook } from "../../rma/observer.js";
import { RunCell, Touch, TOUCHES } from "../../wasm/module/touches.js";
import { AccessRun } from "./access-run.js";
import type { AccessLog } from "./log.js";
import type { Recorder } from "./recorder.js";

/** No access has this address. */
const NOWHERE = -1;
const LONGEST_STRIDE = 2 ** 24;

/** A run that the module follows by itself, in the words of `RunCell` from `at` on. */
class FollowedRun extends AccessRun {
  private followsPlanes = false;

  constructor(
    log: AccessLog,
    access: Access,
    siteOf: (place: number) => number,
    private readonly cells: Int32Array,
    private readonly at: number,
  ) {
    super(log, access, siteOf);
  }

  override add(address: number, bytes: number, place: number): void {
    this.catchUp();
    super.add(address, bytes, place);
    const { cells, at, start, next, stride, plane, stacked, planes, planeStride } = this;
    // The run may have been closed, or its stride may lead out of the memory, where the module would wrap around.
    if (next < 0 || next >= 2 ** 32 || Math.abs(stride) > LONGEST_STRIDE) return;
    cells[at + RunCell.Next] = next;
    cells[at + RunCell.Stride] = stride;

    const { offset, rows, rowStride } = plane;
    const beginsRow = next === start + stride && stride === plane.stride && bytes === plane.bytes;
    if (!beginsRow || rows < 2 || start !== offset + rows * rowStride || Math.abs(rowStride) > LONGEST_STRIDE) return;
    cells[at + RunCell.RowEnd] = start + plane.count * stride;
    cells[at + RunCell.NextRow] = start + rowStride;
    cells[at + RunCell.RowStride] = rowStride;

    if (planes < 2 || rowStride === 0 || !this.continuesStack || Math.abs(planeStride) > LONGEST_STRIDE) return;
    if (offset !== stacked.offset + planes * planeStride) return;
    this.followsPlanes = true;
    cells[at + RunCell.PlaneEnd] = offset + stacked.rows * rowStride;
    cells[at + RunCell.NextPlane] = offset + planeStride;
    cells[at + RunCell.PlaneStride] = planeStride;
  }

  override close(): void {
    this.catchUp();
    super.close();
  }

  /** Takes in what the module has done by itself, and makes its next access call the hook. */
  private catchUp(): void {
    const { cells, at, stride, plane, planeStride } = this;
    if (this.followsPlanes) {
      const planes = stepsBetween(plane.offset + planeStride, cells[at + RunCell.NextPlane], planeStride);
      this.planes += planes;
      this.start = plane.offset += planes * planeStride;
      this.next = this.start + stride;
      plane.rows = 0;
    }
    const rowStride = cells[at + RunCell.RowStride];
    if (rowStride !== 0) {
      const rows = stepsBetween(this.start + rowStride, cells[at + RunCell.NextRow], rowStride);
      plane.rows += rows;
      this.start += rows * rowStride;
      this.next += rows * rowStride;
    }
    if (cells[at + RunCell.Stride] !== 0) this.advance(stepsBetween(this.next, cells[at + RunCell.Next], stride));
    cells[at + RunCell.Next] = cells[at + RunCell.NextRow] = cells[at + RunCell.NextPlane] = NOWHERE;
    cells[at + RunCell.Stride] = cells[at + RunCell.RowStride] = 0;
    this.followsPlanes = false;
  }
}

/** For addresses of 32 bits, which may have wrapped around. */
function stepsBetween(from: number, to: number, stride: number): number {
  return stride === 0 ? 0 : ((stride > 0 ? to - from : from - to) >>> 0) / Math.abs(stride);
}

export function guestHook(recorder: Recorder, { stackAt, cells, frames }: InstrumentedModule): TouchHook {
  const { log, sites, guest } = recorder;
  const siteOf = ["load", "store"].map((call) => sites.of(call, stackAt));
  const runs: (AccessRun | undefined)[] = [];
  /** The calls of the allocator that are under way, of which `realloc` makes more. */
  const asked: { bytes: number; old?: number }[] = [];
  let [scratch, scratchBytes] = [0, 0];

  function open(number: number, access: Access): AccessRun {
    while (runs.length <= number) runs.push(undefined);
    const followed = number % 2 === 0;
    return (runs[number] = followed
      ? new FollowedRun(log, access, siteOf[access], cells, (number / 2) * RunCell.Count)
      : new AccessRun(log, access, siteOf[access]));
  }

  function other(touch: Touch, first: number, second: number): number | void {
    switch (touch) {
      case Touch.Flag:
        return recorder.sawFlag(first, second);
      // Counts of references and the like lie in the program's own part, and would each cost a synchronisation.
      case Touch.Raise:
        return first < self.heap.base ? undefined : recorder.raiseFlag(first);
      case Touch.Updated:
        return first < self.heap.base ? undefined : recorder.sawFlag(first, second);
      case Touch.Fence:
        return recorder.fence();
      case Touch.Frame:
        return guest?.stackMoved(first, frames[second]);
      case Touch.Malloc:
        return void asked.push({ bytes: first });
      case Touch.Calloc:
        return void asked.push({ bytes: first * second });
      case Touch.AlignedAlloc:
        return void asked.push({ bytes: second });
      case Touch.Realloc:
        return void asked.push({ bytes: second, old: first });
      case Touch.Allocated: {
        const { bytes, old } = asked.pop()!;
        if (old !== undefined && (first !== 0 || bytes === 0)) guest?.forget(old, first === old);
        guest?.allocated(first, bytes);
        return first;
      }
      case Touch.Free:
        return Number(guest?.freeing(first));
      case Touch.Declare:
        return guest?.declared(first);
      case Touch.Scratch:
        return void ([scratch, scratchBytes] = [first, second]);
    }
  }

  return (first, second, slot, place) => {
    const touch: Touch = slot & (TOUCHES - 1);
    if (touch > Touch.Write) return other(touch, first >>> 0, second >>> 0);
    const number = (slot - touch) / TOUCHES;
    if (second === 0 || (first - scratch) >>> 0 < scratchBytes) return 0;
    (runs[number] ?? open(number, touch as number)).add(first >>> 0, second >>> 0, place);
    return 0;
  };
}
