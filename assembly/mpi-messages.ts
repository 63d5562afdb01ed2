// MPI's short messages, where the ports are mapped. Any other call, and any that is wrong or is not over soon, goes to the
// JavaScript procedure of the same name.
//
// The receives that wait here are younger than all that the matcher has, and no unexpected message fits one. That holds
// since JavaScript adopts them, in order, before it runs a procedure or takes a packet in.

import { Plan } from "./alias-table";
import * as guest from "./guest-host";
import { isOwn } from "./guest-memory";
import { planFor, portOf } from "./guest-plans";
import { commitPacket, peekPacket, popPacket, reservePacket } from "./inbox";
import { findUnexpected, fits, isUnclaimed, keepPacket, keepsMessages, removeFound } from "./matcher";
import { move } from "./move";
import * as host from "./mpi-message-host";
import { Entry, EntryState, MOST_ENTRIES, MpiPlan, RankList, RequestTable, StatusField } from "./mpi-message-table";
import { isCalm, mayWaitOn, tellOfRoom, turnsOf } from "./patience";
import { Matching, Packet, Ring } from "./port";
import { hasBody } from "./quick-messages";

export const SUCCESS = 0;
/** One call in so many lets JavaScript make progress, or a loop of such calls could starve a long message. */
const CALLS_PER_POLL = 1024;
/** In the place of a world image. */
const NOBODY = -2;
const WRONG = -3;

let calls = 0;

// What `useCommunicator` and `useBuffer` have found. A plan itself lasts only until the next is made.
let context: f64 = 0;
let ranks: u32 = 0;
let list: usize = 0;
let length: usize = 0;
let stamp: i32 = 0;
let unit: usize = 0;
let stride: usize = 0;

export function MPI_Send(data: usize, count: i32, type: i32, rank: i32, tag: i32, comm: i32): i32 {
  if (mayRun() && useCommunicator(comm) && send(data, count, type, rank, tag)) return SUCCESS;
  return host.MPI_Send(data, count, type, rank, tag, comm);
}

export function MPI_Isend(data: usize, count: i32, type: i32, rank: i32, tag: i32, comm: i32, request: usize): i32 {
  if (!(mayGiveRequest(request) && useCommunicator(comm) && send(data, count, type, rank, tag))) {
    return host.MPI_Isend(data, count, type, rank, tag, comm, request);
  }
  return giveCompleted(request);
}

export function mayGiveRequest(request: usize): bool {
  return mayRun() && isOwn(request, 4) && hasEntry();
}

/** Ends a call that `mayGiveRequest` has allowed, and whose operation is over. */
export function giveCompleted(request: usize): i32 {
  store<i32>(entryAt(field(RequestTable.Count)) + Entry.State, EntryState.Sent);
  store<i32>(request, addEntry());
  return SUCCESS;
}

export function MPI_Irecv(into: usize, count: i32, type: i32, rank: i32, tag: i32, comm: i32, request: usize): i32 {
  if (!(mayRun() && isOwn(request, 4) && prepare(into, count, type, rank, tag, comm) && post())) {
    return host.MPI_Irecv(into, count, type, rank, tag, comm, request);
  }
  store<i32>(request, addEntry());
  return SUCCESS;
}

export function MPI_Recv(into: usize, count: i32, type: i32, rank: i32, tag: i32, comm: i32, status: usize): i32 {
  if (mayRun() && areStatuses(status, 1) && prepare(into, count, type, rank, tag, comm) && receive(status))
    return SUCCESS;
  return host.MPI_Recv(into, count, type, rank, tag, comm, status);
}

export function MPI_Sendrecv(
  data: usize,
  sendCount: i32,
  sendType: i32,
  to: i32,
  sendTag: i32,
  into: usize,
  count: i32,
  type: i32,
  from: i32,
  tag: i32,
  comm: i32,
  status: usize,
): i32 {
  const fit = mayRun() && areStatuses(status, 1) && prepare(into, count, type, from, tag, comm);
  if (fit && send(data, sendCount, sendType, to, sendTag)) {
    if (receive(status)) return SUCCESS;
    to = host.PROC_NULL;
    sendCount = 0;
  }
  return host.MPI_Sendrecv(data, sendCount, sendType, to, sendTag, into, count, type, from, tag, comm, status);
}

export function MPI_Wait(request: usize, status: usize): i32 {
  return completeAll(1, request, status) ? SUCCESS : host.MPI_Wait(request, status);
}

export function MPI_Waitall(count: i32, requests: usize, statuses: usize): i32 {
  return completeAll(count, requests, statuses) ? SUCCESS : host.MPI_Waitall(count, requests, statuses);
}

/** Starts every call. */
export function mayRun(): bool {
  if (guest.ports == 0 || !isCalm(guest.port)) return false;
  if (++calls % CALLS_PER_POLL == 0) host.progress();
  return true;
}

function useCommunicator(handle: i32): bool {
  let plan = planFor(MpiPlan.Communicator, handle);
  if (plan == 0) {
    host.admitCommunicator(handle);
    if ((plan = planFor(MpiPlan.Communicator, handle)) == 0) return false;
  }
  context = load<f64>(plan + Plan.Context);
  ranks = load<u32>(plan + Plan.Length);
  list = load<usize>(plan + Plan.Address);
  return true;
}

/** The data is `length` bytes, in units that lie `stride` apart. A type with gaps serves for one item alone. */
function useBuffer(address: usize, count: i32, handle: i32): bool {
  let plan = planFor(MpiPlan.Datatype, handle);
  if (plan == 0) {
    host.admitDatatype(handle);
    if ((plan = planFor(MpiPlan.Datatype, handle)) == 0) return false;
  }
  const bytes = u64(u32(count)) * u64(load<u32>(plan + Plan.Length));
  length = usize(bytes);
  stamp = load<i32>(plan + Plan.Stamp);
  unit = load<usize>(plan + Plan.Unit);
  stride = load<usize>(plan + Plan.Stride);
  if (unit == 0 || bytes > u64(i32.MAX_VALUE) || (stride != unit && count > 1)) return false;
  return length == 0 || isOwn(address, (unitsIn(length, unit) - 1) * stride + unit);
}

function unitsIn(bytes: usize, size: usize): usize {
  return bytes >> ctz(size);
}

function imageOf(rank: i32): i32 {
  if (u32(rank) < ranks) return load<u8>(list + RankList.ImageOfRank + usize(rank));
  return rank == host.PROC_NULL ? NOBODY : WRONG;
}

function send(data: usize, count: i32, type: i32, rank: i32, tag: i32): bool {
  const to = imageOf(rank);
  if (to == WRONG || tag < 0 || !useBuffer(data, count, type)) return false;
  if (to == NOBODY) return true;
  const packet = length > usize(Ring.Piece) ? 0 : reservePacket(portOf(to), i32(length));
  if (packet == 0) return false;
  move(unit, packet + Packet.Body, unit, data, stride, unitsIn(length, unit));
  commitPacket(portOf(to), packet, context, guest.image, tag, length == 0 ? 0 : stamp, u32(length));
  return true;
}

/** Checks a receive, and writes it into the next entry, which does not count yet. */
function prepare(into: usize, count: i32, type: i32, rank: i32, tag: i32, comm: i32): bool {
  if (!useCommunicator(comm) || !useBuffer(into, count, type) || !hasEntry()) return false;
  const from = rank == host.ANY_SOURCE ? Matching.Any : imageOf(rank);
  if (from == WRONG || (tag < 0 && tag != host.ANY_TAG)) return false;
  const entry = entryAt(field(RequestTable.Count));
  store<i32>(entry + Entry.State, EntryState.Posted);
  store<usize>(entry + Entry.Buffer, into);
  store<i32>(entry + Entry.Count, count);
  store<i32>(entry + Entry.Type, type);
  store<i32>(entry + Entry.Communicator, comm);
  store<i32>(entry + Entry.From, from);
  store<i32>(entry + Entry.Tag, tag < 0 ? Matching.Any : tag);
  store<usize>(entry + Entry.Length, length);
  store<f64>(entry + Entry.Context, context);
  store<i32>(entry + Entry.Stamp, stamp);
  store<usize>(entry + Entry.Unit, unit);
  store<usize>(entry + Entry.Stride, stride);
  store<usize>(entry + Entry.List, list);
  if (from == NOBODY) setReceived(entry, host.PROC_NULL, host.ANY_TAG, 0);
  return true;
}

/** Gives the prepared receive its unexpected message, if there is one. Returns false if JavaScript must do that. */
function post(): bool {
  const port = guest.port;
  const entry = entryAt(field(RequestTable.Count));
  if (!isPosted(entry)) return true;
  const wanted = load<f64>(entry + Entry.Context);
  const node = findUnexpected(port, wanted, load<i32>(entry + Entry.From), load<i32>(entry + Entry.Tag));
  if (node == 0) return !keepsMessages(port, wanted);
  if (!hasBody(port, node) || !deliver(entry, node)) return false;
  removeFound(port);
  return true;
}

/** Completes the prepared receive, which never gets a handle. */
function receive(status: usize): bool {
  const count = field(RequestTable.Count);
  if (!post() || !awaitEntry(entryAt(count), count + 1)) return false;
  fillStatus(entryAt(count), status);
  return true;
}

function completeAll(count: i32, requests: usize, statuses: usize): bool {
  if (!mayRun() || field(RequestTable.Count) == 0 || u32(count) > 4 * u32(MOST_ENTRIES)) return false;
  if (!isOwn(requests, 4 * count) || !areStatuses(statuses, count)) return false;
  const end = requests + 4 * usize(count);
  // Handles that rise cannot name one request twice. Others are compared pair by pair.
  for (let at = requests, highest = -1; at < end; at += 4) {
    if (load<i32>(at) == host.REQUEST_NULL) continue;
    const index = load<i32>(at) - field(RequestTable.Base);
    if (u32(index) >= u32(field(RequestTable.Count)) || load<i32>(entryAt(index)) == EntryState.Completed) return false;
    if (index > highest) highest = index;
    else for (let earlier = requests; earlier < at; earlier += 4) if (load<i32>(earlier) == load<i32>(at)) return false;
  }
  for (let at = requests; at < end; at += 4) {
    if (load<i32>(at) != host.REQUEST_NULL && !awaitEntry(entryOf(load<i32>(at)), field(RequestTable.Count)))
      return false;
  }
  for (let at = requests; at < end; at += 4, statuses += statuses == 0 ? 0 : StatusField.Bytes) complete(at, statuses);
  if (field(RequestTable.Live) == 0) {
    setField(RequestTable.Base, field(RequestTable.Base) + field(RequestTable.Count));
    setField(RequestTable.Count, 0);
    setField(RequestTable.Oldest, 0);
  }
  return true;
}

function complete(request: usize, status: usize): void {
  if (load<i32>(request) == host.REQUEST_NULL) {
    fillStatus(0, status);
    if (status != 0) store<i32>(status + StatusField.Error, SUCCESS);
    return;
  }
  const entry = entryOf(load<i32>(request));
  fillStatus(load<i32>(entry + Entry.State) == EntryState.Sent ? 0 : entry, status);
  store<i32>(entry + Entry.State, EntryState.Completed);
  store<i32>(request, host.REQUEST_NULL);
  setField(RequestTable.Live, field(RequestTable.Live) - 1);
}

/** Takes packets in, for the first `count` entries, until this one has its message. */
function awaitEntry(awaited: usize, count: i32): bool {
  const port = guest.port;
  for (let round = 0; isPosted(awaited);) {
    const packet = peekPacket(port, turnsOf(port));
    if (packet == 0) {
      if (!mayWaitOn(port, round++)) return false;
      continue;
    }
    if (!isUnclaimed(port, packet)) return false;
    const entry = oldestFitting(packet, count);
    if (entry == 0 ? !keepPacket(port, packet) : !deliver(entry, packet)) return false;
    if (entry != 0) popPacket(port);
    tellOfRoom(port);
  }
  return true;
}

function oldestFitting(packet: usize, count: i32): usize {
  let index = field(RequestTable.Oldest);
  while (index < field(RequestTable.Count) && !isPosted(entryAt(index))) index++;
  setField(RequestTable.Oldest, index);
  for (let entry = entryAt(index); entry < entryAt(count); entry += Entry.Bytes) {
    if (!isPosted(entry)) continue;
    if (fits(packet, load<f64>(entry + Entry.Context), load<i32>(entry + Entry.From), load<i32>(entry + Entry.Tag)))
      return entry;
  }
  return 0;
}

/** Returns false for a message that is only offered, or that does not suit the buffer. A stamp of 0 suits any. */
function deliver(entry: usize, packet: usize): bool {
  const bytes = load<usize>(packet + Packet.Total);
  const size = load<usize>(entry + Entry.Unit);
  const sent = load<i32>(packet + Packet.Epoch);
  const own = load<i32>(entry + Entry.Stamp);
  if (sent < 0 || (sent != own && sent != 0 && own != 0)) return false;
  if (bytes > load<usize>(entry + Entry.Length) || (bytes & (size - 1)) != 0) return false;
  const into = load<usize>(entry + Entry.Buffer);
  if (bytes != 0) move(size, into, load<usize>(entry + Entry.Stride), packet + Packet.Body, size, unitsIn(bytes, size));
  const rank = load<u8>(load<usize>(entry + Entry.List) + RankList.RankOfImage + load<usize>(packet + Packet.From));
  setReceived(entry, rank, load<i32>(packet + Packet.Tag), bytes);
  return true;
}

function setReceived(entry: usize, rank: i32, tag: i32, bytes: usize): void {
  store<i32>(entry + Entry.State, EntryState.Received);
  store<i32>(entry + Entry.From, rank);
  store<i32>(entry + Entry.Tag, tag);
  store<usize>(entry + Entry.Length, bytes);
}

/** With no entry, it is the empty status. */
function fillStatus(entry: usize, status: usize): void {
  if (status == 0) return;
  store<i32>(status + StatusField.Source, entry == 0 ? host.ANY_SOURCE : load<i32>(entry + Entry.From));
  store<i32>(status + StatusField.Tag, entry == 0 ? host.ANY_TAG : load<i32>(entry + Entry.Tag));
  store<i32>(status + StatusField.Cancelled, 0);
  store<u64>(status + StatusField.Length, entry == 0 ? 0 : u64(load<u32>(entry + Entry.Length)));
}

function areStatuses(address: usize, count: i32): bool {
  return address == 0 || isOwn(address, count * StatusField.Bytes);
}

function hasEntry(): bool {
  const count = field(RequestTable.Count);
  return count < MOST_ENTRIES && field(RequestTable.Base) + count < field(RequestTable.Limit);
}

/** Counts the next entry, and gives its handle. */
function addEntry(): i32 {
  const index = field(RequestTable.Count);
  setField(RequestTable.Count, index + 1);
  setField(RequestTable.Live, field(RequestTable.Live) + 1);
  return field(RequestTable.Base) + index;
}

function isPosted(entry: usize): bool {
  return load<i32>(entry + Entry.State) == EntryState.Posted;
}

function entryOf(handle: i32): usize {
  return entryAt(handle - field(RequestTable.Base));
}

function entryAt(index: i32): usize {
  return host.table + RequestTable.Entries + usize(index) * Entry.Bytes;
}

function field(offset: RequestTable): i32 {
  return load<i32>(host.table + offset);
}

function setField(offset: RequestTable, value: i32): void {
  store<i32>(host.table + offset, value);
}
