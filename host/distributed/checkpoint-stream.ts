// The collective steps of a `save` or a `load`. The data passes through a buffer on image 0, a piece at a time. Each
// owner moves its own elements: reading them would map them into image 0's process.

import { SIZE } from "../../transport/memory/types.js";
import { GRANULE } from "../../transport/shm/process-memory.js";
import { fail, hasCode } from "../base/call.js";
import { product, rowMajorStrides } from "../base/elements.js";
import { CoarrayError, type ErrorCode } from "../base/errors.js";
import { DATA, DONE, Signature } from "../collectives/signature.js";
import { forEachPiece } from "../compute/walk.js";
import { isAborted, journal } from "../rma/abort.js";
import type { Segment } from "../rma/heap.js";
import { self } from "../rma/image.js";
import { reach } from "../rma/reference.js";
import { putFrom } from "../rma/transfer.js";
import type { Group } from "../teams/group.js";
import { inWhole } from "./decomposition.js";
import type { Storage } from "./storage.js";

/** The buffer holds two pieces, so that image 0 can work on one while the owners move the other. */
const BUFFER_BYTES = 2 ** 22;

/** What goes wrong on image 0 is thrown on every image. */
export class CheckpointStream {
  private readonly leads: boolean;
  private buffer: Segment | undefined;
  private problem: { code: ErrorCode; cause: string } | undefined;

  /** `task` follows "cannot" in an error. */
  constructor(
    private readonly group: Group,
    private readonly task: string,
  ) {
    this.leads = group.index === 0;
  }

  /** Gives every image what `open` returns on image 0. The images must agree on the words of `call`. */
  begin<V>(call: string, open: () => V): V {
    const value = this.lead(open);
    const [told] = this.group.exchange.gatherValues(new Signature(call), { value, problem: this.problem });
    this.raise(told.problem);
    return told.value!;
  }

  /** `use` has each piece on image 0: after the owners have put it there if it goes `outward`, and otherwise before. */
  move(storage: Storage, columnMajor: boolean, outward: boolean, use: (piece: Uint8Array) => void): void {
    const { decomposition, target: own, code: type } = storage;
    const { group } = this;
    const offer = { buffer: this.lead(() => (this.buffer = allocateBuffer())), problem: this.problem };
    const [{ buffer, problem }] = group.exchange.gatherValues(DATA, offer);
    this.raise(problem);
    const { address, bytes } = buffer!;
    const inFile = (values: readonly number[]) => (columnMajor ? values.toReversed() : values);
    const mine = decomposition.blocksOf(group.index);
    let half = 0;
    // Image 0 frees the buffer when a step fails, and only a sync has then waited for all the survivors.
    group.exchange.sync(DATA);
    forEachPiece(inFile(decomposition.shape), bytes / 2 / SIZE[type], (origin, piece) => {
      const counts = inFile(piece);
      const ranges = inFile(origin).map((first, axis) => ({ first, step: 1, count: counts[axis] }));
      const start = (half++ % 2) * (bytes / 2);
      const end = start + product(counts) * SIZE[type];
      const serve = () => this.lead(() => use(self.memory.bytes.subarray(address + start, address + end)));
      const box = decomposition.axes.map((axis, k) => axis.cut(ranges[k]).find(({ block }) => block === mine[k]));
      const copy = (): void => {
        if (!box.every((run) => run !== undefined)) return;
        const target = reach({ ...buffer!, image: group.images[0] }, "the file's buffer");
        const far = inWhole(box, type, start, inFile(rowMajorStrides(piece, SIZE[type])));
        const near = decomposition.inPart(group.index, box);
        if (outward) putFrom(target, far, { target: own, layout: near, buffer: own.buffer(near) }, null, null);
        else putFrom(own, near, { target, layout: far, buffer: target.buffer(far) }, null, null);
      };
      const [before, after] = outward ? [copy, serve] : [serve, copy];
      untilSync(before);
      group.exchange.sync(DATA);
      untilSync(after);
    });
    group.exchange.sync(DONE);
  }

  /** `finish` runs on image 0 if all has gone well. */
  end(finish?: () => void): void {
    if (finish !== undefined) this.lead(finish);
    this.raise(this.group.exchange.gatherValues(DONE, this.problem)[0]);
  }

  close(): void {
    const { buffer } = this;
    if (buffer === undefined) return;
    // An abort waits for nobody, so the others may still be using it.
    if (isAborted()) journal!.made.set(this, () => self.heap.release(buffer));
    else self.heap.release(buffer);
  }

  private lead<V>(work: () => V): V | undefined {
    if (!this.leads || this.problem !== undefined) return undefined;
    try {
      return work();
    } catch (error) {
      const code = error instanceof CoarrayError ? error.code : "INVALID_ARGUMENT";
      this.problem = { code, cause: (error as Error).message };
      return undefined;
    }
  }

  private raise(problem: CheckpointStream["problem"]): void {
    if (problem === undefined) return;
    fail(problem.code, `cannot ${this.task}: ${problem.cause}`);
  }
}

/** The next sync reports a failure, and keeps the survivors in step. */
function untilSync(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!hasCode(error, "FAILED_IMAGE")) throw error;
  }
}

/** A nearly full heap makes the pieces smaller. */
function allocateBuffer(): Segment {
  for (let bytes = BUFFER_BYTES; bytes >= GRANULE; bytes /= 2) {
    const segment = self.heap.allocateLocal(bytes);
    if (segment !== null) return segment;
  }
  throw new CoarrayError("OUT_OF_MEMORY", self.heap.describeShortage(GRANULE));
}
