import { storeElement } from "../../transport/copy/element.js";
import { SIZE } from "../../transport/memory/types.js";
import { reentrant } from "../base/call.js";
import { checkScalar, isScalar } from "../base/elements.js";
import type { Storage } from "./storage.js";

/** Stores `f` of the global indices in the block; with `edges`, also in the cells of the halo that no exchange fills. */
export function generate(storage: Storage, f: (...index: number[]) => unknown, edges: boolean): void {
  const { decomposition, block, code, extents, strides, local } = storage;
  const { axes } = decomposition;
  const blocks = decomposition.blocksOf(block.group.index);
  const index = axes.map(() => 0);
  let wrong: { value: unknown } | undefined;
  /** `inHalo` and `beyond` say where the cell lies along the earlier axes. */
  const visit = (depth: number, place: number, inHalo: boolean, beyond: boolean): void => {
    if (depth === axes.length) {
      if (inHalo && !beyond) return;
      const value = f(...index);
      if (isScalar(value, code)) storeElement(local, code, place, value);
      else wrong = { value };
      return;
    }
    const axis = axes[depth];
    const { halo, extent } = axis;
    const [origin, count, step] = [axis.start(blocks[depth]) - halo, extents[depth], strides[depth] / SIZE[code]];
    const margin = edges ? 0 : halo;
    for (let k = margin; k < count - margin && wrong === undefined; k++) {
      const own = k >= halo && k < count - halo;
      const at = (index[depth] = own ? origin + k : axis.wrap(origin + k));
      visit(depth + 1, place + k * step, inHalo || !own, beyond || (!axis.periodic && (at < 0 || at >= extent)));
    }
  };
  reentrant(() => visit(0, 0, false, false));
  if (wrong !== undefined) checkScalar(wrong.value, code);
}
