// Sends in every mode, receives, and probes.

import { copyBytes } from "../../../transport/copy/bytes.js";
import { Views } from "../../../transport/memory/views.js";
import { protect } from "../../base/call.js";
import { matcher } from "../../p2p/messages.js";
import { ANY, envelopeOf, type Message } from "../../p2p/request.js";
import { bytesOf, offerOf, Receive, startSend, type Send } from "../../p2p/transfers.js";
import { self } from "../../rma/image.js";
import { Access } from "../../rma/observer.js";
import { ErrorClass, MessageHandle, Sentinel } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { checkResult, readInt, writeInt } from "../base/memory.js";
import { HandleKind, Handles, offerErrorOwner, type Procedures } from "../base/objects.js";
import { progressOnce, progressUntil } from "../base/progress.js";
import { failMisfit, itemsOf, RECEIVE_BUFFER, SEND_BUFFER, Temporaries, type TypedBuffer } from "../datatypes/items.js";
import { bufferedSend } from "./buffered.js";
import { communicatorOf, type Communicator } from "./communicator.js";
import { complete, COMPLETED, Request, requests, startRequest, type Operation } from "./requests.js";
import { checkStatuses, fillEmptyStatus, fillStatus, STATUS_BYTES } from "./status.js";
import { describeRoute, describeWanted } from "./unreceived.js";

/** Only the checker tells a ready send from a standard one. */
const enum Mode {
  Standard,
  Ready,
  Synchronous,
  Buffered,
}

/** In the place of a world image, for MPI_PROC_NULL. */
const NOBODY = -2;

const FROM_NOBODY: Operation = {
  ...COMPLETED,
  cancel() {},
  conclude: (status) => fillEmptyStatus(status, Sentinel.PROC_NULL),
};

/** What MPI_Mprobe has taken out of matching. */
interface HeldMessage {
  readonly communicator: Communicator;
  readonly message: Message;
  readonly observed: string | undefined;
}

export const heldMessages = new Handles<HeldMessage>(
  HandleKind.Message,
  "message",
  ErrorClass.ERR_ARG,
  MessageHandle.MESSAGE_NULL,
  "MPI_MESSAGE_NULL",
);

class SendOperation implements Operation {
  constructor(
    readonly owner: Communicator,
    private readonly send: Send,
    private readonly mode: Mode,
  ) {}

  get done(): boolean {
    return this.send.done;
  }

  describe(): string {
    const route = `to ${describeRoute(this.owner, this.send.to, this.send.tag)}`;
    return this.mode === Mode.Synchronous ? route : `${route} (a send may wait for its receive)`;
  }

  conclude(status: number): void {
    if (this.mode === Mode.Synchronous && !this.send.cancelled) self.observer?.acknowledged?.(this.send.to);
    fillEmptyStatus(status, Sentinel.ANY_SOURCE, this.send.cancelled);
  }

  cancel(): void {
    this.send.cancel();
  }
}

class ReceiveOperation extends Receive implements Operation {
  constructor(
    readonly owner: Communicator,
    override readonly into: TypedBuffer,
  ) {
    super(into);
  }

  describe(): string {
    return describeWanted(this.owner, this.from, this.tag);
  }

  conclude(status: number): void {
    if (this.cancelled) return fillEmptyStatus(status, Sentinel.ANY_SOURCE, true);
    if (this.observed !== undefined) this.tellObserver(this.observed, status);
    if (status !== 0) fillStatus(status, this.owner.rankOf(this.from), this.tag, this.refused ? 0 : this.bytes);
    if (this.refused) failMisfit(this, this.into, `${describeRoute(this.owner, this.from, this.tag)},`);
  }

  private tellObserver(message: string, status: number): void {
    const { owner, from, tag, into } = this;
    const place = status === 0 ? undefined : ([status, status + STATUS_BYTES] as const);
    const receipt = { receive: this, context: owner.context, from, tag, into: into.buffer, status: place };
    self.observer!.received!(message, receipt);
    this.observed = undefined;
  }
}

function destinationOf(communicator: Communicator, rank: number, tag: number): number {
  if (tag < 0)
    failWith(
      ErrorClass.ERR_TAG,
      `the tag is ${tag === Sentinel.ANY_TAG ? "MPI_ANY_TAG" : tag}, and a send needs one from 0 up`,
    );
  return rank === Sentinel.PROC_NULL ? NOBODY : communicator.imageOf(rank, "the destination");
}

function sourceOf(communicator: Communicator, rank: number): number {
  if (rank === Sentinel.ANY_SOURCE) return ANY;
  return rank === Sentinel.PROC_NULL ? NOBODY : communicator.imageOf(rank, "the source");
}

function wantedTag(tag: number): number {
  if (tag >= 0) return tag;
  return tag === Sentinel.ANY_TAG
    ? ANY
    : failWith(ErrorClass.ERR_TAG, `the tag is ${tag}, which is negative and not MPI_ANY_TAG`);
}

/** Tells the checker of a buffer that a request uses until it is complete, or a blocking call just now. */
export function observe(items: TypedBuffer, access: Access, request: Request | null): void {
  const { buffer } = items;
  items.showChecker();
  if (request === null) self.observer?.local?.(buffer, access);
  else self.observer?.lent?.(request, buffer, access);
}

function send(
  mode: Mode,
  communicator: Communicator,
  data: TypedBuffer,
  to: number,
  tag: number,
  request: Request | null,
): Operation {
  if (to === NOBODY) return COMPLETED;
  if (self.observer !== null) observe(data, Access.Read, request);
  if (mode === Mode.Buffered) return (bufferedSend(communicator, data, to, tag), COMPLETED);
  if (mode === Mode.Ready) self.observer?.ready?.();
  // The checker lets no standard send buffer, so a program that relies on that deadlocks.
  const synchronous = mode === Mode.Synchronous || (mode === Mode.Standard && self.observer?.mistake !== undefined);
  const offered = startSend(to, communicator.context, tag, data, synchronous);
  return offered === null ? COMPLETED : new SendOperation(communicator, offered, mode);
}

export function receive(
  communicator: Communicator,
  into: TypedBuffer,
  from: number,
  tag: number,
  request: Request | null,
): Operation {
  if (from === NOBODY) return FROM_NOBODY;
  if (self.observer !== null && request !== null) observe(into, Access.Write, request);
  else if (self.observer !== null) into.showChecker();
  const operation = new ReceiveOperation(communicator, into);
  // A blocking receive first spins for its message, and reads a short one where its sender wrote it.
  const message =
    request === null && self.observer === null ? matcher.probe(communicator.context, from, tag) : undefined;
  if (message === undefined) return operation.post(communicator.context, from, tag);
  protect(() => operation.take(message));
  matcher.remove(message);
  return operation;
}

function completeReceive(operation: Operation, status: number): void {
  complete(operation, status);
  if (self.observer !== null && operation instanceof ReceiveOperation) observeArrival(operation);
}

function observeArrival({ into, bytes }: ReceiveOperation): void {
  observe(bytes === into.bytes ? into : into.slice(0, Math.floor(bytes / into.datatype.size)), Access.Write, null);
}

/** The two buffers of MPI_Sendrecv are in use at one time, and so may share no byte. */
function observeTogether(data: TypedBuffer, into: TypedBuffer): void {
  const sending = new Request();
  observe(data, Access.Read, sending);
  observe(into, Access.Write, null);
  self.observer!.finished?.(sending);
}

type Starter = (request: Request | null) => Operation;
type Arguments = [pointer: number, count: number, type: number, peer: number, tag: number, comm: number];

function sender(mode: Mode, ...[pointer, count, type, destination, tag, comm]: Arguments): Starter {
  const communicator = communicatorOf(comm);
  const data = itemsOf(pointer, count, type, SEND_BUFFER);
  const to = destinationOf(communicator, destination, tag);
  return (request) => send(mode, communicator, data, to, tag, request);
}

function receiver(...[pointer, count, type, source, tag, comm]: Arguments): Starter {
  const communicator = communicatorOf(comm);
  const into = itemsOf(pointer, count, type, RECEIVE_BUFFER);
  const from = sourceOf(communicator, source);
  const wanted = wantedTag(tag);
  return (request) => receive(communicator, into, from, wanted, request);
}

/** The blocking, the non-blocking and the persistent form of a send, such as "Ssend". */
function sendProcedures(name: string, mode: Mode): Procedures {
  return {
    [`MPI_${name}`]: (pointer, count, type, to, tag, comm) =>
      complete(sender(mode, pointer, count, type, to, tag, comm)(null), 0),
    [`MPI_I${name.toLowerCase()}`]: (pointer, count, type, to, tag, comm, request) =>
      startRequest(request, sender(mode, pointer, count, type, to, tag, comm)),
    [`MPI_${name}_init`]: (pointer, count, type, to, tag, comm, request) =>
      void requests.give(request, new Request(sender(mode, pointer, count, type, to, tag, comm))),
  };
}

function sendAndReceive(
  communicator: Communicator,
  data: TypedBuffer,
  destination: number,
  sendTag: number,
  into: TypedBuffer,
  source: number,
  tag: number,
  status: number,
): void {
  const to = destinationOf(communicator, destination, sendTag);
  const from = sourceOf(communicator, source);
  const wanted = wantedTag(tag);
  status = checkStatuses(status);
  const overlap = data === into || (data.address >= 0 && into.address >= 0 && data.mayOverlap(into));
  if (overlap && data !== into && self.observer !== null) observeTogether(data, into);
  const temporaries = overlap ? new Temporaries() : null;
  const sending = send(Mode.Standard, communicator, temporaries?.packed(data) ?? data, to, sendTag, null);
  const receiving = receive(communicator, into, from, wanted, null);
  complete(sending, 0);
  temporaries?.release();
  completeReceive(receiving, status);
}

/** Without a `flag` it waits. With `handle`, it takes the message out of matching. */
function probe(
  source: number,
  tag: number,
  comm: number,
  flag: number | null,
  handle: number | null,
  status: number,
): void {
  const communicator = communicatorOf(comm);
  const { context } = communicator;
  const [from, wanted] = [sourceOf(communicator, source), wantedTag(tag)];
  status = checkStatuses(status);
  if (handle !== null) checkResult(handle, "the place for the message");
  const hasCome = (): boolean => from === NOBODY || matcher.find(context, from, wanted) !== undefined;
  if (flag === null) progressUntil(hasCome, () => describeWanted(communicator, from, wanted));
  else writeInt(flag, progressOnce(hasCome), "the flag");
  if (from === NOBODY) {
    if (handle !== null) writeInt(handle, MessageHandle.MESSAGE_NO_PROC, "the place for the message");
    return FROM_NOBODY.conclude(status);
  }
  const message = matcher.find(context, from, wanted);
  if (message === undefined) return;
  fillStatus(status, communicator.rankOf(message.from), message.tag, bytesOf(message));
  const observed = self.observer?.matched?.(context, message.from, message.tag, handle === null, offerOf(message));
  if (handle !== null) {
    heldMessages.give(handle, { communicator, message: keep(message), observed });
    matcher.remove(message);
  } else if (observed !== undefined) self.observer!.received!(observed);
}

/** A copy that outlasts the matcher's. */
function keep(message: Message): Message {
  const source = new Views(new ArrayBuffer((message.total + 15) & -16));
  copyBytes(source.bytes, 0, message.source.bytes, message.at, message.total);
  return { ...envelopeOf(message), source, at: 0, alone: true };
}

function receiveHeld(pointer: number, count: number, type: number, handle: number, request: Request | null): Operation {
  const into = itemsOf(pointer, count, type, RECEIVE_BUFFER);
  if (readInt(handle, "the pointer to the message") === MessageHandle.MESSAGE_NO_PROC)
    return (heldMessages.clear(handle), FROM_NOBODY);
  const { communicator, message, observed } = heldMessages.free(handle);
  if (request !== null) observe(into, Access.Write, request);
  const operation = new ReceiveOperation(offerErrorOwner(communicator), into);
  operation.observed = observed;
  return operation.take(message);
}

export function pointToPointProcedures(): Procedures {
  return {
    ...sendProcedures("Send", Mode.Standard),
    ...sendProcedures("Rsend", Mode.Ready),
    ...sendProcedures("Ssend", Mode.Synchronous),
    ...sendProcedures("Bsend", Mode.Buffered),
    MPI_Recv(pointer, count, type, source, tag, comm, status) {
      const start = receiver(pointer, count, type, source, tag, comm);
      status = checkStatuses(status);
      completeReceive(start(null), status);
    },
    MPI_Irecv: (pointer, count, type, source, tag, comm, request) =>
      startRequest(request, receiver(pointer, count, type, source, tag, comm)),
    MPI_Recv_init(pointer, count, type, source, tag, comm, request) {
      requests.give(request, new Request(receiver(pointer, count, type, source, tag, comm)));
    },
    MPI_Sendrecv(data, sendCount, sendType, destination, sendTag, into, count, type, source, tag, comm, status) {
      const communicator = communicatorOf(comm);
      const sent = itemsOf(data, sendCount, sendType, SEND_BUFFER);
      sendAndReceive(
        communicator,
        sent,
        destination,
        sendTag,
        itemsOf(into, count, type, RECEIVE_BUFFER),
        source,
        tag,
        status,
      );
    },
    MPI_Sendrecv_replace(pointer, count, type, destination, sendTag, source, tag, comm, status) {
      const communicator = communicatorOf(comm);
      const items = itemsOf(pointer, count, type, "the buffer");
      sendAndReceive(communicator, items, destination, sendTag, items, source, tag, status);
    },
    MPI_Probe: (source, tag, comm, status) => probe(source, tag, comm, null, null, status),
    MPI_Iprobe: (source, tag, comm, flag, status) => probe(source, tag, comm, flag, null, status),
    MPI_Mprobe: (source, tag, comm, message, status) => probe(source, tag, comm, null, message, status),
    MPI_Improbe: (source, tag, comm, flag, message, status) => probe(source, tag, comm, flag, message, status),
    MPI_Mrecv(pointer, count, type, message, status) {
      status = checkStatuses(status);
      completeReceive(receiveHeld(pointer, count, type, message, null), status);
    },
    MPI_Imrecv: (pointer, count, type, message, request) =>
      startRequest(request, (started) => receiveHeld(pointer, count, type, message, started)),
  };
}
