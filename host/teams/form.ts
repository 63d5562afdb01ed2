// How teams come to be, and how they end.

import { lockBytes } from "../../transport/shm/lock-state.js";
import type { RemoteSegment } from "../../transport/shm/remote-segment.js";
import { returnCell, takeCell } from "../collectives/arrivals.js";
import type { Members } from "../collectives/exchange.js";
import { SharedExchange } from "../collectives/shared-exchange.js";
import { Signature } from "../collectives/signature.js";
import { TreeExchange } from "../collectives/tree-exchange.js";
import { fail } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { self } from "../rma/image.js";
import { Group } from "./group.js";

const SPLIT = new Signature("split");
const FREE = new Signature("free of the team");

/** What each image brings to a split. Only the first member's serial and lock are used. */
const enum Offer {
  Color,
  Key,
  Serial,
  Cell,
  LockSlot,
  LockGeneration,
}

/** More than the images of any job, so that a serial and an image make an id. */
const MAX_IMAGES = 2 ** 20;

let serial = 0;

export function worldGroup(): Group {
  const images = Array.from({ length: self.images }, (_, image) => image);
  const members = { id: 0, images, index: self.image };
  return createGroup(
    members,
    "the world team",
    images.map(() => 0),
    () => self.systemSegment(0),
    self.system.lock,
  );
}

export function split(parent: Group, color: number, key: number): Group {
  const cell = takeCell();
  const lock = self.heap.allocateLocal(lockBytes(self.images));
  let offers;
  try {
    offers = parent.exchange.poll(SPLIT, [color, key, ++serial, cell, lock?.slot ?? 0, lock?.generation ?? 0]);
  } catch (error) {
    returnCell(cell);
    if (lock !== null) self.heap.release(lock);
    throw error;
  }
  // The sort is stable, so equal keys keep the parent's order.
  const withColor = (wanted: number) =>
    offers
      .flatMap((offer, index) => (offer?.[Offer.Color] === wanted ? [{ offer, image: parent.images[index] }] : []))
      .sort((a, b) => a.offer[Offer.Key] - b.offer[Offer.Key]);
  const joined = withColor(color);
  const images = joined.map(({ image }) => image);
  const first = joined[0].offer;
  const members = { id: first[Offer.Serial] * MAX_IMAGES + images[0], images, index: images.indexOf(self.image) };
  const lockPlace = (): RemoteSegment => {
    if (first[Offer.LockSlot] === 0) {
      fail("OUT_OF_MEMORY", "image 0 had no room for the lock when the team formed; raise --heap");
    }
    return self.endpoint.segment(images[0], first[Offer.LockSlot], first[Offer.LockGeneration]);
  };
  const group = createGroup(
    members,
    `the team of color ${color}`,
    joined.map(({ offer }) => offer[Offer.Cell]),
    lockPlace,
    0,
  );
  group.sibling = (other) => withColor(other).map(({ image }) => image);
  if (!(group.exchange instanceof SharedExchange)) returnCell(cell);
  if (lock !== null && members.index > 0) self.heap.release(lock);
  else if (lock !== null) group.adopt({ close: () => undefined, release: () => self.heap.release(lock) });
  return group;
}

export function freeGroup(group: Group): void {
  if (group.id === 0) fail("INVALID_ARGUMENT", "only a team that split made can be freed");
  if (group.depth > 0) fail("INVALID_ARGUMENT", "this image is still inside the team's run");
  const end = (): void => {
    group.reclaim();
    group.emptyScope();
    group.exchange.close();
    group.freed = true;
  };
  try {
    // Other survivors may be using the team's memory until they are here too. A second step follows, since an
    // image that has forgotten the team can no longer tell the arbiter that it passed the first.
    group.exchange.sync(FREE);
    group.exchange.step(FREE);
  } catch (error) {
    if (error instanceof CoarrayError && error.code === "FAILED_IMAGE") end();
    throw error;
  }
  end();
}

function createGroup(
  members: Members,
  name: string,
  cells: readonly number[],
  lockPlace: () => RemoteSegment,
  offset: number,
): Group {
  const shared = members.images.every((image, index) => self.endpoint.process.has(image) && cells[index] >= 0);
  const exchange = shared ? new SharedExchange(members, cells) : new TreeExchange(members);
  const group: Group = new Group(members, name, exchange, () => ({
    segment: lockPlace(),
    offset,
    indexOf: (image) => group.indexOf(image),
  }));
  return group;
}
