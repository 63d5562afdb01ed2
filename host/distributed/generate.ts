import { isBigInt } from "../../transport/memory/types.js";
import { writeThrough } from "../arrays/elemental.js";
import { Items } from "../arrays/items.js";
import { checkScalar } from "../base/elements.js";
import { assign } from "../compute/assign.js";
import { Evaluation } from "../compute/evaluation.js";
import type { Elemental } from "../compute/globals.js";
import { INDEX, mergeAxes, Walk, type Input } from "../compute/walk.js";
import { combinations, countsOf } from "./decomposition.js";
import type { Storage } from "./storage.js";

/** Fewer elements than this do not repay the compiling of a kernel. */
const WORTH_A_KERNEL = 2 ** 12;

/** Stores `f` of the global indices in the block; with `edges`, also in the cells of the halo that no exchange fills. */
export function generate(storage: Storage, f: Elemental, edges: boolean): void {
  const { decomposition, block, target, item, code, strides } = storage;
  const { axes } = decomposition;
  const blocks = decomposition.blocksOf(block.group.index);
  const evaluation = new Evaluation(f, axes.length);
  const compiles = evaluation.compiles && evaluation.formula.isNumeric && !isBigInt(code);
  const spans = axes.map((axis, k) => axis.spans(blocks[k]).filter(({ inHalo }) => edges || !inHalo));
  for (const box of combinations(spans)) {
    if (box.some(({ inHalo }) => inHalo) && !box.some(({ beyond }) => beyond)) continue;
    const start = box.reduce((sum, { at }, axis) => sum + at * strides[axis], 0);
    const cells = new Items(target, item, start, countsOf(box), strides);
    const indices = box.map(
      ({ first }, axis) =>
        new Walk(
          INDEX,
          first,
          box.map((_, other) => +(other === axis)),
        ),
    );
    writeThrough(cells, cells.extents, (walk) => {
      if (compiles && cells.length >= WORTH_A_KERNEL) return assign(evaluation, cells.extents, walk, indices);
      const inputs: Input[] = [...indices, walk];
      const counts = mergeAxes(cells.extents, inputs);
      const into = inputs.pop() as Walk;
      evaluation.interpreter(counts, inputs, (value) => checkScalar(value, code)).fill(into, [], counts);
    });
  }
}
