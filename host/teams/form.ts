// How teams come to be, and how they end.

import { imageName, imageNumber } from "../../transport/memory/image-names.js";
import { lockBytes } from "../../transport/shm/lock-state.js";
import { fail } from "../base/call.js";
import { raiseHeap } from "../base/heap-setting.js";
import { nameImages } from "../base/phrases.js";
import { deserialize, serialize } from "../base/serialize.js";
import { MemberCell, returnCell, takeCell } from "../collectives/cells.js";
import { Domain } from "../collectives/domain.js";
import type { Exchange, Members } from "../collectives/exchange.js";
import { SharedExchange } from "../collectives/shared-exchange.js";
import { Signature } from "../collectives/signature.js";
import { TreeExchange } from "../collectives/tree-exchange.js";
import { send, take } from "../p2p/notices.js";
import { NoticeTag } from "../rma/host.js";
import { self } from "../rma/image.js";
import { systemTarget, Target, UNGUARDED } from "../rma/target.js";
import { waitOn } from "../rma/wait.js";
import { Group } from "./group.js";

const SPLIT = new Signature("split");
const FREE = new Signature("free of the team");

/** What each image brings to a split. Only the first member's id and lock are used. */
const enum SplitOffer {
  Color,
  Key,
  Id,
  Cell,
  LockSlot,
  LockGeneration,
}

/** More than the images of any job, so that a serial and an image make an id. */
const MAX_IMAGES = 2 ** 20;

let serial = 0;

export function formWorld(): Group {
  const images = Array.from({ length: self.images }, (_, image) => image);
  const exchange = createExchange({ id: 0, images, index: self.image }, new Array(self.images).fill(0));
  return new Group(exchange, "the world team", () => [systemTarget(0), self.system.lock]);
}

export function split(parent: Exchange, color: number, key: number, name = `the team of color ${color}`): Group {
  const cell = takeCell();
  const lock = self.heap.allocateLocal(lockBytes(self.images));
  let offers;
  try {
    offers = parent.agree(SPLIT, [color, key, newTeamId(), cell, lock?.slot ?? 0, lock?.generation ?? 0]);
  } catch (error) {
    returnCell(cell);
    if (lock !== null) self.heap.release(lock);
    throw error;
  }
  // The sort is stable, so equal keys keep the parent's order.
  const withColor = (wanted: number) =>
    offers
      .flatMap((offer, index) => (offer?.[SplitOffer.Color] === wanted ? [{ offer, image: parent.images[index] }] : []))
      .sort((a, b) => a.offer[SplitOffer.Key] - b.offer[SplitOffer.Key]);
  const joined = withColor(color);
  const images = joined.map(({ image }) => image);
  const { [SplitOffer.Id]: id, [SplitOffer.LockSlot]: slot, [SplitOffer.LockGeneration]: generation } = joined[0].offer;
  const cells = joined.map(({ offer }) => offer[SplitOffer.Cell]);
  const group = new Group(createExchange({ id, images, index: images.indexOf(self.image) }, cells), name, () => {
    if (slot === 0)
      fail("OUT_OF_MEMORY", `${imageName(0)} had no room for the lock when the team formed; ${raiseHeap()}`);
    return [new Target(self.segment(images[0], { slot, generation }), slot, Infinity, UNGUARDED, 0, name), 0];
  });
  group.sibling = (other) => withColor(other).map(({ image }) => image);
  if (lock !== null && group.index > 0) self.heap.release(lock);
  else if (lock !== null) group.adopt({ close: () => undefined, release: () => self.heap.release(lock) });
  return group;
}

/** Collective over just these world images, which include this one: they need no parent team. */
export function formFromList(images: readonly number[]): Group {
  const index = images.indexOf(self.image);
  let id = newTeamId();
  if (index === 0) {
    for (const image of images.slice(1)) send(image, NoticeTag.NewTeam, serialize(id));
  } else {
    let bytes: Uint8Array | undefined;
    const named = (): boolean => (bytes = take(NoticeTag.NewTeam, images[0])?.bytes) !== undefined;
    waitOn(images[0], 0, named, () => `for ${imageName(images[0])}`);
    id = deserialize(bytes!) as number;
  }
  const check = new Signature(`team_of images ${images.map(imageNumber).join(", ")}`);
  return formTeam(id, images, `the team of ${nameImages(images)}`, check);
}

/** Collective over just these world images, which have agreed on a new `id`. They must all give the same `check`. */
export function formTeam(id: number, images: readonly number[], name: string, check?: Signature): Group {
  const founders = createExchange({ id, images, index: images.indexOf(self.image) }, new Array(images.length).fill(-1));
  if (check !== undefined) founders.barrier(check);
  const group = split(founders, 0, 0, name);
  group.adopt({ close: () => undefined, release: () => founders.close() });
  return group;
}

export function freeGroup(group: Group): void {
  if (group.id === 0) fail("INVALID_ARGUMENT", "only a team that split made can be freed");
  if (group.depth > 0) fail("INVALID_ARGUMENT", "this image is still inside the team's run");
  group.free(FREE);
}

/** An id that no other image can make. */
export function newTeamId(): number {
  return ++serial * MAX_IMAGES + self.image;
}

/** `cells` go by index. An image without one counts as a domain of its own. */
function createExchange(members: Members, cells: readonly number[]): Exchange {
  const { images, index } = members;
  const keys = images.map((image, k) => (cells[k] < 0 ? -1 - k : self.process.domainOf(image)));
  const groups = new Map<number, number[]>(keys.map((key) => [key, []]));
  keys.forEach((key, k) => groups.get(key)!.push(k));
  const own = groups.get(keys[index])!;
  const open = (): Domain =>
    new Domain(
      own.map((k) => new MemberCell(images[k], cells[k])),
      own.indexOf(index),
    );
  if (groups.size === 1 && cells[index] >= 0) return new SharedExchange(members, open());
  if (own.length === 1) returnCell(cells[index]);
  return new TreeExchange(members, [...groups.values()], own.length > 1 ? open() : null);
}
