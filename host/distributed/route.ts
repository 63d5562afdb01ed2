// `team.route`: a counting sort of the rows by destination, and then an all-to-all for each column.

import { uncleared } from "../../transport/copy/bytes.js";
import { imageName } from "../../transport/memory/image-names.js";
import { ARRAY, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { listOf } from "../base/arguments.js";
import { fail, reentrant } from "../base/call.js";
import { bytesOf, TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { allToAllV } from "../collectives/gather.js";
import { CollectiveOperand } from "../collectives/operand.js";
import { DATA, Signature } from "../collectives/signature.js";
import { specialised } from "../compute/specialise.js";
import { ScratchBlocks } from "../compute/temporaries.js";
import { isInImageMemory, self } from "../rma/image.js";
import { Access } from "../rma/observer.js";
import type { Group } from "../teams/group.js";
import { sortRows, type Bucket } from "./sort-rows.js";

/** What an image tells each other one first: these numbers, and then the width of each column. */
const enum RouteHeader {
  /** The rows for that image; or -1 if the sender may not read `to` before all have entered the call. */
  Rows,
  Widths,
}

/** Fewer elements than this do not repay a loop of their own, or room in the heap. */
const MANY = 2 ** 9;

export function route(group: Group, to: unknown, given: readonly unknown[]): TypedArray[] {
  const { exchange, size } = group;
  const columns = given as readonly TypedArray[];
  const types = given.map(
    (column, k) =>
      typeOfArray(column) ?? fail("INVALID_ARGUMENT", `column ${k} must be a typed array, not ${show(column)}`),
  );
  const signature = new Signature(`route of columns of ${types.map((type) => TYPE_NAMES[type]).join(", ")}`);
  const pitch = RouteHeader.Widths + columns.length;
  const [told, heard] = [new Float64Array(size * pitch), new Float64Array(size * pitch)];
  const exchangeHeaders = (): void =>
    allToAllV(
      exchange,
      signature,
      CollectiveOperand.whole(told, TypeCode.F64),
      null,
      CollectiveOperand.whole(heard, TypeCode.F64),
      null,
    );
  const prepare = () => {
    const { images, counts } = countRows(to, size);
    const widths = columns.map((column, k) => widthOf(column, k, images.length));
    for (let image = 0; image < size; image++) told.set([counts[image], ...widths], image * pitch);
    return { images, counts };
  };

  // Puts that precede the call may still be changing a `to` that lies in the heap.
  let rows = ArrayBuffer.isView(to) && isInImageMemory(to) ? (told.fill(-1), null) : prepare();
  exchangeHeaders();
  if (heard.includes(-1)) {
    group.markCollective();
    rows ??= prepare();
    exchangeHeaders();
  }
  const { images, counts } = rows!;
  const arrivals = Array.from(counts, (_, image) => heard[image * pitch + RouteHeader.Rows]);
  const widths = columns.map((_, k) =>
    agreedWidth(
      arrivals.map((_, image) => heard[image * pitch + RouteHeader.Widths + k]),
      k,
    ),
  );
  const { index } = group;
  return ScratchBlocks.during((heap) => {
    // An image's own rows go straight into its result.
    const departures = Array.from(counts).with(index, 0);
    const plans = columns.map((column, k) => {
      const [type, width] = [types[k], widths[k]];
      const [sent, received] = [departures, arrivals].map((list) => list.map((count) => count * width));
      const length = sum(sent);
      // Images in reach copy straight from the heap, and from anywhere else in pieces.
      const room = length >= MANY && exchange.shared ? heap.tryArray(type, [length]) : null;
      const outgoing = room ? new ARRAY[type](self.memory.buffer, room.start, length) : newArray(type, length);
      const result = newArray(type, sum(received));
      const buckets = bucketsIn(outgoing, sent).with(index, bucketsIn(result, received)[index]);
      self.observer?.local?.(LocalBuffer.whole(column, type), Access.Read);
      return { bytes: bytesOf(column), rowBytes: width * SIZE[type], buckets, type, sent, received, outgoing, result };
    });
    sortRows(images, size, plans);
    return plans.map(({ type, sent, received, outgoing, result }) => {
      allToAllV(
        exchange,
        DATA,
        CollectiveOperand.whole(outgoing, type),
        sent,
        CollectiveOperand.whole(result, type),
        received,
      );
      return result;
    });
  });
}

function sum(counts: readonly number[]): number {
  return counts.reduce((a, b) => a + b);
}

/** The starts of blocks of `counts` elements, which lie end to end. */
function bucketsIn(array: TypedArray, counts: readonly number[]): Bucket[] {
  const bytes = bytesOf(array);
  let end = 0;
  return counts.map((count) => ({ bytes, at: ((end += count) - count) * array.BYTES_PER_ELEMENT }));
}

function newArray(type: TypeCode, length: number): TypedArray {
  return new ARRAY[type](uncleared(length * SIZE[type]));
}

/** Checks the destinations, and counts the rows for each. */
function countRows(to: unknown, size: number): { images: Int32Array; counts: Int32Array } {
  const type = typeOfArray(to);
  const length = typeof to === "object" && reentrant(() => (to as ArrayLike<unknown> | null)?.length);
  if (typeof length !== "number" || length >>> 0 !== length) {
    fail("INVALID_ARGUMENT", `the destinations must be an array of image numbers, not ${show(to)}`);
  }
  const images = (type === undefined ? listOf(to as ArrayLike<unknown>, length) : to) as ArrayLike<number>;
  if (type !== undefined) self.observer?.local?.(LocalBuffer.whole(to as TypedArray, type), Access.Read);
  const counts = new Int32Array(size);
  const wrong = (length < MANY ? countEach : specialised(`count ${type}`, countEach))(counts, images);
  if (wrong < length) {
    const image = images[wrong];
    const cause = `to[${wrong}] is ${show(image)}, and the team has images 0 to ${size - 1}`;
    fail("INVALID_IMAGE", cause, typeof image === "number" ? image : undefined);
  }
  return { images: images instanceof Int32Array ? images : new Int32Array(images), counts };
}

/** Gives the number of rows before the first whose image does not exist. */
function countEach(counts: Int32Array, images: ArrayLike<number>): number {
  const { length } = images;
  for (let row = 0; row < length; row++) {
    const image = images[row];
    if (typeof image !== "number" || (image | 0) !== image || image < 0 || image >= counts.length) return row;
    counts[image]++;
  }
  return length;
}

/** The elements in each row; 0 where there is no row to tell by. */
function widthOf({ length }: TypedArray, k: number, rows: number): number {
  if (rows === 0 ? length === 0 : length > 0 && length % rows === 0) return length && length / rows;
  return fail(
    "SHAPE_MISMATCH",
    `column ${k} has ${length} elements, which are not an equal number for each of ${rows} rows`,
  );
}

/** Every image has heard the same widths, so all throw, or none. */
function agreedWidth(widths: readonly number[], k: number): number {
  const first = widths.findIndex((width) => width > 0);
  const other = widths.findIndex((width) => width > 0 && width !== widths[first]);
  if (other < 0) return widths[first] ?? 0;
  const [one, another] = [first, other].map((image) => `${widths[image]} on ${imageName(image)}`);
  return fail("COLLECTIVE_MISMATCH", `the elements in a row of column ${k} are ${one}, but ${another}`);
}
