// Lays the coarrays of a random program over one block of 3 GiB, so that their strides and addresses pass 2^31.
// Only the pages that hold elements take RAM.

import { ARRAYS, range, scalar } from "../kit/helpers.js";
import { API } from "./front-end.js";

const BLOCK_BYTES = 3 * 2 ** 30;
/** Every row starts at a multiple of this, plus a column that its array has to itself. */
const COLUMNS = 2 ** 22;

/** Collective. Gives a front end for the programs of `team`, which must allocate in no other. */
export function sparseFrontEnd(team, { datatype, overlay }) {
  const block = team.allocate("u8", BLOCK_BYTES);
  let column = 0;

  function allocate(real, type, [rows, ...inner], { fill = scalar(type, 0) }) {
    const row = datatype.contiguous(inner, type);
    if (column + row.size > COLUMNS) column = 0;
    const first = column;
    column += 8 * Math.ceil(row.size / 8);
    const pitch = COLUMNS * Math.floor((BLOCK_BYTES / COLUMNS - 1) / Math.max(1, rows - 1));
    const item = datatype.struct({ all: datatype.vector(rows, 1, pitch, row, { bytes: true }) });
    const on = (...image) =>
      overlay(block.on(...image), item, first, [])
        .field("all")
        .section(null, 0);

    // The model's own way to the elements, which shares no arithmetic with the runtime's.
    const { buffer, byteOffset } = block.local;
    const width = row.size / ARRAYS[type].BYTES_PER_ELEMENT;
    const views = range(rows, (k) => new ARRAYS[type](buffer, byteOffset + first + k * pitch, width));
    const set = (values) => views.forEach((view, k) => view.set(values.subarray(k * width, (k + 1) * width)));
    const local = () => Object.assign(ARRAYS[type].from(views.flatMap((view) => [...view])), { set });

    real.sync();
    for (const view of views) view.fill(fill);
    real.sync();
    const array = Object.assign(on(real.image), { on, offset: first, free: () => real.sync() });
    return Object.defineProperty(array, "local", { get: local });
  }

  // `local` is a copy, so a store to one element must go through `set`.
  const storeLocal = ({ local }, cell, value) => local.set(local.with(cell, value));
  return { ...API, allocate, storeLocal };
}
