// What an instrumented Wasm module calls.

import { self } from "../../rma/image.js";
import { Access, type InstrumentedModule, type TouchHook } from "../../rma/observer.js";
import { Touch, TOUCHES } from "../../wasm/module/touches.js";
import { AccessRun, type AccessLog } from "./log.js";
import type { Recorder } from "./recorder.js";

/** No access has this address. */
const NOWHERE = -1;
const LONGEST_STRIDE = 2 ** 24;

/** A run that the module follows by itself, in two cells: the address that it expects, and the stride. */
class FollowedRun extends AccessRun {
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
    // The run may have been closed, or its stride may lead out of the memory, where the module would wrap around.
    if (this.next < 0 || this.next >= 2 ** 32 || Math.abs(this.stride) > LONGEST_STRIDE) return;
    this.cells[this.at] = this.next;
    this.cells[this.at + 1] = this.stride;
  }

  override close(): void {
    this.catchUp();
    super.close();
  }

  private catchUp(): void {
    const { cells, at, next, stride } = this;
    if (cells[at + 1] !== 0) this.advance((Math.imul(cells[at] - next, Math.sign(stride)) >>> 0) / Math.abs(stride));
    cells[at] = NOWHERE;
    cells[at + 1] = 0;
  }
}

export function guestHook(recorder: Recorder, { stackAt, cells, frames }: InstrumentedModule): TouchHook {
  const { log, sites, guest } = recorder;
  const siteOf = ["load", "store"].map((call) => sites.of(call, stackAt));
  const runs: (AccessRun | undefined)[] = [];
  /** The calls of the allocator that are under way, of which `realloc` makes more. */
  const asked: { bytes: number; old?: number }[] = [];

  function open(number: number, access: Access): AccessRun {
    while (runs.length <= number) runs.push(undefined);
    const followed = number % 2 === 0;
    return (runs[number] = followed
      ? new FollowedRun(log, access, siteOf[access], cells, number)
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
        if (old !== undefined && (first !== 0 || bytes === 0)) guest?.forget(old);
        guest?.allocated(first, bytes);
        return first;
      }
      case Touch.Free:
        return Number(guest?.freeing(first));
      case Touch.Declare:
        return guest?.declared(first);
    }
  }

  return (first, second, slot, place) => {
    const touch: Touch = slot & (TOUCHES - 1);
    if (touch > Touch.Write) return other(touch, first >>> 0, second >>> 0);
    const number = (slot - touch) / TOUCHES;
    if (second !== 0) (runs[number] ?? open(number, touch as number)).add(first >>> 0, second >>> 0, place);
    return 0;
  };
}
