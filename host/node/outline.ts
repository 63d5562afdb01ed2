// What an ES module imports and exports, read from its syntax tree.

import { parse, type AnyNode, type ExportSpecifier, type Identifier, type Literal } from "acorn";

export interface TextSpan {
  readonly start: number;
  readonly end: number;
}

/** One name that a statement takes from another module: `*` stands for the namespace. */
export interface ImportBinding extends TextSpan {
  readonly name: string;
  /** Where the module exports it again, and under what name. */
  readonly exportedAt: (TextSpan & { readonly name: string })[];
}

/** An `import` or an `export … from`. */
export interface ImportStatement extends TextSpan {
  readonly specifier: string;
  readonly literal: TextSpan;
  readonly bindings: ImportBinding[];
}

export interface Outline {
  readonly imports: ImportStatement[];
  readonly exports: string[];
  /** The specifiers of `export * from`. */
  readonly stars: string[];
  /** Whether it has a top-level await. */
  readonly awaits: boolean;
  /** Whether it has `module.exports = …` at the top, which is what TypeScript's `export =` becomes. */
  readonly assignsExports: boolean;
}

/** Gives `undefined` for code that is no ES module, or whose syntax is newer than the parser. */
export function outlineOf(code: string): Outline | undefined {
  let body;
  try {
    body = parse(code, { ecmaVersion: "latest", sourceType: "module" }).body;
  } catch {
    return undefined;
  }
  const locals = body.flatMap((node) =>
    node.type === "ExportNamedDeclaration" && !node.source ? node.specifiers : [],
  );
  const placeOf = ({ start, end, exported }: ExportSpecifier) => ({ start, end, name: nameOf(exported) });
  const bindingOf = (node: AnyNode): ImportBinding => {
    const { start, end } = node;
    if (node.type === "ExportSpecifier") return { start, end, name: nameOf(node.local), exportedAt: [placeOf(node)] };
    const { name: local } = (node as { local: Identifier }).local;
    const exportedAt = locals.filter((specifier) => nameOf(specifier.local) === local).map(placeOf);
    if (node.type === "ImportSpecifier") return { start, end, name: nameOf(node.imported), exportedAt };
    return { start, end, name: node.type === "ImportDefaultSpecifier" ? "default" : "*", exportedAt };
  };
  return {
    imports: body.flatMap((node) => {
      if (!("source" in node) || !node.source) return [];
      const bindings = "specifiers" in node ? node.specifiers.map(bindingOf) : [];
      const { start, end, source: literal } = node;
      return { start, end, specifier: nameOf(literal), literal, bindings };
    }),
    exports: body.flatMap(namesOf),
    stars: body.flatMap((node) => (node.type === "ExportAllDeclaration" && !node.exported ? nameOf(node.source) : [])),
    awaits: code.includes("await") && body.some(awaits),
    assignsExports: body.some(({ start }) => code.startsWith("module.exports = ", start)),
  };
}

function nameOf(node: Identifier | Literal): string {
  return node.type === "Identifier" ? node.name : String(node.value);
}

/** The names that a statement exports, or that a part of an exported declaration declares. */
function namesOf(node: AnyNode): string[] {
  const declared = (node?: AnyNode | null): string[] => {
    if (!node) return [];
    if (node.type === "Identifier") return [node.name];
    if (node.type === "VariableDeclaration") return node.declarations.flatMap(declared);
    if (node.type === "ObjectPattern") return node.properties.flatMap(declared);
    if (node.type === "ArrayPattern") return node.elements.flatMap(declared);
    if (node.type === "Property") return declared(node.value);
    if (node.type === "AssignmentPattern") return declared(node.left);
    return declared(node.type === "RestElement" ? node.argument : (node as { id: AnyNode }).id);
  };
  if (node.type === "ExportDefaultDeclaration") return ["default"];
  if (node.type === "ExportAllDeclaration") return node.exported ? [nameOf(node.exported)] : [];
  if (node.type !== "ExportNamedDeclaration") return [];
  return [...declared(node.declaration), ...node.specifiers.map(({ exported }) => nameOf(exported))];
}

function awaits(node: AnyNode): boolean {
  if (node.type === "AwaitExpression" || (node.type === "ForOfStatement" && node.await)) return true;
  if (node.type.includes("Function")) return false;
  return Object.values(node).some((value) => [value].flat().some((child) => child?.type && awaits(child)));
}
