// A compiled program's imports for one-sided access. Other images' pages are mapped into that program's memory, so an
// access is a look at a table and a copy.
//
// The table only remembers what JavaScript has allowed. Whatever it does not cover goes to the JavaScript import of the
// same name, which also has the words for every error.

import { AliasTable } from "./alias-table";
import { atomicInPlace, fence } from "./atomics";
import { AtomicOp, sizeOf, Type } from "./codes";
import { Axis, Descriptor, OPAQUE } from "./descriptor";
import * as host from "./guest-host";
import {
  clears,
  copy,
  copyOwn,
  copyVariable,
  counterAt,
  find,
  hasFailures,
  isInOwnPart,
  isOwn,
  locksOf,
  recall,
  rowOf,
  translate,
} from "./guest-memory";
import { event_post } from "./guest-sync";
import { move, movePlane } from "./move";

/** Sections with more axes are the host's. */
const MOST_AXES: u32 = 7;

export function put(image: i32, remote: usize, local: usize, bytes: usize, notify: usize, stat: usize): void {
  const to = notify == 0 ? recallVariable(image, remote, bytes, local, stat) : 0;
  if (to != 0) copyVariable(to, local, bytes);
  else putAny(image, remote, local, bytes, notify, stat);
}

function putAny(image: i32, remote: usize, local: usize, bytes: usize, notify: usize, stat: usize): void {
  const to = mayNotify(image, notify) ? reach(image, remote, bytes, local, stat) : 0;
  if (to == 0) return host.put(image, remote, local, bytes, notify, stat);
  copy(to, local, bytes);
  if (notify != 0) event_post(image, notify, stat);
}

export function get(image: i32, remote: usize, local: usize, bytes: usize, stat: usize): void {
  const from = recallVariable(image, remote, bytes, local, stat);
  if (from != 0) copyVariable(local, from, bytes);
  if (from == 0 || hasFailures()) getAny(image, remote, local, bytes, stat);
}

function getAny(image: i32, remote: usize, local: usize, bytes: usize, stat: usize): void {
  if (!tryGet(image, remote, local, bytes, stat)) host.get(image, remote, local, bytes, stat);
}

export function start_get(image: i32, remote: usize, local: usize, bytes: usize, stat: usize): void {
  if (!tryGet(image, remote, local, bytes, stat)) host.start_get(image, remote, local, bytes, stat);
}

export function put_section(image: i32, remote: usize, local: usize, notify: usize, stat: usize): void {
  const to = mayNotify(image, notify) ? reachSection(image, remote, local, stat) : 0;
  if (to == 0) return host.put_section(image, remote, local, notify, stat);
  moveSection(to, remote, load<u32>(local + Descriptor.Address), local);
  if (notify != 0) event_post(image, notify, stat);
}

export function get_section(image: i32, remote: usize, local: usize, stat: usize): void {
  const from = reachSection(image, remote, local, stat);
  if (from != 0) moveSection(load<u32>(local + Descriptor.Address), local, from, remote);
  if (from == 0 || hasFailures()) host.get_section(image, remote, local, stat);
}

export function update(
  image: i32,
  remote: usize,
  type: Type,
  op: AtomicOp,
  value: usize,
  expected: usize,
  old: usize,
  stat: usize,
): void {
  if (!tryAtomic(image, remote, type, op, value, expected, old, stat)) {
    host.update(image, remote, type, op, value, expected, old, stat);
  }
}

export function flush(image: i32, stat: usize): void {
  if (host.completesAtOnce && u32(image + 1) <= u32(host.images) && clears(stat)) fence(host.table + AliasTable.Fence);
  else host.flush(image, stat);
}

/** A bad variable must change nothing, so this comes before the put. */
function mayNotify(image: i32, notify: usize): bool {
  return notify == 0 || counterAt(image, notify) != 0;
}

/** The memory of an image that fails meanwhile can turn to zeros, so the host must then report that. */
function tryGet(image: i32, remote: usize, local: usize, bytes: usize, stat: usize): bool {
  const from = reach(image, remote, bytes, local, stat);
  if (from == 0) return false;
  copy(local, from, bytes);
  return !hasFailures();
}

function tryAtomic(
  image: i32,
  remote: usize,
  type: Type,
  op: AtomicOp,
  value: usize,
  expected: usize,
  old: usize,
  stat: usize,
): bool {
  // An update is an ordering call, so it must follow what is on its way to other hosts.
  if (!host.completesAtOnce || u32(type) > u32(Type.C128) || u32(op) > u32(AtomicOp.CompareExchange)) return false;
  const size = sizeOf(type);
  if (load<u8>(host.table + AliasTable.Atomics + usize(8 * type + op)) == 0 || (remote & (size - 1)) != 0) return false;
  const operands = host.table + AliasTable.Operands;
  if (op != AtomicOp.Load && !copyOwn(operands, value, size)) return false;
  if (op == AtomicOp.CompareExchange && !copyOwn(operands + 8, expected, size)) return false;
  if ((old != 0 && !isOwn(old, size)) || !clears(stat) || translate(image, remote, size) == 0) return false;
  const locks = locksOf(image);
  const at = locks == 0 ? 0 : find(rowOf(image), remote, size);
  if (at == 0) return false;
  atomicInPlace(op, type, locks, at, operands);
  if (old != 0) copy(old, operands, size);
  return true;
}

/** Where remote bytes lie in this memory, if all the arguments of their transfer are in order; or else 0. */
function reach(image: i32, remote: usize, bytes: usize, local: usize, stat: usize): usize {
  return inline.always(isOwn(local, bytes)) && inline.always(clears(stat))
    ? inline.always(translate(image, remote, bytes))
    : 0;
}

/** As `reach`, for one variable that the table has. It makes no call, so V8 keeps all its values in registers. */
function recallVariable(image: i32, remote: usize, bytes: usize, local: usize, stat: usize): usize {
  if ((bytes != 8 && bytes != 4) || !isInOwnPart(local, bytes) || (stat != 0 && !isInOwnPart(stat, 4))) return 0;
  if (stat != 0) store<i32>(stat, 0);
  return inline.always(recall(image, remote, bytes));
}

/** As `reach`, for two strided sections of one type and shape on different images. */
function reachSection(image: i32, remote: usize, local: usize, stat: usize): usize {
  if (image == host.image || !isOwn(remote, Descriptor.Axes) || !isOwn(local, Descriptor.Axes) || !clears(stat))
    return 0;
  const rank = load<u32>(remote + Descriptor.Rank);
  const size = elementBytes(remote);
  if (size == 0 || rank - 1 >= MOST_AXES) return 0;
  if (
    load<u32>(local + Descriptor.Rank) != rank ||
    load<u32>(local + Descriptor.Type) != load<u32>(remote + Descriptor.Type)
  ) {
    return 0;
  }
  const end: usize = Descriptor.Axes + rank * Axis.Bytes;
  if ((load<u32>(remote + Descriptor.Index) | load<u32>(local + Descriptor.Index)) != 0) return 0;
  if (!isOwn(remote, end) || !isOwn(local, end)) return 0;
  let count: u64 = 1;
  for (let axis: usize = Descriptor.Axes; axis < end; axis += Axis.Bytes) {
    const extent = load<u32>(remote + axis);
    count *= extent;
    if (extent != load<u32>(local + axis) || count == 0 || count > u32.MAX_VALUE) return 0;
  }
  return reachSpan(host.image, local, end, size) == 0 ? 0 : reachSpan(image, remote, end, size);
}

/** Where the first element of a section lies in this memory, if all of them may be accessed; or else 0. */
function reachSpan(image: i32, section: usize, end: usize, size: usize): usize {
  const address = load<u32>(section + Descriptor.Address);
  let low = i64(address);
  let high = low + i64(size);
  for (let axis = section + Descriptor.Axes; axis < section + end; axis += Axis.Bytes) {
    const span = i64(load<u32>(axis) - 1) * i64(load<i32>(axis + Axis.Stride));
    if (span < 0) low += span;
    else high += span;
    if (low < 0 || high > i64(u32.MAX_VALUE)) return 0;
  }
  if (image == host.image) return isOwn(usize(low), usize(high - low)) ? usize(address) : 0;
  const alias = translate(image, usize(low), usize(high - low));
  return alias == 0 ? 0 : alias + (address - u32(low));
}

/** 0 unless the kernels move such an element in one piece. */
function elementBytes(section: usize): usize {
  const type = load<usize>(section + Descriptor.Type);
  if (type <= usize(Type.C128)) return sizeOf(i32(type));
  return type - OPAQUE <= 16 && popcnt(type - OPAQUE) == 1 ? type - OPAQUE : 0;
}

function moveSection(to: usize, target: usize, from: usize, source: usize): void {
  const rank = load<i32>(target + Descriptor.Rank);
  moveAxes(elementBytes(target), to, target + Descriptor.Axes, from, source + Descriptor.Axes, rank);
}

function moveAxes(size: usize, to: usize, toAxis: usize, from: usize, fromAxis: usize, rank: i32): void {
  const extent = load<u32>(toAxis);
  const toStride = load<u32>(toAxis + Axis.Stride);
  const fromStride = load<u32>(fromAxis + Axis.Stride);
  toAxis += Axis.Bytes;
  fromAxis += Axis.Bytes;
  if (rank == 1) {
    move(size, to, toStride, from, fromStride, extent);
  } else if (rank == 2) {
    const toInner = load<u32>(toAxis + Axis.Stride);
    const fromInner = load<u32>(fromAxis + Axis.Stride);
    movePlane(size, to, toInner, toStride, from, fromInner, fromStride, load<u32>(toAxis), extent);
  } else {
    for (let k: u32 = 0; k < extent; k++)
      moveAxes(size, to + k * toStride, toAxis, from + k * fromStride, fromAxis, rank - 1);
  }
}
