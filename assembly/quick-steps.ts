// Small collectives of one step, for a team inside one domain, from start to end.
//
// Each gives false, and has changed no data of the program, unless the step is the plain case and all members come soon.
// JavaScript then makes the whole call. It writes the same record under the same number, so the others see one step.

import { Op, Type } from "./codes";
import { move } from "./move";
import { isCalm, mayIdle, turnsOf } from "./patience";
import { Broadcast, Cell, Flag, Port, Step } from "./port";
import { announceStep, awaitStep, offsetOf, recordOf, reduceStep, sizeOfTeam, wakeMembers } from "./steps";

/** Takes a step whose payload is `bytes` from address `from`. */
export function tryStep(port: usize, cell: usize, low: i32, high: i32, from: usize, bytes: usize): bool {
  if (!give(port, cell, low, high, from, bytes)) return false;
  finishStep(cell);
  return true;
}

/** The operand lies at `Port.Partials`, and the result takes its place. */
export function tryReduce(port: usize, cell: usize, low: i32, high: i32, op: Op, type: Type, bytes: usize): bool {
  if (!tryStep(port, cell, low, high, port + Port.Partials, bytes)) return false;
  reduceStep(port, cell, load<i32>(cell + Cell.Step), op, type, bytes);
  return true;
}

/** Puts the payloads of all members end to end at `into`. They must be of one length. */
export function tryGather(port: usize, cell: usize, low: i32, high: i32, from: usize, bytes: usize, into: usize): bool {
  if (!give(port, cell, low, high, from, bytes)) return false;
  const members = sizeOfTeam(cell);
  for (let member = 0; member < members; member++) {
    if (load<u32>(nextRecord(port, cell, member) + Step.Info) >> 8 != bytes) return false;
  }
  for (let member = 0; member < members; member++, into += bytes) {
    move(1, into, 1, nextRecord(port, cell, member) + Step.Payload, 1, bytes);
  }
  finishStep(cell);
  return true;
}

/** `header` is the address of this image's `Broadcast` header. The data lies at `data` on the root, and goes there elsewhere. */
export function tryBroadcast(
  port: usize,
  cell: usize,
  low: i32,
  high: i32,
  root: i32,
  header: usize,
  data: usize,
): bool {
  if (!isCalm(port)) return false;
  const own = cell + recordOf(nextStep(cell));
  const sent = nextRecord(port, cell, root);
  const bytes = usize(load<f64>(header + Broadcast.Length));
  move(1, own + Step.Payload, 1, header, 1, Broadcast.Data);
  if (sent == own) move(1, own + Step.Payload + Broadcast.Data, 1, data, 1, bytes);
  const info = sent == own ? ((Broadcast.Data + i32(bytes)) << 8) | Flag.Copied : Broadcast.Data << 8;
  if (meet(port, cell, low, high, info) != Flag.Copied) return false;
  for (let member = 0; member < sizeOfTeam(cell); member++) {
    const shape = load<i64>(nextRecord(port, cell, member) + Step.Payload + Broadcast.ShapeLow);
    if (shape != load<i64>(header + Broadcast.ShapeLow)) return false;
  }
  if (sent != own) move(1, data, 1, sent + Step.Payload + Broadcast.Data, 1, bytes);
  finishStep(cell);
  return true;
}

export function finishStep(cell: usize): void {
  store<i32>(cell + Cell.Step, nextStep(cell));
}

/** Announces the next step with a payload, and says whether all have come without a flag. `finishStep` must follow. */
export function give(port: usize, cell: usize, low: i32, high: i32, from: usize, bytes: usize): bool {
  if (!isCalm(port)) return false;
  if (bytes != 0) move(1, cell + recordOf(nextStep(cell)) + Step.Payload, 1, from, 1, bytes);
  return meet(port, cell, low, high, i32(bytes) << 8) == 0;
}

/** Announces the next step, and gives the flags of all; or -1. */
function meet(port: usize, cell: usize, low: i32, high: i32, info: i32): i32 {
  const step = nextStep(cell);
  inline.always(announceStep(cell, step, low, high, info));
  let flags = awaitStep(port, cell, step, 0);
  // The last to arrive is sure to see all the others, so it wakes them.
  if (flags >= 0) wakeMembers(port, cell);
  for (let round = 0; flags < 0; round++) {
    flags = awaitStep(port, cell, step, turnsOf(port));
    if (flags < 0 && !mayIdle(port, round)) break;
  }
  // The other survivors of a failure must hear who has finished the step.
  return isCalm(port) ? flags : -1;
}

function nextStep(cell: usize): i32 {
  return load<i32>(cell + Cell.Step) + 1;
}

export function nextRecord(port: usize, cell: usize, member: i32): usize {
  return port + offsetOf(cell, member) + recordOf(nextStep(cell));
}
