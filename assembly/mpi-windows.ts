// MPI's one-sided calls, for regular data on a rank whose pages can be mapped. Any other call, and any
// that is wrong, goes to the JavaScript procedure of the same name.

import { AliasRow, AliasTable } from "./alias-table";
import { atomicBig, atomicInt, fence } from "./atomics";
import { AtomicOp, Op, Type } from "./codes";
import * as guest from "./guest-host";
import { copy, find, hasFailures, isOwn, locksOf, rowOf, translate } from "./guest-memory";
import { lockRange, unlockRange } from "./locks";
import * as host from "./mpi-window-host";
import { findPlan, followPlan } from "./mpi-window-plans";
import {
  FIRST_OPERATOR,
  FIRST_TYPE,
  OPERATORS,
  Plan,
  PlanSide,
  RankRow,
  TypeEntry,
  TYPES,
  WINDOWS,
  WindowState,
  WindowTable,
} from "./mpi-window-table";

export { MPI_Type_free, placeOfPlan } from "./mpi-window-plans";

const SUCCESS = 0;
/** A stripe lock is held for at most this many bytes of work. */
const LOCKED_BYTES: usize = 1 << 15;
/** A program may wait for another rank by flushing in a loop, so one flush in so many lets JavaScript make progress. */
const FLUSHES_PER_POLL = 4096;

let flushes = 0;

export function MPI_Put(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  win: i32,
): i32 {
  if (inline.always(transfer(true, origin, count, type, openRow(win, rank), displacement, targetCount, targetType)))
    return SUCCESS;
  return host.MPI_Put(origin, count, type, rank, displacement, targetCount, targetType, win);
}

export function MPI_Get(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  win: i32,
): i32 {
  const done = inline.always(
    transfer(false, origin, count, type, openRow(win, rank), displacement, targetCount, targetType),
  );
  // The memory of a rank that fails meanwhile can turn to zeros, so the host must then report that.
  if (done && !hasFailures()) return SUCCESS;
  return host.MPI_Get(origin, count, type, rank, displacement, targetCount, targetType, win);
}

export function MPI_Accumulate(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  op: i32,
  win: i32,
): i32 {
  if (
    count == targetCount &&
    type == targetType &&
    accumulate(origin, 0, count, type, openRow(win, rank), displacement, op)
  )
    return SUCCESS;
  return host.MPI_Accumulate(origin, count, type, rank, displacement, targetCount, targetType, op, win);
}

export function MPI_Get_accumulate(
  origin: usize,
  count: i32,
  type: i32,
  result: usize,
  resultCount: i32,
  resultType: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  op: i32,
  win: i32,
): i32 {
  const alike =
    resultCount == targetCount &&
    resultType == targetType &&
    ((count == targetCount && type == targetType) || codeOf(op, targetType) == Op.Keep);
  if (alike && result != 0 && accumulate(origin, result, targetCount, targetType, openRow(win, rank), displacement, op))
    return SUCCESS;
  return host.MPI_Get_accumulate(
    origin,
    count,
    type,
    result,
    resultCount,
    resultType,
    rank,
    displacement,
    targetCount,
    targetType,
    op,
    win,
  );
}

export function MPI_Fetch_and_op(
  origin: usize,
  result: usize,
  type: i32,
  rank: i32,
  displacement: i32,
  op: i32,
  win: i32,
): i32 {
  if (result != 0 && accumulate(origin, result, 1, type, openRow(win, rank), displacement, op)) return SUCCESS;
  return host.MPI_Fetch_and_op(origin, result, type, rank, displacement, op, win);
}

export function MPI_Compare_and_swap(
  origin: usize,
  compare: usize,
  result: usize,
  type: i32,
  rank: i32,
  displacement: i32,
  win: i32,
): i32 {
  if (compareAndSwap(origin, compare, result, type, openRow(win, rank), displacement)) return SUCCESS;
  return host.MPI_Compare_and_swap(origin, compare, result, type, rank, displacement, win);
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

/** For JavaScript: where some bytes of an image lie in this memory, until the next call that can map pages; or 0. */
export function locate(image: i32, address: usize, bytes: usize): usize {
  return translate(image, address, bytes);
}

/** A put or a get. Returns false if it has done nothing. */
function transfer(
  putting: bool,
  origin: usize,
  count: i32,
  type: i32,
  row: usize,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
): bool {
  const bytes: usize = count == targetCount && type == targetType ? bytesOf(count, type) : 0;
  if (bytes == 0)
    return transferStrided(findPlan(count, type, targetCount, targetType), putting, origin, row, displacement);
  const target = reach(row, displacement, 0, bytes);
  if (target == 0 || !isOwn(origin, bytes)) return false;
  copy(putting ? target : origin, putting ? origin : target, bytes);
  return true;
}

function transferStrided(plan: usize, putting: bool, origin: usize, row: usize, displacement: i32): bool {
  if (plan == 0) return false;
  const side = plan + Plan.Target;
  const target = reach(row, displacement, load<i32>(side + PlanSide.Low), load<usize>(side + PlanSide.Span));
  return target != 0 && followPlan(plan, putting, origin, target);
}

/** `result` is 0 for a call that does not fetch. Returns false if it has done nothing. */
function accumulate(origin: usize, result: usize, count: i32, type: i32, row: usize, displacement: i32, op: i32): bool {
  const code = codeOf(op, type);
  const bytes: usize = code < 0 ? 0 : bytesOf(count, type);
  const to = reachWithLocks(row, displacement, bytes);
  if (to == 0 || (result != 0 && (!isOwn(result, bytes) || overlap(result, to, bytes)))) return false;
  if (code == Op.Keep ? result == 0 : !isOwn(origin, bytes) || overlap(origin, to, bytes)) return false;
  if (code != Op.Keep && result != 0 && overlap(origin, result, bytes)) return false;
  const locks = load<usize>(rowOf(load<i32>(row + RankRow.Image)) + AliasRow.Locks);
  const entry = entryOf(type);
  const size = <usize>load<u8>(entry + TypeEntry.Size);
  for (let done: usize = 0; done < bytes; done += LOCKED_BYTES) {
    const piece = min(bytes - done, LOCKED_BYTES);
    const at = to + done;
    lockRange(locks, at, at + piece - 1);
    if (code == Op.Keep) copy(result + done, at, piece);
    else
      host.combine(
        code,
        load<u8>(entry + TypeEntry.Code),
        at,
        size,
        0,
        origin + done,
        size,
        result == 0 ? 0 : result + done,
        piece >> ctz(size),
      );
    unlockRange(locks, at, at + piece - 1);
  }
  return true;
}

function compareAndSwap(origin: usize, compare: usize, result: usize, type: i32, row: usize, displacement: i32): bool {
  const size = bytesOf(1, type);
  if (size == 0 || load<u8>(entryOf(type) + TypeEntry.Swaps) == 0) return false;
  const at = reachWithLocks(row, displacement, size);
  if (at == 0 || (at & (size - 1)) != 0 || !isOwn(origin, size) || !isOwn(compare, size) || !isOwn(result, size))
    return false;
  const locks = load<usize>(rowOf(load<i32>(row + RankRow.Image)) + AliasRow.Locks);
  const swap = AtomicOp.CompareExchange;
  if (size == 8) store<i64>(result, atomicBig(swap, locks, at, load<i64>(origin), load<i64>(compare)));
  else if (size == 4) store<u32>(result, atomicInt(swap, Type.U32, locks, at, load<u32>(origin), load<u32>(compare)));
  else if (size == 2) store<u16>(result, atomicInt(swap, Type.U16, locks, at, load<u16>(origin), load<u16>(compare)));
  else store<u8>(result, atomicInt(swap, Type.U8, locks, at, load<u8>(origin), load<u8>(compare)));
  return true;
}

/** Whether a flush may come now, and has no transfer to wait for. */
function isComplete(win: i32, rank: i32): bool {
  const row = openRow(win, rank);
  return row != 0 && mayFlush(stateOf(win)) && load<i32>(rowOf(load<i32>(row + RankRow.Image)) + AliasRow.Far) == 0;
}

function areComplete(win: i32): bool {
  const state = stateOf(win);
  return state != 0 && mayFlush(state) && load<i32>(state + WindowState.Far) == 0;
}

function mayFlush(state: usize): bool {
  return load<i32>(state + WindowState.Passive) != 0 && (++flushes & (FLUSHES_PER_POLL - 1)) != 0 && !hasFailures();
}

/** Orders this rank's loads and stores. */
function order(): i32 {
  if (guest.completesAtOnce) fence(guest.table + AliasTable.Fence);
  else atomic.fence();
  return SUCCESS;
}

/** Where the bytes from `low` after a displacement lie in this memory, if they are within the row's part; or else 0. */
function reach(row: usize, displacement: i32, low: i32, bytes: usize): usize {
  const address = addressIn(row, displacement, low, bytes);
  return address == 0 ? 0 : translate(load<i32>(row + RankRow.Image), address, bytes);
}

/** As `reach`, and the alias table then has the stripe locks of the part's image too. */
function reachWithLocks(row: usize, displacement: i32, bytes: usize): usize {
  if (reach(row, displacement, 0, bytes) == 0) return 0;
  const image = load<i32>(row + RankRow.Image);
  // To map the locks may have emptied the table.
  return locksOf(image) == 0 ? 0 : find(rowOf(image), addressIn(row, displacement, 0, bytes), bytes);
}

/** As the part's image knows it. */
function addressIn(row: usize, displacement: i32, low: i32, bytes: usize): usize {
  if (row == 0 || bytes == 0 || load<i32>(row + RankRow.Stale) != 0) return 0;
  const at = i64(u32(displacement)) * i64(load<u32>(row + RankRow.DispUnit));
  const offset = at + i64(low) - i64(load<u32>(row + RankRow.Start));
  if (offset < 0 || offset + i64(bytes) > i64(load<u32>(row + RankRow.Size))) return 0;
  return load<usize>(row + RankRow.Address) + usize(offset);
}

/** The row of a rank to which an epoch gives access, or 0. */
function openRow(win: i32, rank: i32): usize {
  const state = stateOf(win);
  if (state == 0 || u32(rank) >= load<u32>(state + WindowState.Ranks)) return 0;
  const row = state + WindowState.Rows + usize(rank) * RankRow.Bytes;
  return load<i32>(row + RankRow.Open) == 0 ? 0 : row;
}

function stateOf(win: i32): usize {
  const entry = host.table + WindowTable.Windows + 8 * usize(win & (WINDOWS - 1));
  return load<i32>(entry) == win ? load<usize>(entry, 4) : 0;
}

/** 0 for a type that is not in the table, and for a count that is not positive or is too great. */
function bytesOf(count: i32, type: i32): usize {
  if (u32(type - FIRST_TYPE) >= u32(TYPES)) return 0;
  const bytes = u64(u32(count)) * u64(load<u8>(entryOf(type) + TypeEntry.Size));
  return bytes > u64(i32.MAX_VALUE) ? 0 : usize(bytes);
}

/** The kernels' operator for `op` on `type`, or -1. */
function codeOf(op: i32, type: i32): i32 {
  const bit = u32(op - FIRST_OPERATOR);
  if (u32(type - FIRST_TYPE) >= u32(TYPES) || bit >= u32(OPERATORS)) return -1;
  return (load<u32>(entryOf(type) + TypeEntry.Operators) >> bit) & 1
    ? i32(load<u8>(host.table + WindowTable.Operators + usize(bit)))
    : -1;
}

function entryOf(type: i32): usize {
  return host.table + WindowTable.Types + usize(type - FIRST_TYPE) * TypeEntry.Bytes;
}

function overlap(a: usize, b: usize, bytes: usize): bool {
  return a - b < bytes || b - a < bytes;
}
