// How windows are made, asked about and freed.

import { directMemory } from "../../abi/direct-access.js";
import { self } from "../../rma/image.js";
import { Completion } from "../../rma/observer.js";
import { ALL_IMAGES } from "../../rma/order.js";
import { freeGroup, split } from "../../teams/form.js";
import { failShortage } from "../../teams/symmetric.js";
import { deleteAttributes } from "../base/attributes.js";
import { Choice, ErrorClass, Sentinel } from "../base/constants.js";
import { asClass, checkCount, failWith } from "../base/error-classes.js";
import { giveGroup } from "../base/groups.js";
import { hintsOf, infos } from "../base/info.js";
import { checkResult, pointers, writeInt } from "../base/memory.js";
import type { Procedures } from "../base/objects.js";
import { setErrorHandler } from "../communicators/error-handlers.js";
import { gatherOn, giveCommunicator, splitCommunicator } from "../communicators/lifetime.js";
import { collectiveOn, type Communicator } from "../messages/communicator.js";
import type { ExposedPart } from "./block.js";
import { admitWindow, forgetWindow } from "./direct.js";
import { mergeHints, NONCONTIGUOUS } from "./hints.js";
import { allocateExposed, allocateShared, sharingColor } from "./shared.js";
import { beginCompleting } from "./synchronisation.js";
import { MAKERS, Window, windowOf, windows, type WindowMemory } from "./window.js";

const NEW_HANDLE = "the place for the new handle";
const BASE = "the place for the base address";

function checkMeasures(size: number, dispUnit: number): void {
  checkCount(size, "the size", ErrorClass.ERR_SIZE);
  if (dispUnit < 1) failWith(ErrorClass.ERR_DISP, `the displacement unit is ${dispUnit}, and must be at least 1`);
}

/** Any memory that the program may use. `start` is as in `ExposedPart`. */
function partOver(pointer: number, size: number, dispUnit: number, start = 0): ExposedPart {
  const own = asClass(ErrorClass.ERR_BASE, () => pointers.own(pointer, size, "the memory"));
  const [image, address] = directMemory?.aliases.original(own) ?? [self.image, own];
  return { image, address, size, dispUnit, start };
}

/** Collective. With no `own` part, this rank had no room for one of `size` bytes. */
function gatherParts(communicator: Communicator, own: ExposedPart | null, size = 0): ExposedPart[] {
  const parts = [...gatherOn(communicator, own).values()];
  return parts.includes(null) ? failShortage(communicator.team, size, own === null) : (parts as ExposedPart[]);
}

/** Collective. If it throws, it has released the memory. */
function makeWindow(
  flavor: Choice,
  info: number,
  comm: number,
  pointer: number,
  provide: (communicator: Communicator, hints: Window["hints"]) => WindowMemory,
): Window {
  const communicator = collectiveOn(comm).checkIntra();
  const hints = mergeHints(info);
  checkResult(pointer, NEW_HANDLE);
  const memory = provide(communicator, hints);
  const group = split(communicator.team.exchange, 0, 0, `the window from ${MAKERS[flavor]}`);
  group.adopt({ close: () => undefined, release: () => memory.release?.() });
  try {
    const window = new Window(group, flavor, memory, hints);
    window.handle = windows.give(pointer, window);
    admitWindow(window.handle, window.block);
    return window;
  } catch (error) {
    group.end();
    throw error;
  }
}

/** For the two calls that allocate, and give the program the address at `basePointer`. */
function allocating(
  flavor: Choice,
  provide: (communicator: Communicator, size: number, dispUnit: number, hints: Window["hints"]) => WindowMemory,
): Procedures[string] {
  return (size, dispUnit, info, comm, basePointer, win) => {
    const window = makeWindow(flavor, info, comm, win, (communicator, hints) => {
      checkMeasures(size, dispUnit);
      checkResult(basePointer, BASE);
      return provide(communicator, size, dispUnit, hints);
    });
    writeInt(basePointer, window.memory.base, BASE);
  };
}

function allocateOwn(communicator: Communicator, size: number, dispUnit: number): WindowMemory {
  const block = allocateExposed(size);
  const release = (): void => void (block && self.heap.release(block));
  try {
    const own = block && { image: self.image, address: block.address, size, dispUnit, start: 0 };
    return { parts: gatherParts(communicator, own, size), base: block!.address, release };
  } catch (error) {
    release();
    throw error;
  }
}

export const creationProcedures: Procedures = {
  MPI_Win_create(base, size, dispUnit, info, comm, win) {
    const { handle } = makeWindow(Choice.WIN_FLAVOR_CREATE, info, comm, win, (communicator) => {
      checkMeasures(size, dispUnit);
      self.observer?.given?.(base >>> 0, size, "MPI_BYTE", 1, "the window's contents");
      return { parts: gatherParts(communicator, partOver(base, size, dispUnit)), base };
    });
    if (size > 0) self.observer?.exposed?.(handle, base >>> 0);
  },
  MPI_Win_allocate: allocating(Choice.WIN_FLAVOR_ALLOCATE, allocateOwn),
  MPI_Win_allocate_shared: allocating(Choice.WIN_FLAVOR_SHARED, (communicator, size, dispUnit, hints) =>
    allocateShared(communicator, size, dispUnit, hints.get(NONCONTIGUOUS) === "true"),
  ),
  MPI_Win_create_dynamic(info, comm, win) {
    makeWindow(Choice.WIN_FLAVOR_DYNAMIC, info, comm, win, (communicator) => ({
      parts: gatherParts(communicator, partOver(0, 0, 1)),
      base: 0,
    }));
  },
  MPI_Win_attach(win, base, size) {
    const { regions } = windowOf(win).checkFlavor(Choice.WIN_FLAVOR_DYNAMIC);
    checkMeasures(size, 1);
    regions!.attach(partOver(base, size, 1, base >>> 0));
  },
  MPI_Win_detach(win, base) {
    windowOf(win)
      .checkFlavor(Choice.WIN_FLAVOR_DYNAMIC)
      .regions!.detach(base >>> 0);
  },
  MPI_Win_shared_query(win, rank, size, dispUnit, base) {
    const window = windowOf(win).checkFlavor(Choice.WIN_FLAVOR_SHARED);
    const { parts, bases } = window.memory;
    if (rank === Sentinel.PROC_NULL)
      rank = Math.max(
        0,
        parts.findIndex((part) => part.size > 0),
      );
    window.checkRank(rank);
    writeInt(size, parts[rank].size, "the place for the size");
    writeInt(dispUnit, parts[rank].dispUnit, "the place for the displacement unit");
    writeInt(base, bases![rank], BASE);
  },
  MPI_Win_free(pointer) {
    const window = windowOf(windows.toFree(pointer));
    window.epochs.checkIdle();
    self.observer?.expectComplete?.(window.handle, "and the window is freed: end their epoch with MPI_Win_fence");
    // An attribute's callback is the usual place for a library to free the memory.
    self.observer?.withdrawn?.(window.handle);
    deleteAttributes(window);
    beginCompleting(window, ALL_IMAGES, Completion.Remote);
    forgetWindow(window.handle, window.block);
    freeGroup(window.group);
    window.regions?.release();
    setErrorHandler(windows.free(pointer), null);
  },
  MPI_Win_get_group(win, group) {
    giveGroup(group, windowOf(win).group.images);
  },
  MPI_Win_set_info(win, info) {
    const window = windowOf(win);
    window.hints = mergeHints(info, window.hints);
  },
  MPI_Win_get_info(win, info) {
    infos.give(info, new Map(windowOf(win).hints));
  },
  MPI_Comm_split_type(comm, kind, key, info, pointer) {
    const parent = collectiveOn(comm);
    if (kind !== Choice.COMM_TYPE_SHARED && kind !== Sentinel.UNDEFINED) {
      failWith(ErrorClass.ERR_ARG, `the type of split is ${kind}, not MPI_COMM_TYPE_SHARED or MPI_UNDEFINED`);
    }
    hintsOf(info);
    checkResult(pointer, NEW_HANDLE);
    giveCommunicator(
      pointer,
      parent,
      splitCommunicator(parent, kind === Sentinel.UNDEFINED ? kind : sharingColor(), key),
    );
  },
};
