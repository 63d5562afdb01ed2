// The info keys of a window. Each only lets an implementation do less, so they are kept and change nothing, but for one.

import { hintsOf } from "../base/info.js";

/** Lets each part of a shared window start on a cache line of its own. */
export const NONCONTIGUOUS = "alloc_shared_noncontig";

const TRUTH = /^(true|false)$/;

/** Each key's default, and the values that it takes. */
const KEYS: Readonly<Record<string, readonly [string, RegExp]>> = {
  no_locks: ["false", TRUTH],
  accumulate_ordering: ["rar,raw,war,waw", /^(none|[rw]a[rw](, *[rw]a[rw])*)$/],
  accumulate_ops: ["same_op_no_op", /^same_op(_no_op)?$/],
  same_size: ["false", TRUTH],
  same_disp_unit: ["false", TRUTH],
  [NONCONTIGUOUS]: ["false", TRUTH],
};

const DEFAULTS: ReadonlyMap<string, string> = new Map(Object.entries(KEYS).map(([key, [value]]) => [key, value]));

/** The `earlier` hints, with those of `info` that a window knows. The standard has it ignore the others. */
export function mergeHints(info: number, earlier = DEFAULTS): ReadonlyMap<string, string> {
  const given = [...hintsOf(info)].map(([key, value]) => [key, value.trim()] as const);
  return new Map([...earlier, ...given.filter(([key, value]) => DEFAULTS.has(key) && KEYS[key][1].test(value))]);
}
