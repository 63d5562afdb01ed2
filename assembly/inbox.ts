// An image's ring of incoming packets. Any thread in reach writes, under a mutex, and the image reads.
//
// A packet counts once its state is set, which is one store. So when a writer dies, the next one overwrites a packet
// that was half done, and steps over a whole one that the tail has yet to pass. Each writer empties the state that
// follows its packet. The reader thus never stores into the ring, and learns of a packet from the line that holds it.

import { ringDoorbell, watch } from "./doorbell";
import { lock, unlock } from "./locks";
import { Packet, Port, Ring } from "./port";

const LINE: i32 = 64;
/** A writer claims lines in steps of this many bytes. */
const AHEAD: i32 = 1024;
/** The reader frees the ring in steps of at least this, since that takes two atomics. */
const FREE_STEP: i32 = 1 << 15;

/** `Skip` takes up the rest of the lap. */
const enum State {
  Empty,
  Ready,
  Skip,
}

/**
 * Gives a packet with a body of `length` bytes to fill, and holds the mutex until `commitPacket`. Gives 0 if there is no
 * room; the reader will then say when it has made some.
 */
export function reservePacket(port: usize, length: i32): usize {
  inline.always(lock(port + Port.Mutex));
  let tail = load<i32>(port + Port.Tail);
  while (load<i32>(packetAt(port, tail)) != State.Empty) store<i32>(port + Port.Tail, (tail = after(port, tail)));
  const size = packetBytes(length);
  const start = restOfLap(tail) < size ? tail + restOfLap(tail) : tail;
  if (!isFree(port, start + size) && !askForRoom(port, start + size)) {
    unlock(port + Port.Mutex);
    return 0;
  }
  const packet = packetAt(port, start);
  store<i32>(packetAt(port, start + size), State.Empty);
  store<i32>(packet + Packet.Length, length);
  return packet;
}

export function commitPacket(
  port: usize,
  packet: usize,
  context: f64,
  from: i32,
  tag: i32,
  epoch: i32,
  total: u32,
): void {
  const before = load<i32>(port + Port.Tail);
  let tail = before;
  const first = packetAt(port, tail);
  inline.always(writeEnvelope(packet, context, from, tag, epoch, total));
  if (first != packet) {
    store<i32>(packet, State.Ready);
    tail += restOfLap(tail);
  }
  tail += packetBytes(load<i32>(packet + Packet.Length));
  atomic.store<i32>(first, first == packet ? State.Ready : State.Skip);
  store<i32>(port + Port.Tail, tail);
  if ((before ^ tail) & -AHEAD) claimLines(port, tail);
  inline.always(unlock(port + Port.Mutex));
  inline.always(ringDoorbell(port));
}

export function writeEnvelope(packet: usize, context: f64, from: i32, tag: i32, epoch: i32, total: u32): void {
  store<i32>(packet + Packet.From, from);
  store<u32>(packet + Packet.Total, total);
  store<f64>(packet + Packet.Context, context);
  store<i32>(packet + Packet.Tag, tag);
  store<i32>(packet + Packet.Epoch, epoch);
}

/** The oldest packet, after a spin of at most `turns` for one; or 0. */
export function peekPacket(port: usize, turns: i32): usize {
  const head = load<i32>(port + Port.Head);
  const packet = packetAt(port, head);
  const state = inline.always(watch(packet, State.Empty, turns));
  if (state != State.Skip) return state == State.Ready ? packet : 0;
  store<i32>(port + Port.Head, head + restOfLap(head));
  return port + Port.Ring;
}

/** Steps over the packet that `peekPacket` gave. */
export function popPacket(port: usize): void {
  const head = after(port, load<i32>(port + Port.Head));
  store<i32>(port + Port.Head, head);
  if (head - load<i32>(port + Port.Freed) < FREE_STEP) return;
  atomic.store<i32>(port + Port.Freed, head);
  if (atomic.load<i32>(port + Port.Wanted) == 0) return;
  atomic.store<i32>(port + Port.Wanted, 0);
  store<i32>(port + Port.RoomMade, 1);
}

/**
 * Brings the free lines that follow into this core's cache, all at once and after a packet has left. Otherwise each of the
 * next packets would wait for one of them, which the reader's core has had since the last lap.
 */
function claimLines(port: usize, tail: i32): void {
  const end = (tail & -AHEAD) + 2 * AHEAD;
  if (isFree(port, end)) for (let at = tail + LINE; at != end; at += LINE) store<i32>(packetAt(port, at), State.Empty);
}

/** Where the packet at `position` ends. */
function after(port: usize, position: i32): i32 {
  const packet = packetAt(port, position);
  if (load<i32>(packet) == State.Skip) return position + restOfLap(position);
  return position + packetBytes(load<i32>(packet + Packet.Length));
}

/** Whether the line at `position` is known to be free. */
function isFree(port: usize, position: i32): bool {
  return position - load<i32>(port + Port.KnownFreed) < Ring.Bytes;
}

function askForRoom(port: usize, position: i32): bool {
  store<i32>(port + Port.KnownFreed, atomic.load<i32>(port + Port.Freed));
  if (isFree(port, position)) return true;
  atomic.store<i32>(port + Port.Wanted, 1);
  store<i32>(port + Port.KnownFreed, atomic.load<i32>(port + Port.Freed));
  return isFree(port, position);
}

function packetBytes(length: i32): i32 {
  return (Packet.Body + length + LINE - 1) & -LINE;
}

function restOfLap(position: i32): i32 {
  return Ring.Bytes - (position & (Ring.Bytes - 1));
}

function packetAt(port: usize, position: i32): usize {
  return port + Port.Ring + usize(position & (Ring.Bytes - 1));
}
