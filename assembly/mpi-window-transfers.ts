// MPI's puts and gets. For datatypes with strides, JavaScript checks a pair of them once, and leaves a plan.

import { copy, hasFailures, isFar, isOwn, translate } from "./guest-memory";
import { movePlane } from "./move";
import { giveCompleted, mayGiveRequest, SUCCESS } from "./mpi-messages";
import * as host from "./mpi-window-host";
import { addressIn, bytesOf, noteTraffic, openRow, reach, TransferWay } from "./mpi-window-rows";
import { PLANS, PlanSide, RankRow, RowPlan, WindowTable } from "./mpi-window-table";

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
  if (inline.always(transfer(false, origin, count, type, openRow(win, rank), displacement, targetCount, targetType)))
    return SUCCESS;
  return host.MPI_Get(origin, count, type, rank, displacement, targetCount, targetType, win);
}

export function MPI_Rput(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  win: i32,
  request: usize,
): i32 {
  if (
    mayGiveRequest(request) &&
    transfer(true, origin, count, type, openRow(win, rank), displacement, targetCount, targetType)
  )
    return giveCompleted(request);
  return host.MPI_Rput(origin, count, type, rank, displacement, targetCount, targetType, win, request);
}

export function MPI_Rget(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  win: i32,
  request: usize,
): i32 {
  if (
    mayGiveRequest(request) &&
    transfer(false, origin, count, type, openRow(win, rank), displacement, targetCount, targetType)
  )
    return giveCompleted(request);
  return host.MPI_Rget(origin, count, type, rank, displacement, targetCount, targetType, win, request);
}

/** A later type may get the handle of the one that is freed, so no plan outlives this call. */
export function MPI_Type_free(type: usize): i32 {
  const code = host.MPI_Type_free(type);
  for (let k = 0; k < PLANS; k++)
    store<i32>(host.table + WindowTable.Plans + usize(k) * RowPlan.Bytes + RowPlan.Count, 0);
  return code;
}

/** For JavaScript: where some bytes of an image lie in this memory, until the next call that can map pages; or 0. */
export function locate(image: i32, address: usize, bytes: usize): usize {
  return translate(image, address, bytes);
}

/** JavaScript asks this too. */
export function placeOfPlan(count: i32, type: i32, targetType: i32): usize {
  return host.table + WindowTable.Plans + usize((count + 3 * type + 4 * targetType) & (PLANS - 1)) * RowPlan.Bytes;
}

/** A put or a get. Returns false if it is left to JavaScript. */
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
  if (!isOwn(origin, bytes)) return false;
  if (target == 0) return putting && putFar(row, addressIn(row, displacement, 0, bytes), origin, bytes);
  copy(putting ? target : origin, putting ? origin : target, bytes);
  return finish(putting);
}

/** A put that has passed every check, to an image that is out of reach. */
function putFar(row: usize, address: usize, origin: usize, bytes: usize): bool {
  const image = address == 0 ? -1 : load<i32>(row + RankRow.Image);
  return image >= 0 && isFar(image) && !hasFailures() && host.putFar(image, address, origin, bytes);
}

function transferStrided(plan: usize, putting: bool, origin: usize, row: usize, displacement: i32): bool {
  if (plan == 0) return false;
  const side = plan + RowPlan.Target;
  const target = reach(row, displacement, load<i32>(side + PlanSide.Low), load<usize>(side + PlanSide.Span));
  return target != 0 && followPlan(plan, putting, origin, target) && finish(putting);
}

/** The memory of a rank that fails during a get can turn to zeros, so JavaScript must then report that. */
function finish(putting: bool): bool {
  noteTraffic(putting ? TransferWay.Unordered : TransferWay.Ordered);
  return putting || !hasFailures();
}

/** The plan for these counts and types, or 0. */
function findPlan(count: i32, type: i32, targetCount: i32, targetType: i32): usize {
  const plan = placeOfPlan(count, type, targetType);
  const fits =
    load<i32>(plan + RowPlan.Count) == count &&
    load<i32>(plan + RowPlan.Type) == type &&
    load<i32>(plan + RowPlan.TargetCount) == targetCount &&
    load<i32>(plan + RowPlan.TargetType) == targetType;
  return fits && count != 0 ? plan : 0;
}

/** `target` is where the lowest byte of the target's side lies in this memory. Returns false if it has done nothing. */
function followPlan(plan: usize, putting: bool, buffer: usize, target: usize): bool {
  const ownSide = plan + RowPlan.Origin;
  const targetSide = plan + RowPlan.Target;
  const own = buffer + load<usize>(ownSide + PlanSide.Low);
  const span = load<usize>(ownSide + PlanSide.Span);
  if (!isOwn(own, span) || target - own < span || own - target < load<usize>(targetSide + PlanSide.Span)) return false;
  const to = putting ? targetSide : ownSide;
  const from = putting ? ownSide : targetSide;
  movePlane(
    load<usize>(plan + RowPlan.Size),
    (putting ? target : own) + load<usize>(to + PlanSide.First),
    load<usize>(to + PlanSide.Stride),
    load<usize>(to + PlanSide.Pitch),
    (putting ? own : target) + load<usize>(from + PlanSide.First),
    load<usize>(from + PlanSide.Stride),
    load<usize>(from + PlanSide.Pitch),
    load<usize>(plan + RowPlan.Columns),
    load<usize>(plan + RowPlan.Rows),
  );
  return true;
}
