import { ARRAYS, isBig, isFloat } from "./helpers.js";

const PLAIN = {
  sum: (a, b) => a + b,
  prod: (a, b) => a * b,
  min: (a, b) => (typeof a === "bigint" ? (a < b ? a : b) : Math.min(a, b)),
  max: (a, b) => (typeof a === "bigint" ? (a > b ? a : b) : Math.max(a, b)),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
};

/** An operator on two elements of a type: integers wrap, and f32 rounds after each step. */
export function operator(type, op) {
  const cell = new ARRAYS[type](1);
  const exact = op === "prod" && !isBig(type) && !isFloat(type) ? Math.imul : PLAIN[op];
  return (a, b) => {
    cell[0] = exact(a, b);
    return cell[0];
  };
}

/** The one order in which images are reduced: neighbours in pairs, the lower on the left, level by level. */
export function alongTree(values, combine) {
  if (values.length === 1) return values[0];
  const pairs = [];
  for (let i = 0; i < values.length; i += 2) {
    pairs.push(i + 1 < values.length ? combine(values[i], values[i + 1]) : values[i]);
  }
  return alongTree(pairs, combine);
}
