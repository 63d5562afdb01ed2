// The collectives that move data without combining it.

import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, SIZE, TypeCode } from "../../transport/memory/types.js";
import { product } from "../base/elements.js";
import { deserialize, serialize } from "../base/serialize.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Group } from "../teams/group.js";
import { isExposed } from "./exchange.js";
import { describeInPlace, inPlace } from "./in-place.js";
import { Signature } from "./signature.js";

const ALL_GATHER = new Signature("allGather");
const FILLED = new Signature("the end of a broadcast");
const ALL_TO_ALL = new Signature("allToAll");

/** A broadcast up to this size takes one step. */
const SMALL_BYTES = 2 ** 13;

export function allGather(group: Group, value: unknown): unknown[] {
  return group.exchange.gather(ALL_GATHER, serialize(value)).map(deserialize);
}

export function allToAll(group: Group, values: unknown): unknown[] {
  if (!Array.isArray(values))
    fail("INVALID_ARGUMENT", `expected an array with a value for each image, not ${show(values)}`);
  if (values.length !== group.size) fail("SHAPE_MISMATCH", `got ${values.length} values for ${group.size} images`);
  return group.exchange
    .allToAll(
      ALL_TO_ALL,
      Array.from(values, (value) => serialize(value)),
    )
    .map(deserialize);
}

/** What an image says first in a broadcast. Plain data counts as its bytes, with an empty description. */
type Notice = [description: string, type: TypeCode, shape: readonly number[], exposed: boolean, smallData?: Uint8Array];

export function broadcast(group: Group, value: unknown, root: number): unknown {
  group.member(root);
  const isRoot = root === group.index;
  const own = inPlace(value);
  // Also away from the root, so that a call that is wrong everywhere throws everywhere.
  const plain = own === null ? serialize(value) : null;
  let data = own?.span ?? LocalBuffer.whole(plain as Uint8Array, TypeCode.U8);
  const notice: Notice = [
    own === null ? "" : describeInPlace(own),
    data.layout.type,
    own?.shape ?? [data.layout.length],
    isExposed(data),
  ];
  if (isRoot && !isExposed(data) && byteLength(data) <= SMALL_BYTES) notice[4] = plain ?? packed(data);

  const said = isRoot || own !== null ? serialize(notice) : new Uint8Array(0);
  const notices = group.exchange
    .gather(new Signature(`broadcast from image ${root}`), said)
    .map((bytes) => (bytes.length === 0 ? null : (deserialize(bytes) as Notice)));
  const sent = notices[root] as Notice;
  const [description, type, shape, , smallData] = sent;
  const odd = notices.findIndex((other) => other !== null && other[0] !== description);
  if (odd >= 0) {
    const passed = `image ${odd} passes ${(notices[odd] as Notice)[0]} to be filled`;
    fail("COLLECTIVE_MISMATCH", `image ${root} broadcasts ${description || "plain data"}, but ${passed}`);
  }

  if (!isRoot && own === null) {
    if (description === "" && smallData !== undefined) return deserialize(smallData);
    const parts = SIZE[type] / ARRAY[type].BYTES_PER_ELEMENT;
    data = LocalBuffer.whole(new ARRAY[type](product(shape) * parts), type);
  }
  if (smallData === undefined) group.exchange.broadcast(data, root);
  else if (!isRoot) self.mover.copy(data, 0, LocalBuffer.whole(smallData, type), 0, data.layout.length);
  if (smallData !== undefined && notices.some((other) => other?.[3])) group.exchange.step(FILLED);
  self.observer?.overwritten?.(data);
  if (isRoot || own !== null) return value;
  return description === "" ? deserialize(data.array as Uint8Array) : data.array;
}

function byteLength({ layout }: LocalBuffer): number {
  return layout.length * SIZE[layout.type];
}

function packed(data: LocalBuffer): Uint8Array {
  const bytes = new Uint8Array(byteLength(data));
  self.mover.copy(LocalBuffer.whole(bytes, data.layout.type), 0, data, 0, data.layout.length);
  return bytes;
}
