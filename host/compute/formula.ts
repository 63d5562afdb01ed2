// A function of elements, known by its source: whether it can be compiled, and its kernels.

import { TypeCode } from "../../transport/memory/types.js";
import { self } from "../rma/image.js";
import { isPristine, nameInMath, readsMath, samplesFor, type Elemental } from "./globals.js";
import { Lanes, Unsupported } from "./lanes.js";
import { kernelFor, keyOf, type Loops } from "./loops.js";
import { instantiate, type Kernel } from "./module.js";
import { MOST_OPERANDS, resultCell, runNest } from "./nest.js";
import { excerpt, translate, type Globals } from "./translate.js";

/** A program that makes functions from text must not fill memory with them. */
const MOST_KEPT = 1024;
const { toString } = Function.prototype;

/** By the number of operands, and then by source. A loop makes a new function from the same source in every turn. */
const formulas: Map<string, ParsedFormula>[] = [];
let latest: ParsedFormula | undefined;

export class ParsedFormula {
  /** Whether it can be compiled, and never gives a boolean. */
  readonly isNumeric: boolean = false;
  /** Whether it gives its first operand. */
  readonly isIdentity: boolean = false;
  /** Null if no function of this source can be compiled; `refusal` then says why. */
  private readonly globals: Globals | null = null;
  private readonly refusal: string | undefined;
  private readonly kernels = new Map<string, Kernel>();
  /** The functions whose globals are the real ones. */
  private readonly trusted = new WeakSet<Elemental>();
  private readonly reported = new Set<string>();
  private samples: number[][] | undefined;
  private expected: number[] | undefined;

  private constructor(
    readonly source: string,
    private readonly arity: number,
  ) {
    try {
      if (arity > MOST_OPERANDS) throw new Unsupported(`it has more than ${MOST_OPERANDS} operands`);
      const lanes = new Lanes(arity);
      const { globals, result } = translate(source, lanes);
      this.isIdentity = result.code === lanes.operands[0]?.get;
      this.globals = globals;
      this.isNumeric = result.kind === "number";
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.refusal = error.message;
    }
  }

  static of(f: Elemental, arity: number): ParsedFormula {
    const text = toString.call(f);
    // Comparing a text is quicker than hashing it.
    if (latest?.arity === arity && latest.source === text) return latest;
    const known = (formulas[arity] ??= new Map());
    const builtIn = text.length < 64 && text.includes("[native code]") ? nameInMath(f) : undefined;
    const list = builtIn && Array.from({ length: arity }, (_, k) => `x${k}`).join(", ");
    const source = builtIn ? `(${list}) => Math.${builtIn}(${list})` : text;
    let formula = known.get(source);
    if (formula === undefined) {
      if (known.size >= MOST_KEPT) known.clear();
      known.set(source, (formula = new ParsedFormula(source, arity)));
    }
    if (builtIn) formula.trusted.add(f);
    return (latest = formula);
  }

  /** Why `f`, which has this source, cannot run as a kernel. It may call `f`. */
  obstacle(f: Elemental): string | undefined {
    const { globals } = this;
    if (globals === null) return this.refusal;
    if (globals.math.length === 0 && !globals.nonFinite) return undefined;
    if (!isPristine(globals.math)) return "the program has replaced a function of Math";
    if (this.trusted.has(f)) return undefined;
    const samples = (this.samples ??= samplesFor(globals, this.arity));
    if (globals.math.length > 0 && !samples.some((sample) => readsMath(f, sample))) {
      return "its `Math` may not be the global one";
    }
    if (globals.nonFinite && !this.agrees(f, samples)) return "its `NaN` or `Infinity` may not be the global one";
    this.trusted.add(f);
    return undefined;
  }

  kernel(loops: Loops): Kernel {
    const key = keyOf(loops);
    let kernel = this.kernels.get(key);
    if (kernel === undefined) {
      const lanes = new Lanes(this.arity);
      const code = kernelFor(lanes, translate(this.source, lanes).result, loops);
      kernel = instantiate(lanes, code, `${loops.op ?? "assign"} of ${excerpt(this.source, 60)}`, self.memory.wasm);
      this.kernels.set(key, kernel);
    }
    return kernel;
  }

  /** Tells the user, once, that a function of this source is not compiled. */
  reportLoop(call: string, obstacle: string): void {
    if (this.reported.has(call)) return;
    this.reported.add(call);
    self.warn(`${call} of ${excerpt(this.source, 60)} runs as a JavaScript loop, without SIMD: ${obstacle}`);
  }

  private agrees(f: Elemental, samples: readonly number[][]): boolean {
    const expected = (this.expected ??= samples.map((sample) => this.valueAt(sample)));
    return samples.every((sample, k) => Object.is(Number(f(...sample)), expected[k]));
  }

  private valueAt(sample: readonly number[]): number {
    const cell = resultCell([8]);
    runNest(this, null, [1], [...sample, cell]);
    return self.memory.of(TypeCode.F64)[cell.start / 8] as number;
  }
}
