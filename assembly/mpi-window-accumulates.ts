// MPI's accumulates and atomics, on rows of one predefined type.

import { AliasRow } from "./alias-table";
import { atomicBig, atomicInt } from "./atomics";
import { AtomicOp, Op, Type } from "./codes";
import { copy, find, isOwn, locksOf, rowOf } from "./guest-memory";
import { lock, lockRange, mutexOf, unlock, unlockRange } from "./locks";
import { giveCompleted, mayGiveRequest, SUCCESS } from "./mpi-messages";
import * as host from "./mpi-window-host";
import { addressIn, bytesOf, entryOf, noteTraffic, openRow, reach, TransferWay } from "./mpi-window-rows";
import { FIRST_OPERATOR, FIRST_TYPE, OPERATORS, RankRow, TypeEntry, TYPES, WindowTable } from "./mpi-window-table";

/** A stripe lock is held for at most this many bytes of work. */
const LOCKED_BYTES: usize = 1 << 15;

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

export function MPI_Raccumulate(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  op: i32,
  win: i32,
  request: usize,
): i32 {
  const fit = count == targetCount && type == targetType && mayGiveRequest(request);
  if (fit && accumulate(origin, 0, count, type, openRow(win, rank), displacement, op)) return giveCompleted(request);
  return host.MPI_Raccumulate(origin, count, type, rank, displacement, targetCount, targetType, op, win, request);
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
  noteTraffic(TransferWay.Ordered);
  if (code == Op.Sum && count == 1 && addInteger(load<u8>(entry + TypeEntry.Code), locks, to, origin, result))
    return true;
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

/** The counter of a one-sided program, for which the kernel's choice of a loop would cost more than the sum. */
function addInteger(type: Type, locks: usize, at: usize, origin: usize, result: usize): bool {
  if (type < Type.I32 || type > Type.U64 || (at & (type < Type.I64 ? 3 : 7)) != 0) return false;
  const mutex = mutexOf(locks, at);
  inline.always(lock(mutex));
  if (type < Type.I64) inline.always(addTo<u32>(at, origin, result));
  else inline.always(addTo<u64>(at, origin, result));
  inline.always(unlock(mutex));
  return true;
}

function addTo<T>(at: usize, origin: usize, result: usize): void {
  const old = load<T>(at);
  store<T>(at, old + load<T>(origin));
  if (result != 0) store<T>(result, old);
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
  noteTraffic(TransferWay.Ordered);
  return true;
}

/** As `reach`, and the alias table then has the stripe locks of the part's image too. */
function reachWithLocks(row: usize, displacement: i32, bytes: usize): usize {
  if (reach(row, displacement, 0, bytes) == 0) return 0;
  const image = load<i32>(row + RankRow.Image);
  // To map the locks may have emptied the table.
  return locksOf(image) == 0 ? 0 : find(rowOf(image), addressIn(row, displacement, 0, bytes), bytes);
}

/** The kernels' operator for `op` on `type`, or -1. */
function codeOf(op: i32, type: i32): i32 {
  const bit = u32(op - FIRST_OPERATOR);
  if (u32(type - FIRST_TYPE) >= u32(TYPES) || bit >= u32(OPERATORS)) return -1;
  return (load<u32>(entryOf(type) + TypeEntry.Operators) >> bit) & 1
    ? i32(load<u8>(host.table + WindowTable.Operators + usize(bit)))
    : -1;
}

function overlap(a: usize, b: usize, bytes: usize): bool {
  return a - b < bytes || b - a < bytes;
}
