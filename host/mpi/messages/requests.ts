// Requests, and the calls that complete them.

import { currentVerb } from "../../base/call.js";
import { CoarrayError } from "../../base/errors.js";
import { self } from "../../rma/image.js";
import { ErrorClass, RequestHandle, Sentinel } from "../base/constants.js";
import { asClass, checkCount, classOf, failWith } from "../base/error-classes.js";
import { checkResult, pointers, readInt, readInts, writeInt, writeInts } from "../base/memory.js";
import { HandleKind, Handles, setErrorOwner, type MpiObject, type Procedures } from "../base/objects.js";
import { progressOnce, progressUntil } from "../base/progress.js";
import { checkStatuses, fillEmptyStatus, setStatusError, STATUS_BYTES } from "./status.js";

/** Something that a call has started. */
export interface Operation {
  /** Reading it may not wait. */
  readonly done: boolean;
  /** Whose handler takes its error. */
  readonly owner: MpiObject | null;
  /** For a report of a wait, as in "from rank 1, tag 7". */
  describe(): string;
  /** Once it is done: fills the status, unless that is 0, and throws the operation's error. It may be called twice. */
  conclude(status: number): void;
  cancel?(): void;
  /** The program has finished with it. */
  release?(): void;
}

/** An operation that was complete when its call returned. */
export const COMPLETED: Operation = {
  done: true,
  owner: null,
  describe: () => "",
  conclude: (status) => fillEmptyStatus(status),
};

export class Request {
  /** Null while a persistent request is not active. */
  operation: Operation | null = null;

  /** A persistent request has `restart`. `verb` is the call that made it. */
  constructor(
    readonly restart: ((request: Request) => Operation) | null = null,
    readonly verb = currentVerb(),
  ) {}

  describe(): string {
    return `${this.verb} ${this.operation?.describe() ?? ""}`.trimEnd();
  }
}

class RequestHandles extends Handles<Request> {
  /** Those that were started in Wasm, by the handles that they got there. */
  readonly adopted = new Map<number, Request>();

  override find(handle: number): Request | undefined {
    return super.find(handle) ?? this.adopted.get(handle);
  }

  override remove(handle: number): void {
    if (!this.adopted.delete(handle)) super.remove(handle);
  }
}

export const requests = new RequestHandles(
  HandleKind.Request,
  "request",
  ErrorClass.ERR_REQUEST,
  RequestHandle.REQUEST_NULL,
  "MPI_REQUEST_NULL",
);

const REQUEST = "the pointer to the request";
/** The calls whose requests MPI lets a program free while they are active. */
const FREED_EARLY = /send|recv|Grequest/i;

/** Gives the program a request for what `start` starts. Nothing starts if `pointer` is wrong. */
export function startRequest(pointer: number, start: (request: Request) => Operation): void {
  checkResult(pointer, REQUEST);
  const request = new Request();
  request.operation = start(request);
  requests.give(pointer, request);
}

/** The blocking form of an operation. */
export function complete(operation: Operation, status: number): void {
  if (!operation.done)
    progressUntil(
      () => operation.done,
      () => operation.describe(),
    );
  operation.conclude(status);
}

/** An array of requests that a wait or a test has been given. */
class RequestList {
  private readonly address: number;
  /** By index; null where no operation is active. */
  private readonly requests: (Request | null)[] = [];
  /** All operations before this index are done. */
  private known = 0;

  constructor(
    pointer: number,
    readonly count: number,
  ) {
    this.address = pointers.own(pointer, 4 * checkCount(count), count === 1 ? REQUEST : "the array of requests");
    for (let k = 0; k < count; k++) {
      const handle = this.handleAt(k);
      const request = handle === RequestHandle.REQUEST_NULL ? null : requests.get(handle);
      this.requests.push(request?.operation ? request : null);
    }
  }

  get inactive(): boolean {
    return this.requests.every((request) => request === null);
  }

  readonly allDone = (): boolean => {
    while (this.known < this.count && this.requests[this.known]?.operation!.done !== false) this.known++;
    return this.known === this.count;
  };

  readonly anyDone = (): boolean => this.firstDone() >= 0;

  firstDone(): number {
    return this.requests.findIndex((request) => request?.operation!.done);
  }

  indicesDone(): number[] {
    return this.requests.flatMap((request, k) => (request?.operation!.done ? k : []));
  }

  /** With `blocking`, waits for `ready`; otherwise only says whether it holds. */
  meet(ready: () => boolean, blocking: boolean): boolean {
    if (!blocking) return progressOnce(ready);
    progressUntil(ready, () => {
      const pending = this.requests.filter((request) => request?.operation!.done === false);
      // A hook of the wait may have taken the last message in since `ready` was asked.
      if (pending.length === 0) return "for its requests";
      return `for ${pending[0]!.describe()}${pending.length > 1 ? `, and ${pending.length - 1} more` : ""}`;
    });
    return true;
  }

  /** Ends the operation at `index`, which is done, and throws its error. */
  finish(index: number, status: number): void {
    const request = this.requests[index];
    if (request === null) return void (fillEmptyStatus(status), setStatusError(status, ErrorClass.SUCCESS));
    const operation = request.operation ?? failWith(ErrorClass.ERR_REQUEST, "the array has one request twice");
    request.operation = null;
    if (request.restart === null) {
      requests.remove(this.handleAt(index));
      pointers.data.setInt32(this.address + 4 * index, RequestHandle.REQUEST_NULL, true);
    }
    try {
      operation.conclude(status);
    } catch (error) {
      setErrorOwner(operation.owner);
      throw error;
    } finally {
      self.observer?.finished?.(request);
      operation.release?.();
    }
  }

  /** Ends the operations at `indices`, or all. If any has failed, every status says how its operation went. */
  finishAll(indices: readonly number[] | null, statuses: number): void {
    const count = indices?.length ?? this.count;
    const statusAt = (k: number): number => statuses && statuses + k * STATUS_BYTES;
    let first: CoarrayError | undefined;
    for (let k = 0; k < count; k++) {
      let errorClass: number = ErrorClass.SUCCESS;
      try {
        this.finish(indices === null ? k : indices[k], statusAt(k));
      } catch (error) {
        if (!(error instanceof CoarrayError)) throw error;
        if (first === undefined)
          for (let before = 0; before < k; before++) setStatusError(statusAt(before), errorClass);
        first ??= error;
        errorClass = classOf(error);
      }
      if (first !== undefined) setStatusError(statusAt(k), errorClass);
    }
    if (first === undefined) return;
    asClass(ErrorClass.ERR_IN_STATUS, () => {
      throw first;
    });
  }

  private handleAt(index: number): number {
    return pointers.data.getInt32(this.address + 4 * index, true);
  }
}

/** The `flag` of these four is null in a wait. */
function meet(list: RequestList, ready: () => boolean, flag: number | null): boolean {
  if (flag !== null) checkResult(flag, "the flag");
  const met = list.meet(ready, flag === null);
  if (flag !== null) writeInt(flag, met, "the flag");
  return met;
}

function completeOne(request: number, flag: number | null, status: number): void {
  const list = new RequestList(request, 1);
  status = checkStatuses(status);
  if (meet(list, list.allDone, flag)) list.finish(0, status);
}

function completeAll(count: number, array: number, flag: number | null, statuses: number): void {
  const list = new RequestList(array, count);
  statuses = checkStatuses(statuses, count);
  if (meet(list, list.allDone, flag)) list.finishAll(null, statuses);
}

function completeAny(count: number, array: number, index: number, flag: number | null, status: number): void {
  const list = new RequestList(array, count);
  status = checkStatuses(status);
  writeInt(index, Sentinel.UNDEFINED, "the index");
  const { inactive } = list;
  if (!meet(list, inactive ? list.allDone : list.anyDone, flag)) return;
  if (inactive) return void (fillEmptyStatus(status), setStatusError(status, ErrorClass.SUCCESS));
  const first = list.firstDone();
  writeInt(index, first, "the index");
  list.finish(first, status);
}

function completeSome(count: number, array: number, done: number, into: number, statuses: number, blocking: boolean) {
  const list = new RequestList(array, count);
  writeInt(done, Sentinel.UNDEFINED, "the count");
  if (list.inactive) return;
  // What has come already counts too, or a quick sender would starve the others.
  if (!list.meet(list.anyDone, false) && blocking) list.meet(list.anyDone, true);
  const indices = list.indicesDone();
  statuses = checkStatuses(statuses, indices.length);
  writeInts(into, indices, "the array of indices");
  writeInt(done, indices.length, "the count");
  list.finishAll(indices, statuses);
}

function start(handle: number): void {
  const request = requests.get(handle);
  if (request.restart === null) failWith(ErrorClass.ERR_REQUEST, `the request of ${request.verb} is not persistent`);
  if (request.operation !== null) failWith(ErrorClass.ERR_REQUEST, `the request of ${request.verb} is still active`);
  request.operation = request.restart(request);
}

export const requestProcedures: Procedures = {
  MPI_Wait: (request, status) => completeOne(request, null, status),
  MPI_Test: (request, flag, status) => completeOne(request, flag, status),
  MPI_Waitall: (count, array, statuses) => completeAll(count, array, null, statuses),
  MPI_Testall: (count, array, flag, statuses) => completeAll(count, array, flag, statuses),
  MPI_Waitany: (count, array, index, status) => completeAny(count, array, index, null, status),
  MPI_Testany: (count, array, index, flag, status) => completeAny(count, array, index, flag, status),
  MPI_Waitsome: (count, array, done, indices, statuses) => completeSome(count, array, done, indices, statuses, true),
  MPI_Testsome: (count, array, done, indices, statuses) => completeSome(count, array, done, indices, statuses, false),
  MPI_Request_get_status(handle, flag, status) {
    const operation = (handle === RequestHandle.REQUEST_NULL ? null : requests.get(handle).operation) ?? COMPLETED;
    status = checkStatuses(status);
    const done = progressOnce(() => operation.done);
    writeInt(flag, done, "the flag");
    if (operation === COMPLETED) setStatusError(status, ErrorClass.SUCCESS);
    if (done) operation.conclude(status);
    if (done && operation !== COMPLETED) self.observer?.finished?.(requests.get(handle));
  },
  MPI_Request_free(pointer) {
    const request = requests.free(pointer);
    if (request.operation !== null && !FREED_EARLY.test(request.verb))
      self.observer?.mistake?.(`the request of ${request.verb} is freed, and nothing can tell when it is complete`);
    self.observer?.finished?.(request);
    request.operation?.release?.();
  },
  MPI_Cancel(pointer) {
    const { operation, verb } = requests.get(readInt(pointer, REQUEST));
    if (operation === null) failWith(ErrorClass.ERR_REQUEST, `the request of ${verb} is not active`);
    if (operation.cancel) operation.cancel();
    else if (operation !== COMPLETED) failWith(ErrorClass.ERR_REQUEST, `the request of ${verb} cannot be cancelled`);
  },
  MPI_Start: (request) => start(readInt(request, REQUEST)),
  MPI_Startall: (count, array) => readInts(array, checkCount(count), "the array of requests").forEach(start),
};
