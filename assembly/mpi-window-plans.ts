// Puts and gets whose datatypes have strides. JavaScript checks a pair of types once, and leaves a plan for them.

import { isOwn } from "./guest-memory";
import { movePlane } from "./move";
import * as host from "./mpi-window-host";
import { Plan, PLANS, PlanSide, WindowTable } from "./mpi-window-table";

/** JavaScript asks this too. */
export function placeOfPlan(count: i32, type: i32, targetType: i32): usize {
  return host.table + WindowTable.Plans + usize((count + 3 * type + 4 * targetType) & (PLANS - 1)) * Plan.Bytes;
}

/** The plan for these counts and types, or 0. */
export function findPlan(count: i32, type: i32, targetCount: i32, targetType: i32): usize {
  const plan = placeOfPlan(count, type, targetType);
  const fits =
    load<i32>(plan + Plan.Count) == count &&
    load<i32>(plan + Plan.Type) == type &&
    load<i32>(plan + Plan.TargetCount) == targetCount &&
    load<i32>(plan + Plan.TargetType) == targetType;
  return fits && count != 0 ? plan : 0;
}

/** `target` is where the lowest byte of the target's side lies in this memory. Returns false if it has done nothing. */
export function followPlan(plan: usize, putting: bool, buffer: usize, target: usize): bool {
  const ownSide = plan + Plan.Origin;
  const targetSide = plan + Plan.Target;
  const own = buffer + load<usize>(ownSide + PlanSide.Low);
  const span = load<usize>(ownSide + PlanSide.Span);
  if (!isOwn(own, span) || target - own < span || own - target < load<usize>(targetSide + PlanSide.Span)) return false;
  const to = putting ? targetSide : ownSide;
  const from = putting ? ownSide : targetSide;
  movePlane(
    load<usize>(plan + Plan.Size),
    (putting ? target : own) + load<usize>(to + PlanSide.First),
    load<usize>(to + PlanSide.Stride),
    load<usize>(to + PlanSide.Pitch),
    (putting ? own : target) + load<usize>(from + PlanSide.First),
    load<usize>(from + PlanSide.Stride),
    load<usize>(from + PlanSide.Pitch),
    load<usize>(plan + Plan.Columns),
    load<usize>(plan + Plan.Rows),
  );
  return true;
}

/** A later type may get the handle of the one that is freed, so no plan outlives this call. */
export function MPI_Type_free(type: usize): i32 {
  const code = host.MPI_Type_free(type);
  for (let k = 0; k < PLANS; k++) store<i32>(host.table + WindowTable.Plans + usize(k) * Plan.Bytes + Plan.Count, 0);
  return code;
}
