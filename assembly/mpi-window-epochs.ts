// MPI's flushes, and a lock that nobody else wants on a window with no other epoch. JavaScript adopts such an epoch
// before it runs any procedure on the window.

import { AliasRow } from "./alias-table";
import { releaseFreely, takeFreeLock, takeSharedLock } from "./free-lock";
import * as guest from "./guest-host";
import { find, hasFailures, locksOf, rowOf, translate } from "./guest-memory";
import { LockWord } from "./lock-words";
import { SUCCESS } from "./mpi-messages";
import * as host from "./mpi-window-host";
import { openRow, orderTraffic, rankRow, stateOf } from "./mpi-window-rows";
import { RankRow, WindowState } from "./mpi-window-table";

/** A program may wait for another rank by flushing or unlocking in a loop, so one in so many lets JavaScript make progress. */
const CALLS_PER_POLL = 4096;

let calls = 0;

export function MPI_Win_lock(kind: i32, rank: i32, asserts: i32, win: i32): i32 {
  const state = stateOf(win);
  const row = rankRow(state, rank);
  const shared = kind == host.LOCK_SHARED;
  const wellFormed = row != 0 && (shared || kind == host.LOCK_EXCLUSIVE) && (asserts & ~host.MODE_NOCHECK) == 0;
  const at = wellFormed && load<i32>(state + WindowState.Idle) != 0 ? lockOf(state, row) : 0;
  if (at == 0 || (asserts == 0 && !take(locksOf(memberOf(row)), at, shared)))
    return host.MPI_Win_lock(kind, rank, asserts, win);
  store<i32>(state + WindowState.Unchecked, asserts);
  setLocked(state, row, rank + 1);
  return SUCCESS;
}

export function MPI_Win_unlock(rank: i32, win: i32): i32 {
  const state = stateOf(win);
  const row = rankRow(state, rank);
  const at = row != 0 && load<i32>(state + WindowState.Locked) == rank + 1 && isQuickTurn() ? lockOf(state, row) : 0;
  if (at == 0) return host.MPI_Win_unlock(rank, win);
  if (load<i32>(state + WindowState.Unchecked) != 0) orderTraffic();
  else if (!releaseFreely(locksOf(memberOf(row)), at, guest.image)) return host.MPI_Win_unlock(rank, win);
  setLocked(state, row, 0);
  return SUCCESS;
}

export function MPI_Win_flush(rank: i32, win: i32): i32 {
  return isComplete(win, rank) ? order() : host.MPI_Win_flush(rank, win);
}

export function MPI_Win_flush_local(rank: i32, win: i32): i32 {
  return isComplete(win, rank) ? SUCCESS : host.MPI_Win_flush_local(rank, win);
}

export function MPI_Win_flush_all(win: i32): i32 {
  return areComplete(win) ? order() : host.MPI_Win_flush_all(win);
}

export function MPI_Win_flush_local_all(win: i32): i32 {
  return areComplete(win) ? SUCCESS : host.MPI_Win_flush_local_all(win);
}

function take(locks: usize, state: usize, shared: bool): bool {
  return shared ? takeSharedLock(locks, state, guest.image) : takeFreeLock(locks, state, guest.image);
}

/** `locked` is as in `WindowState`. */
function setLocked(state: usize, row: usize, locked: i32): void {
  store<i32>(state + WindowState.Locked, locked);
  store<i32>(state + WindowState.Idle, i32(locked == 0));
  store<i32>(state + WindowState.Passive, locked);
  store<i32>(row + RankRow.Open, i32(locked != 0));
}

/** Where the state of a rank's lock lies in this memory, with its stripe locks mapped too; or 0. */
function lockOf(state: usize, row: usize): usize {
  const image = memberOf(row);
  const address = load<usize>(state + WindowState.Lock);
  const bytes = 4 * usize(LockWord.Images + guest.images);
  // To map the stripe locks may empty the table.
  return translate(image, address, bytes) == 0 || locksOf(image) == 0 ? 0 : find(rowOf(image), address, bytes);
}

function memberOf(row: usize): i32 {
  return load<i32>(row + RankRow.Member);
}

/** Whether a flush may come now, and has no transfer to wait for. */
function isComplete(win: i32, rank: i32): bool {
  const row = openRow(win, rank);
  return row != 0 && mayFlush(stateOf(win)) && load<i32>(rowOf(memberOf(row)) + AliasRow.Far) == 0;
}

function areComplete(win: i32): bool {
  const state = stateOf(win);
  return state != 0 && mayFlush(state) && load<i32>(state + WindowState.Far) == 0;
}

function mayFlush(state: usize): bool {
  return load<i32>(state + WindowState.Passive) != 0 && isQuickTurn();
}

function isQuickTurn(): bool {
  return ++calls % CALLS_PER_POLL != 0 && !hasFailures();
}

function order(): i32 {
  orderTraffic();
  return SUCCESS;
}
