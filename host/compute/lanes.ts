// JavaScript's operators on numbers and booleans, for two elements at a time, with exactly JavaScript's results.

import { f32x4, f64x2, i32, i32x4, local, v128, type Code } from "./opcodes.js";

/** A value of two elements. A boolean is a mask; "either" is a number that may stand for a boolean. */
export interface Value {
  /** Pushes it on the stack, and may be repeated. */
  readonly code: Code;
  readonly kind: "number" | "boolean" | "either";
  readonly constant?: number | boolean;
}

/** Says why a function cannot be compiled, as in "it uses `%`". */
export class Unsupported extends Error {}

const ARITHMETIC: Record<string, Code> = { "+": f64x2.add, "-": f64x2.sub, "*": f64x2.mul, "/": f64x2.div };
const ORDER: Record<string, Code> = { "<": f64x2.lt, ">": f64x2.gt, "<=": f64x2.le, ">=": f64x2.ge };
const EQUALITY: Record<string, Code> = { "==": f64x2.eq, "===": f64x2.eq, "!=": f64x2.ne, "!==": f64x2.ne };
const BITWISE: Record<string, Code> = { "&": v128.and, "|": v128.or, "^": v128.xor };
const SHIFTS: Record<string, Code> = { "<<": i32x4.shl, ">>": i32x4.shrS, ">>>": i32x4.shrU };
const ONE_INSTRUCTION = ["abs", "ceil", "floor", "sqrt", "trunc"] as const;

/**
 * Collects straight-line code, in which every value has a local of its own. Local 0 is the kernel's parameter, and the
 * function's operands follow it.
 */
export class Lanes {
  /** Sets the constants, once for each call of the kernel. */
  readonly prologue: Code[] = [];
  readonly body: Code[] = [];
  /** The first local that is not taken. */
  locals: number;
  private readonly constants = new Map<string, Code>();

  constructor(readonly arity: number) {
    this.locals = 1 + arity;
  }

  operand(index: number): Value {
    return { code: local.get(1 + index), kind: "number" };
  }

  constant(constant: number | boolean): Value {
    if (typeof constant === "boolean") {
      const zero = this.constant(0).code;
      return { code: constant ? [zero, v128.not] : zero, kind: "boolean", constant };
    }
    const key = Object.is(constant, -0) ? "-0" : String(constant);
    if (!this.constants.has(key)) this.constants.set(key, this.keep(v128.const(constant), this.prologue));
    return { code: this.constants.get(key)!, kind: "number", constant };
  }

  asNumber({ code, kind }: Value): Code {
    return kind === "boolean" ? [code, this.constant(1).code, v128.and] : code;
  }

  /** ToInt32, into the two low lanes of an i32x4. Each step is exact, and an infinity becomes NaN and so 0. */
  asInt32(value: Value): Code {
    const whole = this.keep([this.asNumber(value), f64x2.trunc]);
    const turns = [whole, this.constant(2 ** -32).code, f64x2.mul, f64x2.floor];
    return [whole, turns, this.constant(2 ** 32).code, f64x2.mul, f64x2.sub, i32x4.truncSatU];
  }

  truth(value: Value): Value {
    if (value.constant !== undefined) return this.constant(Boolean(value.constant));
    return value.kind === "boolean" ? value : this.boolean(value.code, f64x2.abs, this.constant(0).code, f64x2.gt);
  }

  /** `condition` is a boolean. */
  select(condition: Value, yes: Value, no: Value): Value {
    if (condition.constant !== undefined) return condition.constant ? yes : no;
    if (yes === no || (yes.constant !== undefined && Object.is(yes.constant, no.constant))) return yes;
    const same = yes.kind === no.kind;
    const choices = same ? [yes.code, no.code] : [this.asNumber(yes), this.asNumber(no)];
    return { code: this.keep([choices, condition.code, v128.bitselect]), kind: same ? yes.kind : "either" };
  }

  unary(operator: string, a: Value): Value {
    if (operator === "+") return this.number(this.asNumber(a));
    if (operator === "-") return this.number(this.asNumber(a), f64x2.neg);
    if (operator === "~") return this.number(this.asInt32(a), v128.not, f64x2.convertS);
    if (operator === "!") return this.boolean(this.truth(a).code, v128.not);
    throw new Unsupported(`it uses \`${operator}\``);
  }

  binary(operator: string, a: Value, b: Value): Value {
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
    // Engines square by multiplying. Their other powers are not correctly rounded.
    if (operator === "**" && b.constant === 2) return this.binary("*", a, a);
    const exception = operator === "**" ? " other than `** 2`" : operator in SHIFTS ? " by a variable count" : "";
    throw new Unsupported(`it uses \`${operator}\`${exception}`);
  }

  /** A function of `Math`. */
  call(name: string, values: readonly Value[]): Value {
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
    throw new Unsupported(`Wasm does not compute Math.${name} exactly`);
  }

  private number(...code: Code[]): Value {
    return { code: this.keep(code), kind: "number" };
  }

  private boolean(...code: Code[]): Value {
    return { code: this.keep(code), kind: "boolean" };
  }

  private keep(code: Code, where = this.body): Code {
    where.push([code, local.set(this.locals)]);
    return local.get(this.locals++);
  }
}
