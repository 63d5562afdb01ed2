// What a compiled program may point at, and where other images' pages lie in its memory. The table only remembers what
// JavaScript has allowed.

import { AliasRange, AliasRow, AliasTable } from "./alias-table";
import * as host from "./guest-host";
import { move } from "./move";

/** Every aligned variable among the bytes moves whole. */
export function copy(to: usize, from: usize, bytes: usize): void {
  const shift = ctz(to | bytes | 8);
  if (bytes == 8 || bytes == 4) copyVariable(to, from, bytes);
  else move(1 << shift, to, 1 << shift, from, 1 << shift, bytes >> shift);
}

/** Of 4 or 8 bytes. */
export function copyVariable(to: usize, from: usize, bytes: usize): void {
  if (bytes == 8) store<u64>(to, load<u64>(from));
  else store<u32>(to, load<u32>(from));
}

export function copyOwn(to: usize, from: usize, bytes: usize): bool {
  if (!isOwn(from, bytes)) return false;
  copy(to, from, bytes);
  return true;
}

/** Stores success, which the host may still overwrite. */
export function clears(stat: usize): bool {
  if (stat == 0) return true;
  if (!isOwn(stat, 4)) return false;
  store<i32>(stat, 0);
  return true;
}

/** Most local operands lie in the program's own part of the memory, which needs no table. */
export function isOwn(address: usize, bytes: usize): bool {
  return isInOwnPart(address, bytes) || translate(host.image, address, bytes) != 0;
}

export function isInOwnPart(address: usize, bytes: usize): bool {
  return address - host.ownStart < host.ownEnd - host.ownStart && bytes <= host.ownEnd - address;
}

/** As `translate`, for bytes that the table has already. */
export function recall(image: i32, address: usize, bytes: usize): usize {
  return u32(image) >= u32(host.images) || hasFailures() ? 0 : inline.always(find(rowOf(image), address, bytes));
}

/** Where some bytes of an image lie in this memory, or 0. */
export function translate(image: i32, address: usize, bytes: usize): usize {
  const alias = inline.always(recall(image, address, bytes));
  return alias != 0 ? alias : learn(image, address, bytes);
}

/** Asks JavaScript for bytes that the table lacks. */
function learn(image: i32, address: usize, bytes: usize): usize {
  if (u32(image) >= u32(host.images) || hasFailures() || isFar(image)) return 0;
  return host.admit(image, address, bytes) ? recall(image, address, bytes) : 0;
}

export function find(row: usize, address: usize, bytes: usize): usize {
  for (let range = row + AliasRow.Ranges; load<u32>(range + AliasRange.Length) != 0; range += AliasRange.Bytes) {
    const length = load<usize>(range + AliasRange.Length);
    const offset = address - load<usize>(range + AliasRange.Start);
    if (offset < length && bytes <= length - offset) return load<usize>(range + AliasRange.Alias) + offset;
  }
  return 0;
}

/** Where an image's count of posts lies in this memory, if that image's doorbell is in reach too; or 0. */
export function counterAt(image: i32, address: usize): usize {
  return host.ports == 0 || (address & 3) != 0 ? 0 : translate(image, address, 4);
}

/** Where the stripe locks of an image lie in this memory, or 0. To map them may empty the table. */
export function locksOf(image: i32): usize {
  const locks = rowOf(image) + AliasRow.Locks;
  return load<u32>(locks) != 0 || host.admitLocks(image) ? load<u32>(locks) : 0;
}

export function isFar(image: i32): bool {
  return load<i32>(rowOf(image) + AliasRow.Far) != 0;
}

export function rowOf(image: i32): usize {
  return host.table + AliasTable.Rows + usize(image) * AliasRow.Bytes;
}

/** Once any image has failed, every access is the host's. */
export function hasFailures(): bool {
  return atomic.load<i32>(host.failures) != 0;
}
