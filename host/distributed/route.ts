// `team.route`: a counting sort of the rows by destination, and then an all-to-all for each column.

import { uncleared } from "../../transport/copy/bytes.js";
import { imageName } from "../../transport/memory/image-names.js";
import { ARRAY, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { listOf } from "../base/arguments.js";
import { fail, reentrant } from "../base/call.js";
import { TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { allToAllV } from "../collectives/gather.js";
import { Operand } from "../collectives/operand.js";
import { DATA, Signature } from "../collectives/signature.js";
import { specialised } from "../compute/specialise.js";
import { Temporaries } from "../compute/temporaries.js";
import { self } from "../rma/image.js";
import { Access } from "../rma/observer.js";
import type { Group } from "../teams/group.js";

/** What an image tells each other one first: these numbers, and then the width of each column. */
const enum Header {
  /** The rows for that image; or -1 if the sender may not read `to` before all have entered the call. */
  Rows,
  Widths,
}

/** Fewer rows than this do not repay a loop of their own, or room in the heap. */
const MANY = 2 ** 9;

export function route(group: Group, to: unknown, given: readonly unknown[]): TypedArray[] {
  const { exchange, size } = group;
  const columns = given as readonly TypedArray[];
  const types = given.map(
    (column, k) =>
      typeOfArray(column) ?? fail("INVALID_ARGUMENT", `column ${k} must be a typed array, not ${show(column)}`),
  );
  const signature = new Signature(`route of columns of ${types.map((type) => TYPE_NAMES[type]).join(", ")}`);
  const pitch = Header.Widths + columns.length;
  const [told, heard] = [new Float64Array(size * pitch), new Float64Array(size * pitch)];
  const exchangeHeaders = (): void =>
    allToAllV(exchange, signature, Operand.whole(told, TypeCode.F64), null, Operand.whole(heard, TypeCode.F64), null);
  const prepare = () => {
    const { images, counts } = countRows(to, size);
    const widths = columns.map((column, k) => widthOf(column, k, images.length));
    for (let image = 0; image < size; image++) told.set([counts[image], ...widths], image * pitch);
    return { images, counts };
  };

  // Puts that precede the call may still be changing a `to` that lies in the heap.
  let rows = isExposed(to) ? (told.fill(-1), null) : prepare();
  exchangeHeaders();
  if (heard.includes(-1)) {
    group.markCollective();
    rows ??= prepare();
    exchangeHeaders();
  }
  const { images, counts } = rows!;
  const arrivals = Array.from(counts, (_, image) => heard[image * pitch + Header.Rows]);
  const widths = columns.map((_, k) =>
    agreedWidth(
      arrivals.map((_, image) => heard[image * pitch + Header.Widths + k]),
      k,
    ),
  );
  const total = arrivals.reduce((a, b) => a + b);
  const places = placeRows(images, counts);
  return columns.map((column, k) =>
    Temporaries.during((heap) => {
      const [type, width] = [types[k], widths[k]];
      // Images in reach copy straight from the heap, and anything else in pieces.
      const room = images.length >= MANY && exchange.shared ? heap.tryArray(type, [column.length]) : null;
      const sorted = room
        ? new ARRAY[type](self.memory.buffer, room.start, column.length)
        : newArray(type, column.length);
      self.observer?.local?.(LocalBuffer.whole(column, type), Access.Read);
      const move = images.length < MANY ? moveEach : specialised(`move ${type} ${Math.min(width, 4)}`, moveEach);
      move(sorted, column, places, width);
      const result = newArray(type, total * width);
      const [sent, received] = [Array.from(counts), arrivals].map((list) => list.map((count) => count * width));
      allToAllV(exchange, DATA, Operand.whole(sorted, type), sent, Operand.whole(result, type), received);
      return result;
    }),
  );
}

function isExposed(array: unknown): boolean {
  return ArrayBuffer.isView(array) && array.byteOffset > 0 && array.buffer === self.memory.buffer;
}

function newArray(type: TypeCode, length: number): TypedArray {
  return new ARRAY[type](uncleared(length * SIZE[type]));
}

/** Checks the destinations, and counts the rows for each. */
function countRows(to: unknown, size: number): { images: ArrayLike<number>; counts: Int32Array } {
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
  return { images, counts };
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

/** Gives each row its place in the order of destinations. */
function placeRows(images: ArrayLike<number>, counts: Int32Array): Int32Array {
  const next = new Int32Array(counts.length);
  for (let image = 1; image < next.length; image++) next[image] = next[image - 1] + counts[image - 1];
  const places = newArray(TypeCode.I32, images.length) as Int32Array;
  (images.length < MANY ? placeEach : specialised(`place ${typeOfArray(images)}`, placeEach))(places, images, next);
  return places;
}

function placeEach(places: Int32Array, images: ArrayLike<number>, next: Int32Array): void {
  for (let row = 0; row < places.length; row++) places[row] = next[images[row]]++;
}

function moveEach(into: TypedArray, column: TypedArray, places: Int32Array, width: number): void {
  for (let row = 0, from = 0; row < places.length; row++, from += width) {
    const at = places[row] * width;
    // An engine leaves out the branches that a copy of this function has never taken. A short loop would cost more.
    into[at] = column[from];
    if (width > 1) into[at + 1] = column[from + 1];
    if (width > 2) into[at + 2] = column[from + 2];
    if (width > 3) for (let k = 3; k < width; k++) into[at + k] = column[from + k];
  }
}
