// JavaScript's operators on numbers and booleans, for two elements at a time, with exactly JavaScript's results.

import { isInteger, TypeCode } from "../../transport/memory/types.js";
import { engineFunction } from "./globals.js";
import { control, f32x4, f64x2, i32, i32x4, Local, v128, type Code } from "./opcodes.js";

/** A value of two elements. A boolean is a mask; "either" is a number that may stand for a boolean. */
export interface VectorValue {
  /** Pushes it on the stack, and may be repeated. */
  readonly code: Code;
  readonly kind: "number" | "boolean" | "either";
  readonly constant?: number | boolean;
}

/** Says why a function cannot be compiled, as in "it uses `typeof`". */
export class Unsupported extends Error {}

const ARITHMETIC: Record<string, Code> = { "+": f64x2.add, "-": f64x2.sub, "*": f64x2.mul, "/": f64x2.div };
const ORDER: Record<string, Code> = { "<": f64x2.lt, ">": f64x2.gt, "<=": f64x2.le, ">=": f64x2.ge };
const EQUALITY: Record<string, Code> = { "==": f64x2.eq, "===": f64x2.eq, "!=": f64x2.ne, "!==": f64x2.ne };
const BITWISE: Record<string, Code> = { "&": v128.and, "|": v128.or, "^": v128.xor };
const SHIFTS: Record<string, Code> = { "<<": i32x4.shl, ">>": i32x4.shrS, ">>>": i32x4.shrU };
const ONE_INSTRUCTION = ["abs", "ceil", "floor", "sqrt", "trunc"] as const;
/** Wasm has no instruction with the values of these, so a kernel calls the engine's own. */
const CALLED =
  "acos acosh asin asinh atan atan2 atanh cbrt clz32 cos cosh exp expm1 hypot log log10 log1p log2 pow sin sinh tan tanh";

/** A JavaScript function that a kernel calls for one element at a time. */
export interface Import {
  readonly call: (...values: number[]) => number;
  readonly arity: number;
}

const remainder = (a: number, b: number): number => a % b;
const SHIFTS_BY_CALL: Record<string, Import["call"]> = {
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
  ">>>": (a, b) => a >>> b,
};

/**
 * Collects straight-line code, in which every value has a local of its own. Local 0 is the kernel's parameter, and the
 * function's operands follow it.
 */
export class Lanes {
  /** Sets the constants, once for each call of the kernel. */
  readonly prologue: Code[] = [];
  readonly body: Code[] = [];
  /** The type of each local after the parameter. */
  readonly locals: number[] = [];
  readonly operands: Local[];
  readonly imports: Import[] = [];
  private readonly constants = new Map<string, Code>();
  /** What is being computed matters only in the lanes where all of these booleans are true. */
  private readonly conditions: VectorValue[] = [];

  constructor(readonly arity: number) {
    this.operands = Array.from({ length: arity }, () => this.fresh(v128.type));
  }

  fresh(type: number): Local {
    return new Local(this.locals.push(type));
  }

  operand(index: number): VectorValue {
    return { code: this.operands[index].get, kind: "number" };
  }

  /** Gives the code that `compute` adds to the body and then its own, to be placed elsewhere. */
  apart(compute: () => Code): Code {
    const { length } = this.body;
    const code = compute();
    return [this.body.splice(length), code];
  }

  /** What `compute` adds is wanted only where `condition`, a boolean, is true. Other lanes skip its calls. */
  where<V>(condition: VectorValue, compute: () => V): V {
    if (condition.constant === true) return compute();
    this.conditions.push(condition);
    const value = compute();
    this.conditions.pop();
    return value;
  }

  constant(constant: number | boolean): VectorValue {
    if (typeof constant === "boolean") {
      const zero = this.constant(0).code;
      return { code: constant ? [zero, v128.not] : zero, kind: "boolean", constant };
    }
    const key = Object.is(constant, -0) ? "-0" : String(constant);
    if (!this.constants.has(key)) this.constants.set(key, this.keep(v128.const(constant), this.prologue));
    return { code: this.constants.get(key)!, kind: "number", constant };
  }

  asNumber({ code, kind }: VectorValue): Code {
    return kind === "boolean" ? [code, this.constant(1).code, v128.and] : code;
  }

  /** ToInt32, into the two low lanes of an i32x4. Each step is exact, and an infinity becomes NaN and so 0. */
  asInt32(value: VectorValue): Code {
    const whole = this.keep([this.asNumber(value), f64x2.trunc]);
    const turns = [whole, this.constant(2 ** -32).code, f64x2.mul, f64x2.floor];
    return [whole, turns, this.constant(2 ** 32).code, f64x2.mul, f64x2.sub, i32x4.truncSatU];
  }

  /** Converts as a store into a typed array of `type` does. An integer of any width takes an i32 lane. */
  narrow(value: VectorValue, type: TypeCode): Code {
    if (isInteger(type)) return this.asInt32(value);
    return [this.asNumber(value), type === TypeCode.F32 ? f32x4.demote : []];
  }

  truth(value: VectorValue): VectorValue {
    if (value.constant !== undefined) return this.constant(Boolean(value.constant));
    return value.kind === "boolean" ? value : this.boolean(value.code, f64x2.abs, this.constant(0).code, f64x2.gt);
  }

  /** `condition` is a boolean. */
  select(condition: VectorValue, yes: VectorValue, no: VectorValue): VectorValue {
    if (condition.constant !== undefined) return condition.constant ? yes : no;
    if (yes === no || (yes.constant !== undefined && Object.is(yes.constant, no.constant))) return yes;
    const same = yes.kind === no.kind;
    const choices = same ? [yes.code, no.code] : [this.asNumber(yes), this.asNumber(no)];
    return { code: this.keep([choices, condition.code, v128.bitselect]), kind: same ? yes.kind : "either" };
  }

  unary(operator: string, a: VectorValue): VectorValue {
    if (operator === "+") return this.number(this.asNumber(a));
    if (operator === "-") return this.number(this.asNumber(a), f64x2.neg);
    if (operator === "~") return this.number(this.asInt32(a), v128.not, f64x2.convertS);
    if (operator === "!") {
      return a.constant === undefined ? this.boolean(this.truth(a).code, v128.not) : this.constant(!a.constant);
    }
    throw new Unsupported(`it uses \`${operator}\``);
  }

  binary(operator: string, a: VectorValue, b: VectorValue): VectorValue {
    const operands = [this.asNumber(a), this.asNumber(b)];
    if (operator in ARITHMETIC) return this.number(operands, ARITHMETIC[operator]);
    if (operator in ORDER) return this.boolean(operands, ORDER[operator]);
    if (operator in EQUALITY) {
      const strict = operator.length === 3;
      if (strict && (a.kind !== b.kind || a.kind === "either")) {
        throw new Unsupported(`it may compare a boolean with a number by \`${operator}\``);
      }
      return this.boolean(operands, EQUALITY[operator]);
    }
    if (operator in BITWISE) return this.number(this.asInt32(a), this.asInt32(b), BITWISE[operator], f64x2.convertS);
    if (operator in SHIFTS && typeof b.constant === "number") {
      const convert = operator === ">>>" ? f64x2.convertU : f64x2.convertS;
      return this.number(this.asInt32(a), i32.const(b.constant & 31), SHIFTS[operator], convert);
    }
    if (operator in SHIFTS) return this.callEach(SHIFTS_BY_CALL[operator], [a, b]);
    if (operator === "**") return this.call("pow", [a, b]);
    if (operator === "%") return this.remainder(a, b);
    throw new Unsupported(`it uses \`${operator}\``);
  }

  /** A function of `Math`. */
  call(name: string, values: readonly VectorValue[]): VectorValue {
    const [a = this.constant(NaN), b = this.constant(NaN)] = values;
    const x = this.asNumber(a);
    const single = ONE_INSTRUCTION.find((known) => known === name);
    if (single !== undefined) return this.number(x, f64x2[single]);
    if (name === "min" || name === "max") {
      if (values.length === 0) return this.constant(name === "min" ? Infinity : -Infinity);
      const others = values.slice(1).map((value) => [this.asNumber(value), f64x2[name]]);
      return this.number(x, others);
    }
    if (name === "fround") return this.number(x, f32x4.demote, f64x2.promote);
    if (name === "imul") return this.number(this.asInt32(a), this.asInt32(b), i32x4.mul, f64x2.convertS);
    // Engines square by multiplying.
    if (name === "pow" && b.constant === 2) return this.binary("*", a, a);
    if (name === "sign") {
      const [zero, one] = [this.constant(0), this.constant(1)];
      const other = this.select(this.binary("<", a, zero), this.constant(-1), this.number(x));
      return this.select(this.binary(">", a, zero), one, other);
    }
    if (name === "round") {
      const above = this.number(x, f64x2.ceil);
      return this.binary("-", above, this.binary(">", this.binary("-", above, this.constant(0.5)), a));
    }
    if (CALLED.split(" ").includes(name)) return this.callEach(engineFunction(name), values);
    throw new Unsupported(`it uses \`Math.${name}\``);
  }

  /** With q = trunc(a / b), a - q b is exact where q b is: for a whole b, or a small q. Other lanes call JavaScript. */
  private remainder(a: VectorValue, b: VectorValue): VectorValue {
    const below = (value: VectorValue, limit: number): Code =>
      this.binary("<", this.call("abs", [value]), this.constant(limit)).code;
    const quotient = this.call("trunc", [this.binary("/", a, b)]);
    const rest = this.binary("-", a, this.binary("*", quotient, b));
    const whole = [this.binary("==", this.call("trunc", [b]), b).code, below(a, 2 ** 53), v128.and];
    const inexact = this.boolean(whole, below(quotient, 3), v128.or, below(rest, Infinity), v128.and, v128.not);
    // A remainder of zero has the sign of a.
    const signed = [this.asNumber(a), rest.code, this.constant(-0).code, v128.bitselect];
    return this.where(inexact, () => this.callEach(remainder, [a, b], signed));
  }

  /** Calls a function for each lane whose result can matter. The other lanes get `otherwise`. */
  private callEach(
    call: Import["call"],
    values: readonly VectorValue[],
    otherwise = this.constant(0).code,
  ): VectorValue {
    const { imports, conditions } = this;
    const arity = values.length;
    let index = imports.findIndex((known) => known.call === call && known.arity === arity);
    if (index < 0) index = imports.push({ call, arity }) - 1;
    const result = this.fresh(v128.type);
    const wanted = conditions.map(({ code }, k) => [code, k > 0 ? v128.and : []]);
    const callFor = (lane: number): Code => {
      const operands = values.map((value) => [this.asNumber(value), f64x2.extract(lane)]);
      const code = result.set(result.get, operands, control.call(index), f64x2.replace(lane));
      return wanted.length === 0 ? code : control.if([wanted, i32x4.extract(2 * lane)], code);
    };
    this.body.push(result.set(otherwise), callFor(0), callFor(1));
    return { code: result.get, kind: "number" };
  }

  private number(...code: Code[]): VectorValue {
    return { code: this.keep(code), kind: "number" };
  }

  private boolean(...code: Code[]): VectorValue {
    return { code: this.keep(code), kind: "boolean" };
  }

  private keep(code: Code, where = this.body): Code {
    const local = this.fresh(v128.type);
    where.push(local.set(code));
    return local.get;
  }
}
