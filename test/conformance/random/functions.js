// The source of random functions that can be compiled.

import { range } from "../kit/helpers.js";

const LITERALS = ["0", "1", "2", "0.5", "(-0)", "(-3)", "1e308", "4294967296", "5e-324", "NaN", "Infinity", "Math.PI"];
const OPERATORS = ["+", "-", "*", "/", "+", "-", "*", "<", ">", "<=", ">=", "==", "!=", "&&", "||", "&", "|", "^"];
const CALLED = ["exp", "log", "sin", "cos", "tan", "asin", "atan", "tanh", "cbrt", "log2", "expm1", "clz32"];
const UNARY = ["abs", "ceil", "floor", "sqrt", "trunc", "round", "sign", "fround"];

export function randomFunction(dice, arity) {
  const names = range(arity, (k) => `x${k}`);
  const expression = (depth) => {
    if (depth === 0) return names.length > 0 && dice.chance(0.8) ? dice.pick(names) : dice.pick(LITERALS);
    const next = () => expression(dice.below(depth));
    return dice.pick([
      ...range(5, () => () => `(${next()} ${dice.pick(OPERATORS)} ${next()})`),
      () => `(+${next()} ${dice.pick(["===", "!=="])} +${next()})`,
      () => `(${next()} ${dice.pick(["<<", ">>", ">>>"])} ${dice.pick([0, 1, 7, 33])})`,
      () => `(${dice.pick(["-", "+", "!", "~"])}${next()})`,
      () => `(${next()} ? ${next()} : ${next()})`,
      () => `(${next()} ** 2)`,
      () => `(${next()} ${dice.pick(["%", "%", "**", "<<", ">>", ">>>"])} ${next()})`,
      () => `Math.${dice.pick(CALLED)}(${next()})`,
      () => `Math.${dice.pick(UNARY)}(${next()})`,
      () => `Math.${dice.pick(["min", "max", "imul", "pow", "atan2", "hypot"])}(${range(dice.between(0, 3), next)})`,
      () => (arity > 0 ? `(x0 ${dice.pick(["=", "+=", "*="])} ${next()}, ${next()})` : next()),
      () => (arity > 0 ? `(${dice.pick(["x0++", "--x0"])})` : next()),
    ])();
  };
  // The first use of Math can be reached, as in programs that people write.
  const start = "Math.E;";
  const parameters = names.join(", ");
  const statements = range(dice.below(3), (k) => {
    const [a, b, c] = range(3, () => expression(2));
    names.push(`t${k}`);
    return dice.pick([
      `const t${k} = ${a};`,
      `let t${k}; if (${a}) t${k} = ${b}; else { let t${k}x = ${c}; t${k} = t${k}x; }`,
      `var t${k} = ${a}; if (${b}) { const x0 = t${k}; return x0; }`,
    ]);
  });
  return `function (${parameters}) { ${start} ${statements.join(" ")} return ${expression(4)}; }`;
}
