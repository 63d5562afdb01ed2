// MPI's collectives of one small step, made again from their plans. Any other call goes to the JavaScript procedure of the
// same name, which makes the plan.

import { Plan } from "./alias-table";
import * as guest from "./guest-host";
import { isOwn } from "./guest-memory";
import { memberOf, planFor, repeatBarrier, repeatBroadcast, repeatReduction, repeatStep } from "./guest-plans";
import { move } from "./move";
import * as host from "./mpi-message-host";
import { MpiPlan } from "./mpi-message-table";
import { mayRun, SUCCESS } from "./mpi-messages";
import { Port, Slot, Step } from "./port";
import { finishStep, give, nextRecord } from "./quick-steps";
import { sizeOfTeam } from "./steps";

export function MPI_Barrier(comm: i32): i32 {
  return mayRun() && repeatBarrier(planFor(MpiPlan.Barrier, comm)) ? SUCCESS : host.MPI_Barrier(comm);
}

export function MPI_Bcast(data: usize, count: i32, type: i32, root: i32, comm: i32): i32 {
  if (mayRun() && repeatBroadcast(planFor(MpiPlan.Broadcast, comm, count, type, root), data, root)) return SUCCESS;
  return host.MPI_Bcast(data, count, type, root, comm);
}

export function MPI_Allreduce(data: usize, into: usize, count: i32, type: i32, op: i32, comm: i32): i32 {
  if (mayRun() && reduceInto(planFor(MpiPlan.Reduce, comm, count, type, op), data, into)) return SUCCESS;
  return host.MPI_Allreduce(data, into, count, type, op, comm);
}

export function MPI_Reduce(data: usize, into: usize, count: i32, type: i32, op: i32, root: i32, comm: i32): i32 {
  const plan =
    mayRun() && u32(root) < u32(guest.images) ? planFor(MpiPlan.Reduce | ((root + 1) << 8), comm, count, type, op) : 0;
  if (plan != 0) {
    const bytes = load<usize>(plan + Plan.Length);
    const isRoot = memberOf(load<usize>(plan + Plan.Address), root) == guest.image;
    if (isRoot ? reduceInto(plan, data, into) : isOwn(data, bytes) && repeatStep(plan, data, bytes)) return SUCCESS;
  }
  return host.MPI_Reduce(data, into, count, type, op, root, comm);
}

export function MPI_Allgather(
  data: usize,
  sendCount: i32,
  sendType: i32,
  into: usize,
  count: i32,
  type: i32,
  comm: i32,
): i32 {
  const alike = data == host.IN_PLACE || (sendCount == count && sendType == type);
  if (alike && mayRun() && exchange(planFor(MpiPlan.Allgather, comm, count, type), data, into, false)) return SUCCESS;
  return host.MPI_Allgather(data, sendCount, sendType, into, count, type, comm);
}

export function MPI_Alltoall(
  data: usize,
  sendCount: i32,
  sendType: i32,
  into: usize,
  count: i32,
  type: i32,
  comm: i32,
): i32 {
  const alike = data == host.IN_PLACE || (sendCount == count && sendType == type);
  if (alike && mayRun() && exchange(planFor(MpiPlan.Alltoall, comm, count, type), data, into, true)) return SUCCESS;
  return host.MPI_Alltoall(data, sendCount, sendType, into, count, type, comm);
}

function reduceInto(plan: usize, data: usize, into: usize): bool {
  return data != into && repeatReduction(plan, into, data == host.IN_PLACE ? into : data);
}

/** The step of host/collectives/parts.ts in which every part rides, with a part for `each` rank or one for all. */
function exchange(plan: usize, data: usize, into: usize, each: bool): bool {
  if (plan == 0 || data == into) return false;
  const port = guest.port;
  const cell = load<usize>(plan + Plan.Address);
  const size = sizeOfTeam(cell);
  const header = v128.load(plan + Plan.Header);
  const bytes = load<usize>(plan + Plan.Header + Slot.Total);
  const pitch = Slot.Data + ((bytes + 7) & -8);
  let rank = 0;
  while (memberOf(cell, rank) != guest.image) rank++;
  if (data == host.IN_PLACE) data = each ? into : into + rank * bytes;
  if (!isOwn(into, size * bytes) || !isOwn(data, each ? size * bytes : bytes)) return false;

  const slots = each ? size - 1 : 1;
  for (let hop = 1; hop <= slots; hop++) {
    const slot = port + Port.Partials + (hop - 1) * pitch;
    v128.store(slot, header);
    move(1, slot + Slot.Data, 1, each ? data + ((rank + hop) % size) * bytes : data, 1, bytes);
  }
  if (!give(port, cell, load<i32>(plan + Plan.Low), load<i32>(plan + Plan.High), port + Port.Partials, slots * pitch))
    return false;
  for (let from = 0; from < size; from++) {
    const record = nextRecord(port, cell, from);
    if (load<u32>(record + Step.Info) >> 8 != slots * pitch) return false;
    if (v128.any_true(v128.xor(v128.load(record + Step.Payload), header))) return false;
  }
  move(1, into + rank * bytes, 1, each ? data + rank * bytes : data, 1, bytes);
  for (let hop = 1; hop < size; hop++) {
    const from = (rank + size - hop) % size;
    const slot = nextRecord(port, cell, from) + Step.Payload + (each ? (hop - 1) * pitch : 0);
    move(1, into + from * bytes, 1, slot + Slot.Data, 1, bytes);
  }
  finishStep(cell);
  return true;
}
