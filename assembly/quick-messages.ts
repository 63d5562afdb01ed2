// Short messages inside one domain, from start to end. Where one of these gives 0, JavaScript makes the whole call.

import { commitPacket, reservePacket } from "./inbox";
import { probe, removeFound } from "./matcher";
import { move } from "./move";
import { isCalm, mayWaitOn, tellOfRoom, turnsOf } from "./patience";
import { Matching, Packet, Port } from "./port";

/** Sends `bytes` from address `body`, for the image of `port`, to the port `to`. */
export function trySend(
  port: usize,
  to: usize,
  context: f64,
  from: i32,
  tag: i32,
  epoch: i32,
  body: usize,
  bytes: usize,
): bool {
  const packet = isCalm(port) ? reservePacket(to, i32(bytes)) : 0;
  if (packet == 0) return false;
  move(1, packet + Packet.Body, 1, body, 1, bytes);
  commitPacket(to, packet, context, from, tag, epoch, u32(bytes));
  return true;
}

/** Finds the oldest message that fits, as `probe` does, if it comes soon and its body lies in the port. */
export function awaitMessage(port: usize, context: f64, from: i32, tag: i32): usize {
  let found: usize = 0;
  for (let round = 0; found == 0; round++) {
    found = probe(port, context, from, tag, turnsOf(port));
    tellOfRoom(port);
    if (found == 0 && !mayWaitOn(port, round)) return 0;
  }
  return hasBody(port, found) ? found : 0;
}

/** Whether the matcher has found a message, and JavaScript does not keep its body. */
export function hasBody(port: usize, found: usize): bool {
  if (found <= usize(Matching.NeedsHost)) return false;
  return load<u32>(port + Port.Found) == 0 || load<u32>(found + Packet.Total) <= u32(Matching.InlineBytes);
}

/** Moves the next message of a context, with its envelope, to `Port.Partials`, if it has this tag and at most `most` bytes. */
export function tryReceive(port: usize, context: f64, tag: i32, most: u32): bool {
  const found = awaitMessage(port, context, Matching.Any, Matching.Any);
  if (found == 0 || (tag != Matching.Any && tag != load<i32>(found + Packet.Tag))) return false;
  const bytes = load<u32>(found + Packet.Total);
  if (bytes > most) return false;
  move(1, port + Port.Partials, 1, found, 1, Packet.Body + bytes);
  removeFound(port);
  tellOfRoom(port);
  return true;
}
