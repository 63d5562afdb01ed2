// What MPI's one-sided calls look up in the tables of mpi-window-table.ts, and what they leave for a flush to do.

import { AliasTable } from "./alias-table";
import { fence } from "./atomics";
import * as guest from "./guest-host";
import { translate } from "./guest-memory";
import * as host from "./mpi-window-host";
import { FIRST_TYPE, RankRow, TypeEntry, TYPES, WINDOWS, WindowState, WindowTable } from "./mpi-window-table";

/** On x86-64 a get, and an update under a lock, are `Ordered` with what follows them. A put is not. */
export const enum TransferWay {
  None,
  Ordered,
  Unordered,
}

/** The bits of what there has been since the last flush. */
let traffic: i32 = TransferWay.None;

export function noteTraffic(kind: TransferWay): void {
  traffic |= kind;
}

/** A flush with no transfer before it orders the program's own loads and stores, as it does in other implementations. */
export function orderTraffic(): void {
  if (!guest.completesAtOnce) atomic.fence();
  else if (traffic != TransferWay.Ordered) fence(guest.table + AliasTable.Fence);
  traffic = TransferWay.None;
}

/** Where the bytes from `low` after a displacement lie in this memory, if they are within the row's part; or else 0. */
export function reach(row: usize, displacement: i32, low: i32, bytes: usize): usize {
  const address = addressIn(row, displacement, low, bytes);
  return address == 0 ? 0 : translate(load<i32>(row + RankRow.Image), address, bytes);
}

/** As the part's image knows it. */
export function addressIn(row: usize, displacement: i32, low: i32, bytes: usize): usize {
  if (row == 0 || bytes == 0 || load<i32>(row + RankRow.Stale) != 0) return 0;
  const at = i64(u32(displacement)) * i64(load<u32>(row + RankRow.DispUnit));
  const offset = at + i64(low) - i64(load<u32>(row + RankRow.Start));
  if (offset < 0 || offset + i64(bytes) > i64(load<u32>(row + RankRow.Size))) return 0;
  return load<usize>(row + RankRow.Address) + usize(offset);
}

/** The row of a rank to which an epoch gives access, or 0. */
export function openRow(win: i32, rank: i32): usize {
  const row = rankRow(stateOf(win), rank);
  return row == 0 || load<i32>(row + RankRow.Open) == 0 ? 0 : row;
}

export function rankRow(state: usize, rank: i32): usize {
  if (state == 0 || u32(rank) >= load<u32>(state + WindowState.Ranks)) return 0;
  return state + WindowState.Rows + usize(rank) * RankRow.Bytes;
}

export function stateOf(win: i32): usize {
  const entry = host.table + WindowTable.Windows + 8 * usize(win & (WINDOWS - 1));
  return load<i32>(entry) == win ? load<usize>(entry, 4) : 0;
}

/** 0 for a type that is not in the table, and for a count that is not positive or is too great. */
export function bytesOf(count: i32, type: i32): usize {
  if (u32(type - FIRST_TYPE) >= u32(TYPES)) return 0;
  const bytes = u64(u32(count)) * u64(load<u8>(entryOf(type) + TypeEntry.Size));
  return bytes > u64(i32.MAX_VALUE) ? 0 : usize(bytes);
}

export function entryOf(type: i32): usize {
  return host.table + WindowTable.Types + usize(type - FIRST_TYPE) * TypeEntry.Bytes;
}
