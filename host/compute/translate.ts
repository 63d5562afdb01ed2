// From the source of a function to straight-line code. Both sides of every branch are computed, and one is selected.

import { parse, type AnyNode, type Function as FunctionNode, type Statement } from "acorn";
import { Unsupported, type Lanes, type VectorValue } from "./lanes.js";

/** What a function takes from the scope around it, where any of these names may mean something else. */
export interface Globals {
  /** The members of `Math` that it reads. */
  readonly math: string[];
  /** Whether it names NaN or Infinity. */
  nonFinite: boolean;
  /** The numbers in the function's text. Operands near them are the likeliest to reach each branch. */
  readonly literals: number[];
}

interface Variable {
  /** Null until it has certainly been given one. */
  value: VectorValue | null;
  /** False for a constant, and before a `let`. */
  writable: boolean;
}

/** An engine's compiler takes long over more. */
const LONGEST_SOURCE = 2 ** 13;
const NOT_PLAIN = "its source is not that of a plain function or an arrow function";

/** Throws Unsupported. */
export function translate(source: string, lanes: Lanes): { result: VectorValue; globals: Globals } {
  if (source.length > LONGEST_SOURCE) throw new Unsupported(`it is longer than ${LONGEST_SOURCE} characters`);
  const text = `(${source})`;
  let statement;
  try {
    [statement] = parse(text, { ecmaVersion: "latest" }).body;
  } catch {
    throw new Unsupported(NOT_PLAIN);
  }
  const node = statement.type === "ExpressionStatement" ? statement.expression : statement;
  const isFunction = node.type === "ArrowFunctionExpression" || node.type === "FunctionExpression";
  if (!isFunction || node.async || node.generator) throw new Unsupported(NOT_PLAIN);
  const translator = new Translator(text, lanes);
  return { result: translator.function(node), globals: translator.globals };
}

class Translator {
  readonly globals: Globals = { math: [], nonFinite: false, literals: [] };
  /** The function's own comes first. */
  private readonly scopes = [new Map<string, Variable>()];
  /** A `return` sets these two. What follows it is computed all the same, and cannot change the result. */
  private readonly returned: Variable;
  private readonly result: Variable;

  constructor(
    private readonly text: string,
    private readonly lanes: Lanes,
  ) {
    this.returned = { value: lanes.constant(false), writable: true };
    this.result = { value: lanes.constant(0), writable: true };
  }

  function({ params, body }: FunctionNode): VectorValue {
    params.forEach((parameter, index) => {
      if (parameter.type !== "Identifier") this.refuse(parameter, "it has the parameter");
      const value = index < this.lanes.arity ? this.lanes.operand(index) : null;
      this.scopes[0].set(parameter.name, { value, writable: true });
    });
    if (body.type !== "BlockStatement") return this.evaluate(body);
    this.block(body.body);
    if (this.returned.value!.constant !== true) throw new Unsupported("it may end without a `return`");
    return this.result.value!;
  }

  private block(statements: readonly Statement[]): void {
    const scope = new Map<string, Variable>();
    this.scopes.push(scope);
    for (const node of statements) {
      if (node.type !== "VariableDeclaration" || node.kind === "var") continue;
      for (const { id } of node.declarations) scope.set(this.nameOf(id), { value: null, writable: false });
    }
    for (const node of statements)
      this.lanes.where(this.lanes.unary("!", this.returned.value!), () => this.execute(node));
    this.scopes.pop();
  }

  private execute(node: Statement): void {
    const { lanes, returned, result } = this;
    switch (node.type) {
      case "EmptyStatement":
        return;
      case "BlockStatement":
        return this.block(node.body);
      case "ExpressionStatement":
        return void (node.directive ?? this.evaluate(node.expression));
      case "IfStatement":
        return void this.branch(
          lanes.truth(this.evaluate(node.test)),
          () => this.execute(node.consequent),
          () => void (node.alternate && this.execute(node.alternate)),
        );
      case "ReturnStatement":
        if (!node.argument) break;
        result.value = lanes.select(returned.value!, result.value!, this.evaluate(node.argument));
        returned.value = lanes.constant(true);
        return;
      case "VariableDeclaration":
        if (node.kind.includes("using")) break;
        for (const { id, init } of node.declarations) {
          const name = this.nameOf(id);
          if (this.find(name) === undefined) this.scopes[0].set(name, { value: null, writable: true });
          const variable = this.find(name)!;
          if (init) variable.value = this.evaluate(init);
          variable.writable = node.kind !== "const";
        }
        return;
    }
    this.refuse(node);
  }

  private evaluate(node: AnyNode): VectorValue {
    const { lanes } = this;
    switch (node.type) {
      case "Literal":
        if (typeof node.value === "number") this.globals.literals.push(node.value);
        else if (typeof node.value !== "boolean") break;
        return lanes.constant(node.value);
      case "Identifier":
        return this.read(node.name);
      case "UnaryExpression":
        return lanes.unary(node.operator, this.evaluate(node.argument));
      case "BinaryExpression":
        return lanes.binary(node.operator, this.evaluate(node.left), this.evaluate(node.right));
      case "SequenceExpression":
        return node.expressions.map((part) => this.evaluate(part)).at(-1)!;
      case "ConditionalExpression":
        return this.choose(this.evaluate(node.test), node.consequent, node.alternate);
      case "LogicalExpression": {
        if (node.operator === "??") break;
        const left = this.evaluate(node.left);
        return node.operator === "&&" ? this.choose(left, node.right, left) : this.choose(left, left, node.right);
      }
      case "AssignmentExpression": {
        const operator = node.operator.slice(0, -1);
        const old = operator === "" ? null : this.evaluate(node.left);
        const value = this.evaluate(node.right);
        return this.write(node.left, old === null ? value : lanes.binary(operator, old, value));
      }
      case "UpdateExpression": {
        const old = lanes.unary("+", this.evaluate(node.argument));
        const value = this.write(node.argument, lanes.binary(node.operator[0], old, lanes.constant(1)));
        return node.prefix ? value : old;
      }
      case "MemberExpression": {
        const value = Math[this.memberOfMath(node) as keyof Math];
        if (typeof value === "number") return lanes.constant(value);
        break;
      }
      case "CallExpression": {
        const name = this.memberOfMath(node.callee);
        const values = node.arguments.map((argument) => this.evaluate(argument));
        return lanes.call(name, values);
      }
    }
    return this.refuse(node);
  }

  private choose(test: VectorValue, yes: AnyNode | VectorValue, no: AnyNode | VectorValue): VectorValue {
    const condition = this.lanes.truth(test);
    const valueOf = (side: AnyNode | VectorValue) => () => ("code" in side ? side : this.evaluate(side));
    return this.lanes.select(condition, ...this.branch(condition, valueOf(yes), valueOf(no)));
  }

  /** Runs both sides from the same state, and merges what they have assigned. */
  private branch<V>(condition: VectorValue, yes: () => V, no: () => V): [V, V] {
    const variables = (): Variable[] => [this.returned, this.result, ...this.scopes.flatMap((s) => [...s.values()])];
    const snapshot = () => new Map(variables().map((variable) => [variable, variable.value]));
    const before = snapshot();
    const first = this.lanes.where(condition, yes);
    const afterFirst = snapshot();
    for (const variable of variables()) variable.value = before.get(variable) ?? null;
    const second = this.lanes.where(this.lanes.unary("!", condition), no);
    for (const variable of variables()) {
      const [a, b] = [afterFirst.get(variable), variable.value];
      variable.value = a && b ? this.lanes.select(condition, a, b) : null;
    }
    return [first, second];
  }

  private read(name: string): VectorValue {
    const variable = this.find(name);
    if (variable?.value) return variable.value;
    if (variable !== undefined) throw new Unsupported(`\`${name}\` may have no value`);
    if (name !== "NaN" && name !== "Infinity")
      throw new Unsupported(`it captures \`${name}\`; pass that as an operand`);
    this.globals.nonFinite = true;
    return this.lanes.constant(Number(name));
  }

  private write(target: AnyNode, value: VectorValue): VectorValue {
    const variable = this.find(this.nameOf(target));
    if (!variable?.writable) this.refuse(target, "it assigns to");
    return (variable.value = value);
  }

  private memberOfMath(node: AnyNode): string {
    if (node.type !== "MemberExpression" || node.computed || node.object.type !== "Identifier") this.refuse(node);
    if (node.object.name !== "Math" || this.find("Math") !== undefined) this.refuse(node);
    const name = this.nameOf(node.property);
    this.globals.math.push(name);
    return name;
  }

  private find(name: string): Variable | undefined {
    return this.scopes.findLast((scope) => scope.has(name))?.get(name);
  }

  private nameOf(node: AnyNode): string {
    return node.type === "Identifier" ? node.name : this.refuse(node);
  }

  private refuse({ start, end }: AnyNode, words = "it uses"): never {
    throw new Unsupported(`${words} \`${excerpt(this.text.slice(start, end), 30)}\``);
  }
}

export function excerpt(source: string, most: number): string {
  const line = source.replace(/\s+/g, " ");
  return line.length > most ? `${line.slice(0, most - 3)}...` : line;
}
