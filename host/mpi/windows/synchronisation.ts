// The calls that open and close a window's epochs, and that complete its transfers.

import { WindowState } from "../../../assembly/mpi-window-table.js";
import { LockVerb } from "../../../transport/shm/lock-state.js";
import { self } from "../../rma/image.js";
import { Completion } from "../../rma/observer.js";
import { ALL_IMAGES, quiet } from "../../rma/order.js";
import { HANDS_OFF } from "../../windows/mirror.js";
import { Choice, ErrorClass, Sentinel, WinAssert } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { groups, type Images } from "../base/groups.js";
import { checkResult, writeInt } from "../base/memory.js";
import type { Procedures } from "../base/objects.js";
import { progressOnce } from "../base/progress.js";
import { windowOf, type Window } from "./window.js";

const { MODE_NOCHECK, MODE_NOPRECEDE, MODE_NOPUT, MODE_NOSTORE, MODE_NOSUCCEED } = WinAssert;

/**
 * The program may be waiting in a loop for a change at `image`. So this drives on what the rank has started, and lets
 * others have its core. A wait for an image across the network has done both.
 */
function poll(image: number): void {
  if (image === ALL_IMAGES || self.process.has(image)) progressOnce(() => false);
}

function checkAsserts(asserts: number, ...allowed: WinAssert[]): void {
  if (asserts === 0 || allowed.reduce((rest, mode) => rest & ~mode, asserts) === 0) return;
  const modes = allowed.map((mode) => `MPI_${WinAssert[mode]}`).join(", ");
  failWith(ErrorClass.ERR_ASSERT, `the assertion is ${asserts}, and this call takes only 0 and ${modes}`);
}

function membersOf(window: Window, group: number): Images {
  const images = groups.get(group);
  const stranger = images.findIndex((image) => window.group.indexOf(image) < 0);
  return stranger < 0 ? images : failWith(ErrorClass.ERR_GROUP, `rank ${stranger} of the group is not in the window`);
}

/** The first half of a call that completes transfers, to one world image or to all. The epochs do the rest. */
export function beginCompleting(window: Window, image: number, completion: Completion): void {
  window.deferred.apply();
  window.finishGets();
  if (window.borrows && completion !== Completion.Local) quiet(ALL_IMAGES);
  self.observer?.synchronised?.(window.handle, image, completion);
}

/** An epoch of another kind may follow a fence only if no one-sided call has. */
function leaveFence({ handle, epochs }: Window): void {
  if (!epochs.passive) self.observer?.expectComplete?.(handle, "and another epoch begins: end theirs first");
}

/** Tells Wasm of the epochs that `change` leaves open. */
function changeEpochs(win: number, change: (window: Window) => void): void {
  const window = windowOf(win);
  try {
    change(window);
  } finally {
    window.block.setState(WindowState.Passive, Number(window.epochs.passive));
    window.block.setState(WindowState.Idle, Number(window.epochs.idle));
  }
}

/** With no `rank`, for all. A put has left its buffer by the time that its call returns. */
function flush(win: number, rank: number | undefined, completion: Completion): void {
  const window = windowOf(win);
  if (rank === Sentinel.PROC_NULL) return;
  const image = rank === undefined ? ALL_IMAGES : window.checkRank(rank);
  const { epochs } = window;
  if (!epochs.passive) failWith(ErrorClass.ERR_RMA_SYNC, "a flush needs an epoch of MPI_Win_lock or MPI_Win_lock_all");
  epochs.access.check(rank);
  beginCompleting(window, image, completion);
  if (completion === Completion.Remote) epochs.flush(rank);
  poll(image);
}

export const synchronisationProcedures: Procedures = {
  MPI_Win_fence: (asserts, win) =>
    changeEpochs(win, (window) => {
      checkAsserts(asserts, MODE_NOSTORE, MODE_NOPUT, MODE_NOPRECEDE, MODE_NOSUCCEED);
      if (asserts & MODE_NOPRECEDE) self.observer?.expectComplete?.(window.handle, "and MPI_MODE_NOPRECEDE denies it");
      beginCompleting(window, ALL_IMAGES, Completion.Remote);
      window.epochs.fence(HANDS_OFF, (asserts & MODE_NOSUCCEED) === 0);
      window.fences++;
    }),
  MPI_Win_post: (group, asserts, win) =>
    changeEpochs(win, (window) => {
      checkAsserts(asserts, MODE_NOCHECK, MODE_NOSTORE, MODE_NOPUT);
      window.epochs.post(membersOf(window, group), HANDS_OFF);
    }),
  MPI_Win_start: (group, asserts, win) =>
    changeEpochs(win, (window) => {
      checkAsserts(asserts, MODE_NOCHECK);
      leaveFence(window);
      window.epochs.start(membersOf(window, group));
    }),
  MPI_Win_complete: (win) =>
    changeEpochs(win, (window) => {
      beginCompleting(window, ALL_IMAGES, Completion.Signalled);
      window.epochs.complete();
    }),
  MPI_Win_wait: (win) => changeEpochs(win, ({ epochs }) => epochs.wait()),
  MPI_Win_test: (win, flag) =>
    changeEpochs(win, ({ epochs }) => {
      checkResult(flag, "the flag");
      const ended = progressOnce(() => epochs.test());
      writeInt(flag, ended, "the flag");
    }),
  MPI_Win_lock: (kind, rank, asserts, win) =>
    changeEpochs(win, (window) => {
      if (kind !== Choice.LOCK_EXCLUSIVE && kind !== Choice.LOCK_SHARED) {
        failWith(ErrorClass.ERR_LOCKTYPE, `the type of lock is ${kind}, not MPI_LOCK_EXCLUSIVE or MPI_LOCK_SHARED`);
      }
      checkAsserts(asserts, MODE_NOCHECK);
      if (rank === Sentinel.PROC_NULL) return;
      const image = window.checkRank(rank);
      const verb = kind === Choice.LOCK_SHARED ? LockVerb.Shared : LockVerb.Exclusive;
      leaveFence(window);
      window.epochs.lock(rank, asserts === MODE_NOCHECK ? null : verb, HANDS_OFF);
      window.showUse(image, true);
    }),
  MPI_Win_unlock: (rank, win) =>
    changeEpochs(win, (window) => {
      if (rank === Sentinel.PROC_NULL) return;
      const image = window.checkRank(rank);
      beginCompleting(window, image, Completion.Remote);
      window.epochs.unlock(rank);
      poll(image);
    }),
  MPI_Win_lock_all: (asserts, win) =>
    changeEpochs(win, (window) => {
      checkAsserts(asserts, MODE_NOCHECK);
      leaveFence(window);
      window.epochs.lockAll(HANDS_OFF, asserts === MODE_NOCHECK ? null : LockVerb.Shared);
      window.showUse(ALL_IMAGES, true);
    }),
  MPI_Win_unlock_all: (win) =>
    changeEpochs(win, (window) => {
      beginCompleting(window, ALL_IMAGES, Completion.Remote);
      window.epochs.unlockAll();
      poll(ALL_IMAGES);
    }),
  MPI_Win_flush: (rank, win) => flush(win, rank, Completion.Remote),
  MPI_Win_flush_all: (win) => flush(win, undefined, Completion.Remote),
  MPI_Win_flush_local: (rank, win) => flush(win, rank, Completion.Local),
  MPI_Win_flush_local_all: (win) => flush(win, undefined, Completion.Local),
  MPI_Win_sync(win) {
    windowOf(win).epochs.sync();
    poll(ALL_IMAGES);
  },
};
