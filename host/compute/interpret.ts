// The JavaScript loop, for a function that cannot be compiled, and for arrays that no kernel can reach.

import { ARRAY, isBigInt, SIZE, type TypedArray } from "../../transport/memory/types.js";
import { reentrant } from "../base/call.js";
import { product } from "../base/elements.js";
import { self } from "../rma/image.js";
import type { Elemental } from "./globals.js";
import { specialised } from "./specialise.js";
import { copyWalk, outsideArray } from "./temporaries.js";
import { INDEX, Walk, type Input } from "./walk.js";

/** Fewer elements than this do not repay a loop of their own. */
const WORTH_SPECIALISING = 2 ** 8;
/** Engines unroll no JavaScript loop, and inline only so much into one. This is in characters of a function. */
const LONGEST_UNROLLED = 100;

/** Where a plane of an operand lies, in elements of `view`. With no view, the places are the values. */
interface Plane {
  readonly view: TypedArray | null;
  start: number;
  readonly pitch: number;
  readonly stride: number;
}

/** Takes a value of the wrong kind, and gives what to store instead or throws. */
export type Coercion = (value: unknown) => number | bigint;

/** The last plane is the target's. */
type PlaneLoop = (f: Elemental, planes: Plane[], rows: number, count: number, kind: string, coerce: Coercion) => void;

/** Calls `f` for boxes of elements in row-major order. It may make calls of its own, and may throw. */
export class Interpreter {
  private readonly inputs: readonly Input[];
  private readonly views: readonly (WalkView | null)[];
  private loop: PlaneLoop | undefined;

  /** `source` is the text of `f`. There is at least one axis, and one element. */
  constructor(
    private readonly f: Elemental,
    private readonly source: string,
    private readonly counts: readonly number[],
    inputs: readonly Input[],
    private readonly coerce: Coercion,
  ) {
    this.inputs = inputs.map((input) => (hasElements(input) ? aligned(input, counts) : input));
    this.views = this.inputs.map((input) => (hasElements(input) ? viewOf(input, counts) : null));
  }

  /** Stores the values for the box at `firsts` in `target`, which is aligned and starts at that box. */
  fill(target: Walk, firsts: readonly number[], counts: readonly number[]): void {
    const views = [...this.views, viewOf(target, counts)];
    const inputs = [...this.inputs.map((input) => (typeof input === "number" ? input : input.from(firsts))), target];
    const last = counts.length - 1;
    const planes = inputs.map((input, k): Plane => {
      const step = (axis: number): number =>
        typeof input === "number" || axis < 0 ? 0 : input.strides[axis] / (views[k]?.size ?? 1);
      return { view: views[k]?.array ?? null, start: 0, pitch: step(last - 1), stride: step(last) };
    });
    const loop = (this.loop ??= this.chooseLoop(inputs, planes));
    const kind = isBigInt(target.type) ? "bigint" : "number";
    const index = counts.slice(0, -2).fill(0);
    reentrant(() => {
      do {
        inputs.forEach((input, k) => {
          const place = typeof input === "number" ? input : input.placeOf(index);
          planes[k].start = views[k] === null ? place : (place - views[k].low) / views[k].size;
        });
        loop(this.f, planes, counts[last - 1] ?? 1, counts[last], kind, this.coerce);
      } while (increment(index, counts));
    });
    // The function may have freed an operand.
    for (const input of inputs) if (typeof input !== "number") input.target?.check();
  }

  private chooseLoop(inputs: readonly Input[], planes: readonly Plane[]): PlaneLoop {
    if (product(this.counts) < WORTH_SPECIALISING) return generalLoop;
    const forms = inputs.map((input, k) => {
      if (typeof input === "number") return "number";
      const { view, stride } = planes[k];
      const reach = view?.length ?? input.layout(this.counts).length + input.start;
      return `${input.type} ${stride === 0 || stride === 1 ? stride : "strided"} ${reach < 2 ** 30 ? "short" : "long"}`;
    });
    const kind = isBigInt((inputs.at(-1) as Walk).type) ? "bigint" : "number";
    return specialised(`${forms.join()} ${this.source}`, generalLoop, () =>
      loopText(forms, planes, kind, this.source.length <= LONGEST_UNROLLED),
    );
  }
}

const generalLoop: PlaneLoop = (f, planes, rows, count, kind, coerce) => {
  const target = planes[planes.length - 1];
  const values = new Array<number>(planes.length - 1).fill(0.5);
  for (let row = 0; row < rows; row++) {
    for (let k = 0; k < count; k++) {
      for (let operand = 0; operand < values.length; operand++) {
        const { view, start, pitch, stride } = planes[operand];
        const offset = row * pitch + k * stride;
        values[operand] = view === null ? (offset === 0 ? start : start + offset) : (view[start + offset] as number);
      }
      const value = f(...values);
      const place = target.start + row * target.pitch + k * target.stride;
      target.view![place] = typeof value === kind ? (value as number) : coerce(value);
    }
  }
};

/** What `generalLoop` does, written out for operands of these forms. */
function loopText(forms: readonly string[], planes: readonly Plane[], kind: string, unrolls: boolean): string {
  const parts = forms.map((form, n) => {
    const declare = `const { view: view${n}, start: start${n}, pitch: pitch${n}, stride: stride${n} } = planes[${n}];`;
    if (form === "number") return { declare, startRow: "", element: `start${n}` };
    const { view, stride } = planes[n];
    const integer = form.endsWith("short") ? " | 0" : "";
    const along = stride === 0 ? "" : stride === 1 ? " + k" : ` + k * step${n}`;
    const place = `(first${n}${along})${integer}`;
    const startRow = `const first${n} = (start${n} + row * pitch${n})${integer}, step${n} = stride${n}${integer};`;
    return { declare, startRow, element: view === null ? place : `view${n}[${place}]` };
  });
  const elements = parts.map(({ element }) => element);
  const step = `{
    const value = f(${elements.slice(0, -1).join(", ")});
    ${elements.at(-1)} = typeof value === "${kind}" ? value : coerce(value);
    k++;
  }`;
  return `function (f, planes, rows, count, kind, coerce) {
    ${parts.map(({ declare }) => declare).join("\n")}
    for (let row = 0; row < rows; row++) {
      ${parts.map(({ startRow }) => startRow).join("\n")}
      let k = 0;
      ${unrolls ? `while (k < count - 3) { ${step.repeat(4)} }` : ""}
      while (k < count) ${step}
    }
  }`;
}

/** A typed array over the bytes of a walk, from place `low` on. */
interface WalkView {
  readonly array: TypedArray;
  readonly low: number;
  readonly size: number;
}

function hasElements(input: Input): input is Walk {
  return typeof input !== "number" && input.type !== INDEX;
}

function viewOf(walk: Walk, counts: readonly number[]): WalkView {
  const { type, array } = walk;
  const { low, high } = walk.layout(counts);
  const size = SIZE[type];
  const { buffer } = array ?? self.memory;
  return { array: new ARRAY[type](buffer, (array?.byteOffset ?? 0) + low, (high - low) / size), low, size };
}

/** A typed array cannot hold the fields of packed records, so those are copied. */
function aligned(walk: Walk, counts: readonly number[]): Walk {
  const bits = walk.strides.reduce((a, b) => a | b, walk.start + (walk.array?.byteOffset ?? 0));
  if ((bits & (SIZE[walk.type] - 1)) === 0) return walk;
  const distinct = walk.distinct(counts);
  return copyWalk(outsideArray(walk.type, distinct), walk, distinct);
}

/** Goes to the next index in row-major order. Returns false after the last. */
function increment(index: number[], counts: readonly number[]): boolean {
  for (let axis = index.length - 1; axis >= 0; axis--) {
    if (++index[axis] < counts[axis]) return true;
    index[axis] = 0;
  }
  return false;
}
