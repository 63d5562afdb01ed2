// The JavaScript half of assembly/mpi-messages.ts: it makes the plans of communicators and datatypes, and adopts the
// requests that have been started there.

import { Plan } from "../../assembly/alias-table.js";
import {
  Entry,
  EntryState,
  MOST_ENTRIES,
  MOST_LISTS,
  MpiPlan,
  RankList,
  RequestTable,
} from "../../assembly/mpi-message-table.js";
import { SIZE } from "../../transport/memory/types.js";
import { plans } from "../abi/plans.js";
import { self } from "../rma/image.js";
import { RequestHandle, Sentinel, SpecialAddress } from "./base/constants.js";
import { allocate, pointers } from "./base/memory.js";
import { OUTSTANDING, progressOnce } from "./base/progress.js";
import { datatypes, MIXED_STAMP } from "./datatypes/datatype.js";
import { TypedBuffer } from "./datatypes/items.js";
import { phase, Phase } from "./environment.js";
import { communicators, type Communicator } from "./messages/communicator.js";
import { receive } from "./messages/point-to-point.js";
import { COMPLETED, Request, requests, type Operation } from "./messages/requests.js";
import { fillStatus } from "./messages/status.js";

/** Wasm gets handles in blocks of this many, from the numbers that have this in their top five bits. */
const BLOCK = 2 ** 16;
const KIND = 14;
const BLOCKS = 2 ** 27 / BLOCK;

/** 0 where the ports are not mapped. */
let table = 0;
let block = -1;
/** The oldest packet at the latest `progress`. */
let latestHead = 0;
/** The addresses of rank lists. */
const lists = new Map<Communicator, number>();

export function messageImports(): WebAssembly.ModuleImports {
  if (plans !== undefined) {
    table = allocate(RequestTable.Bytes, "MPI's table of requests").address;
    self.endpoint.beforePump = adoptRequests;
  }
  const { ANY_SOURCE, ANY_TAG, PROC_NULL } = Sentinel;
  const { REQUEST_NULL } = RequestHandle;
  const { IN_PLACE } = SpecialAddress;
  return { table, ANY_SOURCE, ANY_TAG, PROC_NULL, REQUEST_NULL, IN_PLACE, admitCommunicator, admitDatatype, progress };
}

/** To take packets in is to adopt Wasm's requests, so an inbox that Wasm is emptying is left to it. */
function progress(): void {
  const { inbox } = self.endpoint;
  const head = inbox.peek();
  const isNeglected = head !== 0 && head === latestHead;
  latestHead = head;
  if (phase === Phase.Running && (isNeglected || OUTSTANDING.hasWork())) progressOnce(() => true);
}

/** Makes ordinary requests of those that Wasm has started, under the same handles, and lets it start more. */
export function adoptRequests(): void {
  if (table === 0) return;
  const { words } = self.memory;
  const at = table >>> 2;
  const count = words[at + RequestTable.Count / 4];
  if (count > 0) {
    const base = words[at + RequestTable.Base / 4];
    words[at + RequestTable.Base / 4] += count;
    words[at + RequestTable.Count / 4] = words[at + RequestTable.Oldest / 4] = words[at + RequestTable.Live / 4] = 0;
    for (let k = 0; k < count; k++) adopt(base + k, table + RequestTable.Entries + k * Entry.Bytes);
  }
  if (words[at + RequestTable.Base / 4] + MOST_ENTRIES > words[at + RequestTable.Limit / 4]) takeBlock();
}

function adopt(handle: number, entry: number): void {
  const field = (offset: Entry): number => pointers.data.getInt32(entry + offset, true);
  const state = field(Entry.State);
  if (state === EntryState.Completed) return;
  const request = new Request(null, state === EntryState.Sent ? "MPI_Isend" : "MPI_Irecv");
  const [from, tag] = [field(Entry.From), field(Entry.Tag)];
  if (state === EntryState.Posted) {
    const into = new TypedBuffer(field(Entry.Buffer) >>> 0, field(Entry.Count), datatypes.get(field(Entry.Type)));
    request.operation = receive(communicators.get(field(Entry.Communicator)), into, from, tag, request);
  } else request.operation = state === EntryState.Sent ? COMPLETED : received(from, tag, field(Entry.Length));
  requests.adopted.set(handle, request);
}

function received(source: number, tag: number, bytes: number): Operation {
  return { ...COMPLETED, cancel() {}, conclude: (status) => fillStatus(status, source, tag, bytes) };
}

/** A block comes round again after 2^27 requests, and one of its own may have lasted that long. */
function takeBlock(): void {
  block = (block + 1) % BLOCKS;
  const base = KIND * 2 ** 27 + block * BLOCK;
  const inUse = [...requests.adopted.keys()].some((handle) => handle >= base && handle < base + BLOCK);
  self.memory.words.set([base, inUse ? base : base + BLOCK], (table + RequestTable.Base) / 4);
}

function admitCommunicator(handle: number): void {
  const communicator = communicators.find(handle);
  if (communicator === undefined || phase !== Phase.Running) return;
  const list = lists.get(communicator) ?? writeList(communicator);
  const plan = plans!.open([MpiPlan.Communicator, handle]);
  plans!.set(plan, Plan.Address, list);
  plans!.set(plan, Plan.Length, communicator.peers.length);
  pointers.data.setFloat64(plan + Plan.Context, communicator.context, true);
}

function writeList(communicator: Communicator): number {
  if (lists.size === MOST_LISTS) {
    adoptRequests();
    plans!.forget();
    lists.clear();
  }
  const list = table + RequestTable.Lists + lists.size * RankList.Bytes;
  communicator.peers.forEach((image, rank) => {
    self.memory.bytes[list + RankList.ImageOfRank + rank] = image;
    self.memory.bytes[list + RankList.RankOfImage + image] = rank;
  });
  lists.set(communicator, list);
  return list;
}

/** The plan has no unit unless an item is one row, from its address on, and any part of it has one stamp. */
function admitDatatype(handle: number): void {
  const type = datatypes.find(handle);
  if (type === undefined || !type.committed) return;
  const plan = plans!.open([MpiPlan.Datatype, handle]);
  if (
    type.size === 0 ||
    Math.max(type.size, type.extent) >= 2 ** 31 ||
    (type.definition.signature.mixed && !type.untyped)
  )
    return;
  const { stamp, elements } = new TypedBuffer(0, 1, type);
  const { contiguous, offset, strides, high } = elements.layout;
  const isRow = contiguous ? type.size === type.extent : strides.length === 1 && strides[0] > 0 && high < 2 ** 31;
  if (!isRow || offset !== 0 || stamp >= MIXED_STAMP) return;
  plans!.set(plan, Plan.Length, type.size);
  plans!.set(plan, Plan.Stamp, stamp);
  plans!.set(plan, Plan.Unit, contiguous ? 1 : SIZE[elements.layout.type]);
  plans!.set(plan, Plan.Stride, contiguous ? 1 : strides[0]);
}
