// A compiled program's imports for syncs, events, locks and small collectives. Whatever is not the common case, or is not
// over soon, goes to the JavaScript import of the same name.

import { AliasRow, Plan, PlanKind } from "./alias-table";
import { postTo, ringDoorbell, watch } from "./doorbell";
import { releaseFreely, takeFreeLock } from "./free-lock";
import * as host from "./guest-host";
import { clears, counterAt, hasFailures, isOwn, locksOf, rowOf } from "./guest-memory";
import { memberOf, planFor, portOf, repeatBarrier, repeatBroadcast, repeatReduction } from "./guest-plans";
import { move } from "./move";
import { awaitPosts, isCalm, mayIdle, turnsOf } from "./patience";
import { sizeOfTeam } from "./steps";

/** In the place of a count of images. */
const ALL: i32 = -1;
/** A longer list is the host's, since each pair in it is compared. */
const MOST_LISTED: u32 = 32;

export function sync_team(team: i32, stat: usize): void {
  if (!clears(stat) || !repeatBarrier(planFor(PlanKind.Barrier, team))) host.sync_team(team, stat);
}

export function reduce_into(team: i32, into: usize, data: usize, count: i32, type: i32, op: i32, stat: usize): void {
  if (clears(stat) && repeatReduction(planFor(PlanKind.Reduce, team, count, type, op), into, data)) return;
  host.reduce_into(team, into, data, count, type, op, stat);
}

export function broadcast_into(team: i32, into: usize, data: usize, bytes: i32, root: i32, stat: usize): void {
  const plan = planFor(PlanKind.Broadcast, team, bytes, root);
  if (plan != 0 && clears(stat)) {
    const isRoot = memberOf(load<usize>(plan + Plan.Address), root) == host.image;
    const copies = isRoot && into != 0 && into != data;
    if ((!copies || isOwn(into, bytes)) && repeatBroadcast(plan, isRoot ? data : into, root)) {
      if (copies) move(1, into, 1, data, 1, bytes);
      return;
    }
  }
  host.broadcast_into(team, into, data, bytes, root, stat);
}

export function sync_images(team: i32, list: usize, count: i32, stat: usize): void {
  const plan = planFor(PlanKind.Team, team);
  const cell = plan == 0 ? 0 : load<usize>(plan + Plan.Address);
  if (cell == 0 || !clears(stat) || !isCalm(host.port) || !isList(cell, list, count)) {
    return host.sync_images(team, list, count, stat);
  }
  const peers = count == ALL ? sizeOfTeam(cell) : count;
  const listed = count == ALL ? 0 : list;
  if (!mapsCounters(cell, listed, peers)) return host.sync_images(team, list, count, stat);
  for (let k = 0; k < peers; k++) {
    const peer = peerAt(cell, listed, k);
    if (peer == host.image) continue;
    postTo(load<usize>(rowOf(peer) + AliasRow.Locks) + host.pairs + 4 * usize(host.image));
    ringDoorbell(portOf(peer));
  }
  const own = locksOf(host.image);
  for (let k = 0; k < peers; k++) {
    const peer = peerAt(cell, listed, k);
    if (peer != host.image && !awaitSignal(own + 4 * usize(peer))) return host.await_images(team, list, count, stat);
  }
  for (let k = 0; k < peers; k++) {
    const peer = peerAt(cell, listed, k);
    const consumed = own + host.consumed + 4 * usize(peer);
    if (peer != host.image) store<i32>(consumed, load<i32>(consumed) + 1);
  }
}

export function event_post(image: i32, event: usize, stat: usize): void {
  const counter = clears(stat) ? counterAt(image, event) : 0;
  if (counter == 0) return host.event_post(image, event, stat);
  postTo(counter);
  ringDoorbell(portOf(image));
}

export function event_wait(event: usize, count: i32, stat: usize): void {
  const counter = clears(stat) ? counterAt(host.image, event) : 0;
  if (counter == 0 || !awaitPosts(host.port, counter, max(1, count))) host.event_wait(event, count, stat);
}

export function wait_change(watched: usize, seen: usize, bytes: i32, stat: usize): void {
  if (host.ports != 0 && (bytes == 4 || bytes == 8) && isOwn(watched, bytes) && isOwn(seen, bytes) && clears(stat)) {
    const last = usize(bytes - 4);
    for (let round = 0; (watched & 3) == 0; round++) {
      if (watch(watched, load<i32>(seen), turnsOf(host.port)) != load<i32>(seen)) return;
      if (atomic.load<i32>(watched + last) != load<i32>(seen + last)) return;
      if (!mayIdle(host.port, round)) break;
    }
  }
  host.wait_change(watched, seen, bytes, stat);
}

export function lock(image: i32, variable: usize, stat: usize): void {
  const state = lockState(image, variable, stat);
  if (state == 0 || !takeFreeLock(locksOf(image), state, host.image)) host.lock(image, variable, stat);
}

export function unlock(image: i32, variable: usize, stat: usize): void {
  const state = lockState(image, variable, stat);
  if (state == 0 || !releaseFreely(locksOf(image), state, host.image)) host.unlock(image, variable, stat);
}

/** Where the state of a lock lies in this memory, with its image's stripe locks mapped too; or 0. */
function lockState(image: i32, variable: usize, stat: usize): usize {
  const plan = clears(stat) && !hasFailures() ? planFor(PlanKind.Lock, image, i32(variable)) : 0;
  return plan == 0 || load<u32>(rowOf(image) + AliasRow.Locks) == 0 ? 0 : load<usize>(plan + Plan.Address);
}

/** Whether a list names members of the team, and none twice. */
function isList(cell: usize, list: usize, count: i32): bool {
  if (count == ALL) return true;
  if (u32(count) > MOST_LISTED || !isOwn(list, 4 * count)) return false;
  for (let at = list; at < list + 4 * count; at += 4) {
    if (load<u32>(at) >= u32(sizeOfTeam(cell))) return false;
    for (let earlier = list; earlier < at; earlier += 4) if (load<u32>(earlier) == load<u32>(at)) return false;
  }
  return true;
}

function peerAt(cell: usize, list: usize, k: i32): i32 {
  return memberOf(cell, list == 0 ? k : load<i32>(list + 4 * usize(k)));
}

function mapsCounters(cell: usize, list: usize, peers: i32): bool {
  for (let k = 0; k < peers; k++) if (locksOf(peerAt(cell, list, k)) == 0) return false;
  // To map one may have emptied the table.
  for (let k = 0; k < peers; k++) if (load<u32>(rowOf(peerAt(cell, list, k)) + AliasRow.Locks) == 0) return false;
  return true;
}

/** `counts` is the address from which `pairs` and `consumed` lead to one peer's counts. */
function awaitSignal(counts: usize): bool {
  const consumed = load<i32>(counts + host.consumed);
  for (let round = 0; watch(counts + host.pairs, consumed, turnsOf(host.port)) - consumed <= 0; round++) {
    if (!mayIdle(host.port, round)) return false;
  }
  return true;
}
