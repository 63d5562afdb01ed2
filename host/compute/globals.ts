// A function's source cannot show what `Math`, `NaN` and `Infinity` mean in its scope. So the function is called.

import { framePositions } from "../base/call.js";
import type { Globals } from "./translate.js";

export type Elemental = (...values: number[]) => unknown;

/** The members of `Math`, as they were before the program ran. */
const PRISTINE = new Map(Object.getOwnPropertyNames(Math).map((name) => [name, Math[name as keyof Math]]));
const SAMPLES = 128;
const USUAL = [1, -1, 0, 0.5, -2.5, 3, 1e-300, 1e300, -1e300, NaN];

/** The name of a function of the original `Math`. */
export function nameInMath(f: unknown): string | undefined {
  return [...PRISTINE].find(([, member]) => member === f)?.[0];
}

export function engineFunction(name: string): (...values: number[]) => number {
  return PRISTINE.get(name) as () => number;
}

export function isPristine(names: readonly string[]): boolean {
  return names.every((name) => Math[name as keyof Math] === PRISTINE.get(name));
}

/** Lists of operands, always the same, that should reach most branches of a function. */
export function samplesFor({ literals }: Globals, arity: number): number[][] {
  const pool = [...USUAL, ...literals.flatMap((x) => [x, -x, x * 1.001 + 1e-9, x * 0.999 - 1e-9])];
  let state = 1;
  const draw = (): number => pool[(state = (state * 48271) % 0x7fffffff) % pool.length];
  return Array.from({ length: SAMPLES }, () => Array.from({ length: arity }, draw));
}

/** The frame that called the function which last read the global `Math`. */
let caller: string | undefined;
/** Stands for the global `Math`, and ends the call at its first use. */
const trap = new Proxy(Math, {
  get() {
    caller = framePositions(4).split("\n")[3];
    throw trap;
  },
});

function callerOfReader(f: Elemental, sample: readonly number[]): string | undefined {
  const real = Math;
  caller = undefined;
  globalThis.Math = trap;
  try {
    f(...sample);
  } catch {
    // The trap, or else whatever stands for `Math`.
  }
  globalThis.Math = real;
  return caller;
}

let directCaller: string | undefined;

/** Whether `f` itself reads the global `Math` on this sample, and not through a stand-in of that name. */
export function readsMath(f: Elemental, sample: readonly number[]): boolean {
  directCaller ??= callerOfReader(() => Math.PI, []);
  return directCaller !== undefined && callerOfReader(f, sample) === directCaller;
}
