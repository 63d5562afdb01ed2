// Memory that several ranks load and store. It is one block of the first rank's heap, which the others map.

import { OpCode } from "../../../transport/memory/types.js";
import { GRANULE, roundUp } from "../../../transport/shm/process-memory.js";
import { directMemory } from "../../abi/direct-access.js";
import { showBytes } from "../../base/phrases.js";
import { reduceNumber } from "../../collectives/reduce.js";
import { self } from "../../rma/image.js";
import { failShortage } from "../../teams/symmetric.js";
import { ErrorClass } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { pointers } from "../base/memory.js";
import { gatherOn } from "../communicators/lifetime.js";
import type { Communicator } from "../messages/communicator.js";
import type { WindowMemory } from "./window.js";

/** Equal for the ranks that can map each other's pages. */
export function sharingColor(): number {
  return directMemory?.aliases.usable ? self.process.domainOf(self.image) : self.images + self.image;
}

/** A block that the program and other ranks can use, or null. */
export function allocateExposed(bytes: number) {
  const block = self.heap.allocateLocal(bytes, true);
  if (block !== null) pointers.addLocal(block.address);
  return block;
}

/** Collective, and all or none. With `padded`, each part starts on a cache line. */
export function allocateShared(
  communicator: Communicator,
  size: number,
  dispUnit: number,
  padded: boolean,
): WindowMemory {
  const { rank, images, team } = communicator;
  const asked = [...gatherOn(communicator, [size, dispUnit, Number(padded), sharingColor()]).values()];
  const stranger = asked.findIndex(([, , , color]) => color !== asked[0][3]);
  if (stranger >= 0) {
    const remedy = "use a communicator from MPI_Comm_split_type with MPI_COMM_TYPE_SHARED";
    failWith(
      ErrorClass.ERR_RMA_SHARED,
      `ranks 0 and ${stranger} cannot load and store the same memory here: ${remedy}`,
    );
  }
  const unit = asked.every(([, , padded]) => padded) ? GRANULE : 1;
  let total = 0;
  const offsets = asked.map(([size]) => (total += roundUp(size, unit)) - roundUp(size, unit));

  const block = rank === 0 ? allocateExposed(total) : null;
  const address = reduceNumber(team.exchange, OpCode.Max, block?.address ?? 0);
  if (address === 0) failShortage(team, total, rank === 0);
  const aliases = rank === 0 ? undefined : directMemory!.aliases;
  const alias = aliases?.pin(images[0], { start: address, end: address + Math.max(1, total) });
  const release = (): void => (block !== null ? self.heap.release(block) : alias && aliases!.unpin(alias));
  const room = reduceNumber(team.exchange, OpCode.Min, rank === 0 || alias !== undefined ? Infinity : aliases!.room);
  if (room !== Infinity) {
    release();
    const cause = `the window has ${showBytes(total)}, and a rank has addresses left for ${showBytes(room)} of shared memory`;
    failWith(ErrorClass.ERR_NO_MEM, `${cause}: free another shared window, or lower --heap, which leaves more`);
  }
  const first = alias === undefined ? address : alias.at + address - alias.start;
  const parts = asked.map(([size, dispUnit], k) => ({
    image: images[0],
    address: address + offsets[k],
    size,
    dispUnit,
    start: 0,
  }));
  // Where the parts are not contiguous, one with no bytes lies nowhere.
  const bases = offsets.map((offset, k) => (unit > 1 && parts[k].size === 0 ? 0 : first + offset));
  return { parts, bases, base: bases[rank], release };
}
