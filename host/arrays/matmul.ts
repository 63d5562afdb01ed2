// The arguments of `matmul`, checked and made into what host/compute takes.

import { TypeCode } from "../../transport/memory/types.js";
import { checkOptions } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { show } from "../base/phrases.js";
import { matmul, type Product } from "../compute/matmul.js";
import { Walk } from "../compute/walk.js";
import { checkHere, inputOf, writeThrough } from "./elemental.js";
import { Items } from "./items.js";
import type { MatmulOptions } from "./types.js";

type Factor = Pick<Items, "item" | "extents">;

export function matmulInto(c: Items, a: unknown, b: unknown, options?: MatmulOptions): void {
  begin("matmul into", c);
  if (!(a instanceof Items && b instanceof Items)) {
    fail("INVALID_ARGUMENT", `the factors must be sections on this image, not ${show(a)} and ${show(b)}`);
  }
  const product = checkProduct(c, a, b, options);
  checkHere(c, "the target");
  checkHere(a, "the first factor");
  checkHere(b, "the second factor");
  if (c.length === 0) return;
  const [left, right] = [a, b].map((factor) => asMatrix(inputOf(factor, factor.extents) as Walk));
  writeThrough(c, c.extents, (target) => matmul(product, left, right, asMatrix(target)));
}

/** A vector is one column. */
export function asMatrix(walk: Walk): Walk {
  return walk.strides.length === 2 ? walk : walk.along([walk.strides[0], 0]);
}

export function checkProduct(c: Factor, a: Factor, b: Factor, options: MatmulOptions | undefined): Product {
  const { alpha = 1, beta = 0 } = checkOptions(options, ["alpha", "beta"]);
  if (typeof alpha !== "number" || typeof beta !== "number") {
    fail("INVALID_ARGUMENT", `alpha and beta must be numbers, not ${show(alpha)} and ${show(beta)}`);
  }
  const { item } = c;
  if (!item.plain || item.unit < TypeCode.F32 || a.item !== item || b.item !== item) {
    const types = `${a.item.describe()} and ${b.item.describe()} into ${item.describe()}`;
    fail("INVALID_ARGUMENT", `all three must be f32, or all f64, not ${types}`);
  }
  const [[m, k], [depth, n = 1], [rows, columns = 1]] = [a.extents, b.extents, c.extents];
  const ranks = a.extents.length === 2 && b.extents.length <= 2 && c.extents.length <= 2;
  if (!ranks || depth !== k || rows !== m || columns !== n) {
    fail(
      "SHAPE_MISMATCH",
      `shapes ${show(a.extents)} and ${show(b.extents)} have no product of shape ${show(c.extents)}`,
    );
  }
  return { m, n, k, alpha, beta };
}
