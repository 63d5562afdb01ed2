// Pairs messages with receives, by context, sender and tag, in the order in which each came.
//
// A context's unexpected messages and its posted receives are two lists of nodes. Contexts share these lists by hash, so
// a context needs no opening, and a message may come before its receiver knows of the context.
//
// JavaScript keeps the later part of a list when the nodes run out, and all of it once a search has had to go far.

import { peekPacket, popPacket, writeEnvelope } from "./inbox";
import { move } from "./move";
import { List, Matching, Packet, Port } from "./port";

const BUCKET_BITS: u64 = 9;
const BUCKET_BYTES: usize = 32;

/** Byte offsets in a list, after the offset of its first node. */
const LAST: usize = 4;
/** How many later entries JavaScript keeps. New ones must queue behind those. */
const OVERFLOW: usize = 8;
const LONGEST_SEARCH: i32 = 64;

/** The oldest unexpected message that fits, 0 or `NeedsHost`. It stays until `removeFound`. */
export function findUnexpected(port: usize, context: f64, from: i32, tag: i32): usize {
  return inline.always(search(port, bucketOf(port, context) + List.Unexpected, context, from, tag));
}

/**
 * As `findUnexpected`, and goes on into the ring, spinning for at most `turns`. So a message that is awaited is read
 * where its sender wrote it. It can also give `NeedsHost`.
 */
export function probe(port: usize, context: f64, from: i32, tag: i32, turns: i32): usize {
  const bucket = bucketOf(port, context);
  const node = inline.always(search(port, bucket + List.Unexpected, context, from, tag));
  if (node != 0) return node;
  if (load<i32>(bucket + List.Unexpected + OVERFLOW) != 0) return Matching.NeedsHost;
  for (let packet = peekPacket(port, turns); packet != 0; packet = peekPacket(port, 0)) {
    if (!isUnclaimed(port, packet)) return Matching.NeedsHost;
    if (fits(packet, context, from, tag)) {
      store<u32>(port + Port.Found, 0);
      return packet;
    }
    if (!keepPacket(port, packet)) return Matching.NeedsHost;
  }
  return 0;
}

/** Moves short messages that nobody awaits from the ring to their lists. Gives the first other packet, or 0. */
export function sortPackets(port: usize): usize {
  let packet = peekPacket(port, 0);
  while (packet != 0 && isUnclaimed(port, packet) && keepPacket(port, packet)) packet = peekPacket(port, 0);
  return packet;
}

/** Finds the unexpected message, of any context, that follows the one at `node`; or with 0, the first. Gives 0 at the end. */
export function findFollowing(port: usize, node: usize): usize {
  let bucket = port + Port.Buckets;
  if (node != 0) {
    if (load<u32>(node) != 0) return found(port, load<u32>(node), u32(node - port));
    bucket = bucketOf(port, load<f64>(node + Packet.Context)) + BUCKET_BYTES;
  }
  for (const end = port + Port.Buckets + (BUCKET_BYTES << usize(BUCKET_BITS)); bucket < end; bucket += BUCKET_BYTES) {
    const first = load<u32>(bucket + List.Unexpected);
    if (first != 0) return found(port, first, 0);
  }
  return 0;
}

export function removeFound(port: usize): void {
  if (load<u32>(port + Port.Found) == 0) popPacket(port);
  else unlinkFound(port, List.Unexpected, Port.Unexpected);
}

/** Gives a node for a whole message, whose body the caller fills or keeps; or 0, if the caller must keep all of it. */
export function addUnexpected(port: usize, context: f64, from: i32, tag: i32, epoch: i32, total: u32): usize {
  if (load<i32>(port + Port.Unexpected) == Matching.MostUnexpected || keepsMessages(port, context)) return 0;
  const node = append(port, bucketOf(port, context) + List.Unexpected, Port.Unexpected);
  writeEnvelope(node, context, from, tag, epoch, total);
  return node;
}

/** Whether JavaScript may have unexpected messages of a context. */
export function keepsMessages(port: usize, context: f64): bool {
  return load<i32>(bucketOf(port, context) + List.Unexpected + OVERFLOW) != 0;
}

/** The caller has kept so many more entries of a list. */
export function countOverflow(port: usize, context: f64, list: List, change: i32): void {
  addTo(bucketOf(port, context) + list + OVERFLOW, change);
}

/** Takes the oldest node off the list that `context` uses, and gives it, still whole; or 0. */
export function takeOldest(port: usize, context: f64, list: List): usize {
  const first = load<u32>(bucketOf(port, context) + list);
  if (first == 0) return 0;
  found(port, first, 0);
  unlinkFound(port, list, list == List.Posted ? Port.Posted : Port.Unexpected);
  return port + first;
}

/** Gives the node of a new receive, or 0 if the caller must keep it. No unexpected message fits it. */
export function postReceive(port: usize, context: f64, from: i32, tag: i32): usize {
  const list = bucketOf(port, context) + List.Posted;
  if (load<i32>(port + Port.Posted) == Matching.MostPosted || load<i32>(list + OVERFLOW) != 0) return 0;
  const node = append(port, list, Port.Posted);
  writeEnvelope(node, context, from, tag, 0, 0);
  return node;
}

/** Takes the oldest receive that fits a message off its list, and gives what was its node; or 0 or `NeedsHost`. */
export function claimReceive(port: usize, context: f64, from: i32, tag: i32): usize {
  const node = search(port, bucketOf(port, context) + List.Posted, context, from, tag);
  if (node > usize(Matching.NeedsHost)) unlinkFound(port, List.Posted, Port.Posted);
  return node;
}

export function cancelReceive(port: usize, node: usize): void {
  let before: u32 = 0;
  let next = load<u32>(bucketOf(port, load<f64>(node + Packet.Context)) + List.Posted);
  for (; port + next != node; next = load<u32>(port + next)) before = next;
  found(port, next, before);
  unlinkFound(port, List.Posted, Port.Posted);
}

/** Whether a packet is a whole message that no posted receive wants. */
export function isUnclaimed(port: usize, packet: usize): bool {
  const context = load<f64>(packet + Packet.Context);
  if (context == Matching.Replies || load<u32>(packet + Packet.Length) != load<u32>(packet + Packet.Total))
    return false;
  const list = bucketOf(port, context) + List.Posted;
  if (load<i32>(list + OVERFLOW) != 0) return false;
  return search(port, list, context, load<i32>(packet + Packet.From), load<i32>(packet + Packet.Tag)) == 0;
}

/** Moves the packet at the head of the ring to its list, if a node can hold it. */
export function keepPacket(port: usize, packet: usize): bool {
  const total = load<u32>(packet + Packet.Total);
  if (total > u32(Matching.InlineBytes)) return false;
  const context = load<f64>(packet + Packet.Context);
  const from = load<i32>(packet + Packet.From);
  const node = addUnexpected(
    port,
    context,
    from,
    load<i32>(packet + Packet.Tag),
    load<i32>(packet + Packet.Epoch),
    total,
  );
  if (node == 0) return false;
  move(1, node + Packet.Body, 1, packet + Packet.Body, 1, total);
  popPacket(port);
  return true;
}

/** The one rule of matching. Either side may be the receive, which alone has wildcards. */
export function fits(node: usize, context: f64, from: i32, tag: i32): bool {
  return (
    load<f64>(node + Packet.Context) == context &&
    agree(load<i32>(node + Packet.From), from) &&
    agree(load<i32>(node + Packet.Tag), tag)
  );
}

function agree(a: i32, b: i32): bool {
  return a == b || a == Matching.Any || b == Matching.Any;
}

function search(port: usize, list: usize, context: f64, from: i32, tag: i32): usize {
  let left = LONGEST_SEARCH;
  for (let before: u32 = 0, next = load<u32>(list); next != 0; before = next, next = load<u32>(port + next)) {
    if (left-- == 0) return Matching.NeedsHost;
    if (fits(port + next, context, from, tag)) return found(port, next, before);
  }
  return 0;
}

function found(port: usize, offset: u32, before: u32): usize {
  store<u32>(port + Port.Found, offset);
  store<u32>(port + Port.BeforeFound, before);
  return port + offset;
}

/** `counter` counts the nodes of the list's kind. */
function append(port: usize, list: usize, counter: Port): usize {
  let offset = load<u32>(port + Port.FreeNodes);
  if (offset != 0) store<u32>(port + Port.FreeNodes, load<u32>(port + offset));
  else offset = Port.Nodes + (addTo(port + Port.UsedNodes, 1) - 1) * Matching.NodeBytes;
  store<u32>(port + offset, 0);
  store<u32>(load<u32>(list) == 0 ? list : port + load<u32>(list + LAST), offset);
  store<u32>(list + LAST, offset);
  addTo(port + counter, 1);
  return port + offset;
}

function unlinkFound(port: usize, kind: List, counter: Port): void {
  const offset = load<u32>(port + Port.Found);
  const before = load<u32>(port + Port.BeforeFound);
  const node = port + offset;
  const list = bucketOf(port, load<f64>(node + Packet.Context)) + kind;
  store<u32>(before == 0 ? list : port + before, load<u32>(node));
  if (load<u32>(node) == 0) store<u32>(list + LAST, before);
  store<u32>(node, load<u32>(port + Port.FreeNodes));
  store<u32>(port + Port.FreeNodes, offset);
  addTo(port + counter, -1);
}

function bucketOf(port: usize, context: f64): usize {
  // Fibonacci hashing: the factor is 2^64 over the golden ratio.
  // eslint-disable-next-line no-loss-of-precision -- AssemblyScript reads the literal as a u64
  const hash: u64 = u64(context) * 0x9e3779b97f4a7c15;
  return port + Port.Buckets + usize(hash >> (64 - BUCKET_BITS)) * BUCKET_BYTES;
}

function addTo(word: usize, change: i32): i32 {
  const sum = load<i32>(word) + change;
  store<i32>(word, sum);
  return sum;
}
