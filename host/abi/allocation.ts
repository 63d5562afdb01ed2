// Symmetric and local allocation, and the arithmetic of cobounds.

import { GRANULE, roundUp } from "../../transport/shm/process-memory.js";
import { SIZE } from "../../transport/memory/types.js";
import { Signature } from "../collectives/signature.js";
import { checkShape, MAX_RANK, product } from "../base/elements.js";
import { checkInteger } from "../base/arguments.js";
import { fail } from "../base/call.js";
import type { Segment } from "../rma/heap.js";
import { self } from "../rma/image.js";
import { Symmetric } from "../teams/symmetric.js";
import { GUEST } from "../wasm/checking.js";
import type { Context } from "./context.js";
import { hex } from "./memory-map.js";

export function allocationImports(context: Context) {
  const { pointers } = context;
  const localBlocks = new Map<number, Segment>();

  /** The first axis has no upper bound: it is Fortran's `*`. */
  function readCobounds(corank: number, pointer: number): { lower: number; extent: number }[] {
    if (corank < 1 || corank > MAX_RANK) {
      fail("INVALID_ARGUMENT", `the corank must be from 1 to ${MAX_RANK}, not ${corank}`);
    }
    const bounds = pointers.readIntegers(pointer, 2 * corank, "the cobounds");
    return Array.from({ length: corank }, (_, axis) => ({
      lower: bounds[2 * axis],
      extent: axis === 0 ? Infinity : checkInteger(bounds[2 * axis + 1] - bounds[2 * axis] + 1, "a coextent", 1),
    }));
  }

  function readShape(rank: number, pointer: number, what: string): number[] {
    if (rank < 0 || rank > MAX_RANK) fail("INVALID_ARGUMENT", `a ${what} has from 0 to ${MAX_RANK} axes, not ${rank}`);
    return checkShape(pointers.readIntegers(pointer, rank, `the ${what}`), what);
  }

  return {
    ...context.fallible({
      allocate(team, size, wanted) {
        const group = context.collective("allocate in", team);
        const bytes = size >>> 0;
        if ((wanted & (wanted - 1)) !== 0) {
          fail("INVALID_ARGUMENT", `the alignment ${wanted >>> 0} is not a power of two`);
        }
        const alignment = Math.max(wanted >>> 0, GRANULE);
        const signature = new Signature(
          `allocate of ${bytes} bytes${alignment > GRANULE ? `, aligned to ${alignment}` : ""}`,
        );
        const symmetric = Symmetric.allocate(
          group,
          signature,
          Math.max(bytes, 1) + alignment - GRANULE,
          "block",
          "block",
        );
        const start = roundUp(symmetric.segment.address, alignment);
        const block = { start, end: start + bytes, symmetric };
        pointers.add(block);
        symmetric.onClose = () => pointers.remove(block);
        return start;
      },
      resize(pointer, bytes) {
        const block = pointers.block(pointer);
        context.finishGets();
        block.symmetric.resize(block.start - block.symmetric.segment.address + (bytes >>> 0));
        pointers.resize(block, bytes >>> 0);
      },
      deallocate(pointer) {
        const block = pointers.block(pointer);
        context.finishGets();
        block.symmetric.free();
      },
    }),
    ...context.plain({
      allocate_local(bytes) {
        const block = self.heap.allocateLocal(bytes >>> 0, true);
        if (block === null) return 0;
        localBlocks.set(block.address, block);
        pointers.addLocal(block.address);
        return block.address;
      },
      deallocate_local(pointer) {
        const block = localBlocks.get(pointer >>> 0);
        if (block === undefined) fail("USE_AFTER_FREE", `${hex(pointer >>> 0)} has been freed, or was never allocated`);
        localBlocks.delete(block.address);
        self.heap.release(block);
      },
      heap_start: () => self.heap.base,
      heap_size: () => self.heap.bytes,
      allocation_size(pointer) {
        const { start, end } = pointers.block(pointer);
        return end - start;
      },
      name_block(pointer, text, textBytes, type, rank, extents, corank, coextents) {
        const { start, end, symmetric } = pointers.block(pointer);
        const name = pointers.text(text, textBytes >>> 0, "the name");
        const shape = readShape(rank, extents, "shape"),
          coshape = readShape(corank, coextents, "coshape");
        const bytes = product(shape) * (SIZE[type] ?? fail("INVALID_ARGUMENT", `there is no type ${type}`));
        if (bytes > end - start || product(coshape) !== symmetric.group.size) {
          fail("SHAPE_MISMATCH", "the shapes do not fit the block and its team");
        }
        self.observer?.named?.(GUEST, { name, start, size: SIZE[type], extents: shape });
        symmetric.publish({ name, type, shape, coshape, offset: start - symmetric.segment.address, bytes });
      },
      image_index(images, corank, cobounds, cosubscripts) {
        const axes = readCobounds(corank, cobounds);
        const offsets = pointers
          .readIntegers(cosubscripts, corank, "the cosubscripts")
          .map((at, axis) => at - axes[axis].lower);
        if (offsets.some((offset, axis) => offset < 0 || offset >= axes[axis].extent)) return -1;
        const image = offsets.reduce((outer, offset, axis) => outer * axes[axis].extent + offset);
        return image < images ? image : -1;
      },
      cosubscripts(image, corank, cobounds, into) {
        let rest = checkInteger(image, "the image", 0);
        const cosubscripts = readCobounds(corank, cobounds)
          .reverse()
          .map(({ lower, extent }) => {
            const offset = rest % extent;
            rest = Math.floor(rest / extent);
            return lower + offset;
          });
        pointers.writeIntegers(into, cosubscripts.reverse(), "the cosubscripts");
      },
    }),
  };
}
