// The global `matmul`. Each owner of the product gets the panels that it needs, as in SRUMMA, and multiplies them in the
// order of the inner axis. That is cut at multiples of MATMUL_DEPTH, so the bits are those of a product on one image.

import { MATMUL_DEPTH } from "../../transport/copy/matmul.js";
import { SIZE, type TypeCode } from "../../transport/memory/types.js";
import { inputOf, writeThrough } from "../arrays/elemental.js";
import { asMatrix } from "../arrays/matmul.js";
import { Signature } from "../collectives/signature.js";
import { multiplyInPlace, type Product } from "../compute/matmul.js";
import { copyWalk, ScratchBlocks } from "../compute/temporaries.js";
import { broadcastStrides, type Walk } from "../compute/walk.js";
import { commitTo, fetch, inPlace, together } from "./owner-computes.js";
import type { Region, Share } from "./region.js";

/** A panel has at most this many rows of a, or columns of b. A nearly full heap makes it narrower. */
const WIDEST = 2 ** 10;
const NARROWEST = 2 ** 3;

interface Panels {
  readonly width: number;
  readonly depth: number;
  readonly left: Walk;
  readonly right: Walk;
}

export function matmul(product: Product, a: Region, b: Region, c: Region): void {
  const { group } = c.storage.block;
  const terms = `of ${a.words} and ${b.words}, with alpha ${product.alpha} and beta ${product.beta}`;
  group.exchange.sync(new Signature(`matmul into ${c.words}, ${terms}`));
  const share = c.ownShare;
  ScratchBlocks.during((heap) => {
    let panels: Panels;
    let results: Walk | undefined;
    // No image writes before all have found room.
    together(group, () => {
      if (share === undefined) return;
      const { code, extents } = share.section;
      if (c.mayMeet(a) || c.mayMeet(b)) results = heap.array(code, extents);
      panels = allocatePanels(heap, code, extents[0], extents[1] ?? 1, product.k);
    });
    together(group, () => {
      if (share === undefined) return;
      const { section } = share;
      const { extents } = section;
      const multiply = (into: Walk): void => multiplyShare(product, a, b, share, panels, asMatrix(into));
      if (results === undefined) return writeThrough(section, extents, multiply);
      multiply(copyWalk(results, inputOf(section, extents) as Walk, extents));
      return commitTo(share, results);
    });
  });
}

function allocatePanels(heap: ScratchBlocks, type: TypeCode, rows: number, columns: number, k: number): Panels {
  for (let width = WIDEST; ; width /= 2) {
    const [height, breadth] = [Math.min(rows, width), Math.min(columns, width)];
    // Thin panels are deeper, so that they still repay their transfers.
    const depth = Math.min(k, MATMUL_DEPTH * Math.floor((2 * width) / (height + breadth)));
    const counts = [height + breadth, depth];
    const left = width > NARROWEST ? heap.tryArray(type, counts) : heap.array(type, counts);
    if (left !== null) return { width, depth, left, right: left.from([height]) };
  }
}

function multiplyShare(product: Product, a: Region, b: Region, { section, firsts }: Share, panels: Panels, c: Walk) {
  const { width, depth } = panels;
  const [[rows, columns = 1], [top, leftmost = 0]] = [section.extents, firsts];
  let done = 0;
  do {
    const k = Math.min(depth, product.k - done);
    const beta = done === 0 ? product.beta : 1;
    for (let column = 0; column < columns; column += width) {
      const n = Math.min(width, columns - column);
      const right = panelOf(b, [done, leftmost + column], [k, n], panels.right);
      for (let row = 0; row < rows; row += width) {
        const m = Math.min(width, rows - row);
        const left = panelOf(a, [top + row, done], [m, k], panels.left);
        multiplyInPlace({ m, n, k, alpha: product.alpha, beta }, left, right, c.from([row, column]));
      }
    }
    done += k;
  } while (done < product.k);
}

function panelOf(factor: Region, firsts: number[], counts: number[], room: Walk): Walk {
  const box = factor.box(firsts.slice(0, factor.extents.length), counts);
  return asMatrix(inPlace(box) ?? fetch(box, room.along(broadcastStrides(box.extents, SIZE[room.type]))));
}
