// The calls that move data to and from a window, for every case. direct.ts has quicker ones for the common cases.

import { OpCode } from "../../../transport/memory/types.js";
import { COMPLETED as ARRIVED, type PendingGet as StartedGet } from "../../../transport/shm/remote-segment.js";
import { self } from "../../rma/image.js";
import { Access } from "../../rma/observer.js";
import { get, put, putBytes, startGet } from "../../rma/transfer.js";
import { ErrorClass, Sentinel } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import type { Procedures } from "../base/objects.js";
import { committedType } from "../datatypes/datatype.js";
import { bytesAt, itemsOf, type TypedBuffer } from "../datatypes/items.js";
import { COMPLETED, startRequest, type Operation, type Request } from "../messages/requests.js";
import {
  accumulate,
  accumulatorOf,
  checkOperands,
  checkSwappable,
  compareAndSwap,
  isKernelType,
} from "./accumulates.js";
import { admitOperator, admitSwap, admitTransfer, aliasOf } from "./direct.js";
import { bufferAs, checkFit, fillStart, layoutAs, unitOf } from "./sides.js";
import { windowOf, type TargetItems, type Window } from "./window.js";

const ORIGIN = "the origin buffer";
const RESULT = "the result buffer";
const TARGET = "the target";

/** The arguments that name the target's side. */
type TargetArguments = [rank: number, displacement: number, count: number, type: number];

/** What a call does at its target, and with which of the origin's buffers. */
type Use = readonly [access: Access, reads: readonly TypedBuffer[], result: TypedBuffer | null];

/** Runs the transfers of one call. */
function operate(window: Window, remote: TargetItems, use: Use, request: Request | undefined, transfers: () => void) {
  const { observer } = self;
  if (observer?.oneSided === undefined) return transfers();
  const [{ rank, target, items }, [access, reads, result]] = [remote, use];
  const call = {
    window: window.handle,
    target: window.group.images[rank],
    image: target.image,
    layout: items.elements.layout,
    access,
    basic: access >= Access.AtomicRead ? (items.datatype.basic ?? null) : null,
    reads: reads.map(({ elements }) => elements),
    result: result?.elements,
    request,
  };
  for (const buffer of [...reads, result]) buffer?.showChecker();
  if (window.epochs.fenced) window.showUse(call.target, false);
  observer.oneSided(call, transfers);
}

function putItems(window: Window, origin: TypedBuffer, where: TargetArguments, request?: Request): Operation {
  if (where[0] === Sentinel.PROC_NULL) return COMPLETED;
  const remote = window.reach(...where);
  const { target, items } = remote;
  checkFit(origin, ORIGIN, items, TARGET);
  if (origin.bytes === 0) return COMPLETED;
  const unit = unitOf(items, origin);
  const layout = layoutAs(unit, items);
  const source = bufferAs(unit, origin);
  admitTransfer(origin, source.layout, items, layout);
  const alias = aliasOf(target.image, layout);
  if (alias !== null) self.mover.copy(alias, 0, source, 0, source.layout.length);
  else {
    operate(window, remote, [Access.Write, [origin], null], request, () => {
      if (layout.contiguous && origin.address >= 0) putBytes(target, layout.offset, origin.address, origin.bytes, null);
      else put(target, layout, source, null, null);
    });
  }
  // A flush in Wasm orders only the puts that Wasm has made.
  self.memory.fence();
  return COMPLETED;
}

function getItems(window: Window, origin: TypedBuffer, where: TargetArguments, request?: Request): Operation {
  if (where[0] === Sentinel.PROC_NULL) return COMPLETED;
  const remote = window.reach(...where);
  const { target, items } = remote;
  checkFit(items, TARGET, origin, ORIGIN);
  if (items.bytes === 0) return COMPLETED;
  const unit = unitOf(items, origin);
  const layout = layoutAs(unit, items);
  let started: StartedGet = ARRIVED;
  const into = origin.bytes === items.bytes ? bufferAs(unit, origin) : null;
  if (into !== null) admitTransfer(origin, into.layout, items, layout);
  const alias = into && aliasOf(target.image, layout);
  if (alias !== null) {
    self.mover.copy(into!, 0, alias, 0, layout.length);
    target.confirmRead();
  } else {
    operate(window, remote, [Access.Read, [], origin], request, () => {
      if (into !== null) started = startGet(target, layout, into);
      else fillStart(origin, items.bytes, unit, (buffer) => get(target, layout, buffer));
    });
  }
  if (started === ARRIVED) return COMPLETED;
  window.gets.add(started);
  // The data comes whatever the target's program does, so even a test may wait for it.
  return { ...COMPLETED, owner: window, conclude: (status) => (window.finishGet(started), COMPLETED.conclude(status)) };
}

/** `source` is the origin's buffer, count and type, which MPI_NO_OP leaves unread. */
function accumulateItems(
  window: Window,
  source: [pointer: number, count: number, type: number],
  result: TypedBuffer | null,
  where: TargetArguments,
  op: number,
  request?: Request,
): Operation {
  const operator = accumulatorOf(op);
  const reads = operator.code === OpCode.Keep;
  if (reads && result === null) failWith(ErrorClass.ERR_OP, "MPI_NO_OP is only for the calls that fetch");
  const origin = reads ? bytesAt(0, 0) : itemsOf(...source, ORIGIN);
  if (where[0] === Sentinel.PROC_NULL) return COMPLETED;
  const remote = window.reach(...where);
  const { items } = remote;
  checkFit(origin, ORIGIN, items, TARGET);
  if (result !== null) checkFit(items, TARGET, result, RESULT);
  checkOperands(operator, origin, items);
  if ((result === null ? origin : items).bytes === 0) return COMPLETED;
  const applied = reads || origin.bytes > 0;
  if (applied && isKernelType(items.datatype) && !operator.logical) admitOperator(items.datatype, operator);
  const use: Use = [reads ? Access.AtomicRead : Access.AtomicWrite, [origin], result];
  operate(window, remote, use, request, () =>
    accumulate(window, remote, operator, origin, result, request !== undefined),
  );
  return COMPLETED;
}

export const communicationProcedures: Procedures = {
  MPI_Put(origin, count, type, rank, displacement, targetCount, targetType, win) {
    putItems(windowOf(win), itemsOf(origin, count, type, ORIGIN), [rank, displacement, targetCount, targetType]);
  },
  MPI_Rput(origin, count, type, rank, displacement, targetCount, targetType, win, handle) {
    const window = windowOf(win);
    const items = itemsOf(origin, count, type, ORIGIN);
    startRequest(handle, (request) => putItems(window, items, [rank, displacement, targetCount, targetType], request));
  },
  MPI_Get(origin, count, type, rank, displacement, targetCount, targetType, win) {
    getItems(windowOf(win), itemsOf(origin, count, type, ORIGIN), [rank, displacement, targetCount, targetType]);
  },
  MPI_Rget(origin, count, type, rank, displacement, targetCount, targetType, win, handle) {
    const window = windowOf(win);
    const items = itemsOf(origin, count, type, ORIGIN);
    startRequest(handle, (request) => getItems(window, items, [rank, displacement, targetCount, targetType], request));
  },
  MPI_Accumulate(origin, count, type, rank, displacement, targetCount, targetType, op, win) {
    accumulateItems(windowOf(win), [origin, count, type], null, [rank, displacement, targetCount, targetType], op);
  },
  MPI_Raccumulate(origin, count, type, rank, displacement, targetCount, targetType, op, win, handle) {
    const window = windowOf(win);
    const where: TargetArguments = [rank, displacement, targetCount, targetType];
    startRequest(handle, (request) => accumulateItems(window, [origin, count, type], null, where, op, request));
  },
  MPI_Get_accumulate(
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
  ) {
    const window = windowOf(win);
    const into = itemsOf(result, resultCount, resultType, RESULT);
    accumulateItems(window, [origin, count, type], into, [rank, displacement, targetCount, targetType], op);
  },
  MPI_Rget_accumulate(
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
    handle,
  ) {
    const window = windowOf(win);
    const into = itemsOf(result, resultCount, resultType, RESULT);
    const where: TargetArguments = [rank, displacement, targetCount, targetType];
    startRequest(handle, (request) => accumulateItems(window, [origin, count, type], into, where, op, request));
  },
  MPI_Fetch_and_op(origin, result, type, rank, displacement, op, win) {
    const window = windowOf(win);
    const datatype = committedType(type);
    if (!datatype.predefined) failWith(ErrorClass.ERR_TYPE, `the type must be predefined, not ${datatype.describe()}`);
    const into = rank === Sentinel.PROC_NULL ? null : itemsOf(result, 1, type, RESULT);
    if (into !== null) accumulateItems(window, [origin, 1, type], into, [rank, displacement, 1, type], op);
  },
  MPI_Compare_and_swap(origin, compare, result, type, rank, displacement, win) {
    const window = windowOf(win);
    checkSwappable(committedType(type));
    if (rank === Sentinel.PROC_NULL) return;
    const value = itemsOf(origin, 1, type, ORIGIN);
    const expected = itemsOf(compare, 1, type, "the compare buffer");
    const into = itemsOf(result, 1, type, RESULT);
    const remote = window.reach(rank, displacement, 1, type);
    if (isKernelType(into.datatype)) admitSwap(into.datatype);
    const use: Use = [Access.AtomicWrite, [value, expected], into];
    operate(window, remote, use, undefined, () => compareAndSwap(window, remote, value, expected, into));
  },
};
