// One step of a collective among the images of a domain. Each writes a record into its own cell, and reads the others'.

import { Op, sizeOf, Type } from "./codes";
import { combine } from "./combine";
import { ringDoorbell, watch } from "./doorbell";
import { peekPacket } from "./inbox";
import { move } from "./move";
import { Cell, Flag, Port, Step } from "./port";

/** Publishes the record of step `step`, whose payload is in place. */
export function announceStep(cell: usize, step: i32, low: i32, high: i32, info: i32): void {
  const record = cell + recordOf(step);
  store<i32>(record + Step.SignatureLow, low);
  store<i32>(record + Step.SignatureHigh, high);
  store<i32>(record + Step.Info, info);
  atomic.store<i32>(record + Step.Number, step);
}

/**
 * The flags of all members together, with `Mismatch` if their signatures differ. Gives -1 if one has not announced the
 * step after a spin of `turns`.
 */
export function awaitStep(port: usize, cell: usize, step: i32, turns: i32): i32 {
  const own = cell + recordOf(step);
  let flags: i32 = 0;
  for (let member = 0; member < sizeOfTeam(cell); member++) {
    const record = port + offsetOf(cell, member) + recordOf(step);
    const seen = atomic.load<i32>(record + Step.Number);
    if (seen != step && inline.always(watch(record + Step.Number, seen, turns)) != step) return -1;
    flags |= load<i32>(record + Step.Info);
    if (load<i64>(record + Step.SignatureLow) != load<i64>(own + Step.SignatureLow)) flags |= Flag.Mismatch;
  }
  return flags & 0xff;
}

/** Announces a step, and gives what `awaitStep` does. */
export function takeStep(port: usize, cell: usize, step: i32, low: i32, high: i32, info: i32, turns: i32): i32 {
  inline.always(announceStep(cell, step, low, high, info));
  const flags = awaitStep(port, cell, step, 0);
  // A sender may be waiting for room, so the inbox comes before a spin.
  if (flags < 0) return peekPacket(port, 0) == 0 ? awaitStep(port, cell, step, turns) : flags;
  // The last to arrive is sure to see all the others, so it wakes them.
  wakeMembers(port, cell);
  return flags;
}

export function wakeMembers(port: usize, cell: usize): void {
  for (let member = 0; member < sizeOfTeam(cell); member++) {
    inline.always(ringDoorbell(port + (offsetOf(cell, member) & usize(-Port.Bytes))));
  }
}

/**
 * Reduces the payloads of a step to `Port.Partials`, along the tree that every reduction follows. The stack there has a
 * partial result for each bit that is set in the number of members so far.
 */
export function reduceStep(port: usize, cell: usize, step: i32, op: Op, type: Type, bytes: usize): void {
  const size = sizeOf(type);
  const count = bytes >> ctz(size);
  const last = sizeOfTeam(cell) - 1;
  let top = port + Port.Partials - Step.Bytes;
  for (let member = 0; member <= last; member++) {
    const payload = port + offsetOf(cell, member) + recordOf(step) + Step.Payload;
    if (member & 1) combine(op, type, top, size, 0, payload, size, 0, count);
    else move(1, (top += Step.Bytes), 1, payload, 1, bytes);
    const kept = member == last ? 1 : popcnt(member + 1);
    for (const bottom = port + Port.Partials + usize(kept - 1) * Step.Bytes; top > bottom; top -= Step.Bytes) {
      combine(op, type, top - Step.Bytes, size, 0, top, size, 0, count);
    }
  }
}

export function recordOf(step: i32): usize {
  return usize(step & 1) * Step.Bytes;
}

export function sizeOfTeam(cell: usize): i32 {
  return load<i32>(cell + Cell.Size);
}

export function offsetOf(cell: usize, member: i32): usize {
  return load<u32>(cell + Cell.Members + 4 * usize(member));
}
