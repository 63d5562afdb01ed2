/** What TypeScript writes as a number, a null or a [start, stop, step]. */
@final
export class Subscript {
  constructor(
    readonly start: i32,
    readonly stop: i32,
    readonly step: i32,
    readonly dropsAxis: bool,
  ) {}
}

/** Keeps its axis whole. */
export const all: Subscript = new Subscript(0, 0, 1, false);

/** Drops its axis. */
export function index(k: i32): Subscript {
  return new Subscript(k, k + 1, 1, true);
}

/** Excludes `stop`: range(3, -1, -1) is 3, 2, 1, 0. */
export function range(start: i32, stop: i32, step: i32 = 1): Subscript {
  return new Subscript(start, stop, step, false);
}
