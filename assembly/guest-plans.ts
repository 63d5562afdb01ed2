// A compiled program's collectives, made again from the plans that host/abi/plans.ts keeps. There are plans only where the
// ports are mapped. Each call gives false if JavaScript must make it.

import { AliasTable, Plan } from "./alias-table";
import * as host from "./guest-host";
import { isOwn } from "./guest-memory";
import { move } from "./move";
import { Cell, Port } from "./port";
import { tryBroadcast, tryStep } from "./quick-steps";
import { offsetOf } from "./steps";

/** The plan with this key, or else the empty slot for it. */
export function slotFor(kind: i32, a: i32, b: i32, c: i32, d: i32): usize {
  const key = i32x4(a, b, c, d);
  let index = u32((kind + a * 31 + b * 1021 + c * 32771 + d * 1048573) * 0x9e3779b1) >> 24;
  let plan: usize;
  do plan = host.table + AliasTable.Plans + usize(index++ & (Plan.Count - 1)) * Plan.Bytes;
  while (
    load<i32>(plan) != 0 &&
    (load<i32>(plan) != kind || v128.any_true(v128.xor(v128.load(plan, Plan.Arguments), key)))
  );
  return plan;
}

/** Gives 0 if there is none. */
export function planFor(kind: i32, a: i32, b: i32 = 0, c: i32 = 0, d: i32 = 0): usize {
  const plan = slotFor(kind, a, b, c, d);
  return load<i32>(plan) == 0 ? 0 : plan;
}

export function portOf(image: i32): usize {
  return host.ports + usize(image) * Port.Bytes;
}

/** The world image of a member of the team that has this cell. */
export function memberOf(cell: usize, index: i32): i32 {
  return i32((host.port + offsetOf(cell, index) - host.ports) / Port.Bytes);
}

export function repeatBarrier(plan: usize): bool {
  return plan != 0 && repeatStep(plan, 0, 0);
}

export function repeatReduction(plan: usize, into: usize, data: usize): bool {
  if (plan == 0) return false;
  const cell = load<usize>(plan + Plan.Address);
  const bytes = load<usize>(plan + Plan.Length);
  if (!isOwn(into, bytes) || !isOwn(data, bytes) || !repeatStep(plan, data, bytes)) return false;
  host.reduceStep(
    host.port,
    cell,
    load<i32>(cell + Cell.Step),
    load<i32>(plan + Plan.Op),
    load<i32>(plan + Plan.Type),
    bytes,
  );
  move(1, into, 1, host.port + Port.Partials, 1, bytes);
  return true;
}

export function repeatBroadcast(plan: usize, data: usize, root: i32): bool {
  if (plan == 0 || !isOwn(data, load<usize>(plan + Plan.Length))) return false;
  const cell = load<usize>(plan + Plan.Address);
  return tryBroadcast(
    host.port,
    cell,
    load<i32>(plan + Plan.Low),
    load<i32>(plan + Plan.High),
    root,
    plan + Plan.Header,
    data,
  );
}

export function repeatStep(plan: usize, from: usize, bytes: usize): bool {
  const cell = load<usize>(plan + Plan.Address);
  return tryStep(host.port, cell, load<i32>(plan + Plan.Low), load<i32>(plan + Plan.High), from, bytes);
}
