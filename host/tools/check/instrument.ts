// Rewrites a module so that it tells `ScriptHooks` what it does with typed arrays. Every operation stays in the program's
// own code, so its meaning and its errors do too. Text is only inserted, and no line moves.

import { decodedMappings, encodedMappings, originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { SourceMapSegment } from "@jridgewell/trace-mapping";
import { parse, type AnyNode, type CallExpression, type MemberExpression, type NewExpression } from "acorn";
import { partitionPoint } from "../../base/search.js";

/** The global by which instrumented code reaches the hooks. */
export const HOOKS = "__coarrayCheck";

/** Methods of typed arrays and of DataView; and others that take typed arrays, or write to them. */
const METHODS =
  /^(at|copyWithin|every|fill|filter|find(Last)?(Index)?|forEach|includes|(i|lastI)ndexOf|join|map|reduce(Right)?|reverse|set|slice|some|sort|to(Reversed|Sorted|String|LocaleString)|with|[gs]et(Big)?(Int|Uint|Float)\d+|from|stringify|log|send|allGather|allToAll|load|store|add|sub|and|or|xor|(compareE|e)xchange)$/;

/** Comments mark what is inserted. The `?` of `?.` can have none after it. */
const [OPEN, CLOSE, ONE] = ["/*<c*/", "/*c>*/", "/*c?*/"];
/** The text of a function ends before its last comment. */
const INSERTED = / \/\*c\?\*\/\?| \/\*<c\*\/.*?(\/\*c>\*\/|$)/gs;

/** The text of an instrumented function, as it was before. */
export function withoutHooks(text: string): string {
  return text.replace(INSERTED, "");
}

interface Insertion {
  readonly at: number;
  readonly text: string;
  /** Among those at one place: the ends come first, the innermost first; then the starts, the outermost first. */
  readonly order: number;
}

export interface Instrumented {
  readonly code: string;
  /** From the new code to the source. */
  readonly map: string;
}

/** For all the modules of one program. */
export class Instrumenter {
  /** By site: its frame, as in a stack. */
  readonly places: string[] = [];
  /** What could not be instrumented. */
  readonly unseen = new Set<string>();

  skip(url: string): void {
    this.unseen.add(`the module ${url.replace(/.*\//, "")}`);
  }

  /** `map` leads from the code to its source, unless they are the same. */
  instrument(code: string, url: string, map?: string): Instrumented | undefined {
    const tokens: SourceMapSegment[][] = [];
    const punctuation = new Punctuation();
    let program;
    try {
      program = parse(code, {
        ecmaVersion: "latest",
        sourceType: /^\s*(import|export)\b(?!\s*\()/m.test(code) ? "module" : "script",
        allowAwaitOutsideFunction: true,
        allowImportExportEverywhere: true,
        allowReturnOutsideFunction: true,
        locations: true,
        onToken({ loc, type, start }) {
          punctuation.add(type.label, start);
          const { line, column } = loc!.start;
          while (tokens.length < line) tokens.push([]);
          tokens[line - 1].push([column, 0, line - 1, column]);
        },
      });
    } catch {
      return void this.skip(url);
    }
    const trace = new TraceMap(map ?? { version: 3, sources: [url], names: [], mappings: tokens }, url);
    const rewrite = new Rewrite(this.unseen, punctuation, ({ loc }) => {
      const { source, line, column } = originalPositionFor(trace, loc!.start);
      return this.places.push(source === null ? "" : `    at ${source}:${line}:${column + 1}`) - 1;
    });
    rewrite.visit(program, program, 0);
    const insertions = rewrite.insertions
      .sort((a, b) => a.at - b.at || a.order - b.order)
      .map((it) => ({ ...it, text: it.text === "?" ? ` ${ONE}?` : ` ${OPEN}${it.text}${CLOSE}` }));
    const pieces = insertions.map(({ at, text }, k) => code.slice(insertions[k - 1]?.at ?? 0, at) + text);
    return { code: pieces.join("") + code.slice(insertions.at(-1)?.at ?? 0), map: shifted(trace, code, insertions) };
  }
}

/** Where the tokens lie that the tree does not show. */
class Punctuation {
  private readonly starts = { "(": [] as number[], ".": [] as number[] };

  add(token: string, start: number): void {
    if (token === "(" || token === ".") this.starts[token].push(start);
  }

  next(token: "(" | ".", from: number): number {
    const starts = this.starts[token];
    return starts[partitionPoint(starts.length, (k) => starts[k] < from)];
  }
}

class Rewrite {
  readonly insertions: Insertion[] = [];
  /** Expressions that are assigned to other than by `=` and its like; and those that must stay as they are. */
  private readonly targets = new Set<AnyNode>();
  private readonly kept = new Set<AnyNode>();
  /** The links of optional chains that tell the hooks whether they have cut their chain short. */
  private readonly links = new Set<AnyNode>();

  constructor(
    private readonly unseen: Set<string>,
    private readonly punctuation: Punctuation,
    private readonly siteOf: (node: AnyNode) => number,
  ) {}

  visit(node: AnyNode, parent: AnyNode, depth: number): void {
    if (node.type === "MemberExpression") this.member(node, parent, depth);
    else if (node.type === "CallExpression" || node.type === "NewExpression") this.call(node, depth);
    for (const target of targetsOf(node)) if (target) this.targets.add(target);
    for (const value of Object.values(node)) {
      for (const child of Array.isArray(value) ? value : [value]) if (child?.type) this.visit(child, node, depth + 1);
    }
  }

  private member(node: MemberExpression, parent: AnyNode, depth: number): void {
    const { object, property } = node;
    if (this.kept.has(node)) return void this.kept.add(object);
    if (
      !node.computed ||
      object.type === "Super" ||
      (property.type === "Literal" && typeof property.value === "string")
    )
      return;
    const array = this.hold(node, depth);
    if (array === undefined) return;
    const site = this.siteOf(node);
    const assignment = parent.type === "AssignmentExpression" && parent.left === node ? parent : null;
    const kind = assignment?.operator === "=" ? "aim" : this.targets.has(node) ? "store" : "load";
    this.around(property, depth, `${assignment && kind === "load" ? "update" : kind}(${array},(`, `),${site})`);
    // The store comes after the right side, which may synchronise.
    if (assignment)
      this.around(assignment.right, depth - 1, `assign(${HOOKS}.array,${HOOKS}.index,(`, `),${this.siteOf(node)})`);
  }

  private call(node: CallExpression | NewExpression, depth: number): void {
    const { callee, arguments: list } = node;
    if (callee.type === "Identifier" && /^(eval|Function)$/.test(callee.name))
      this.unseen.add(`code from ${callee.name}`);
    const last = list.at(-1);
    if (node.type === "NewExpression") {
      // A call inside its callee would take the `new` for itself.
      this.kept.add(callee);
      if (
        list.length === 1 &&
        last!.type !== "SpreadElement" &&
        callee.type === "Identifier" &&
        /Array$/.test(callee.name)
      ) {
        this.around(last!, depth, "copy((", `),${this.siteOf(node)})`);
      }
    }
    if (node.type === "NewExpression" || callee.type !== "MemberExpression" || this.kept.has(node)) return;
    const { object, property, computed } = callee;
    if (computed || property.type !== "Identifier" || !METHODS.test(property.name) || object.type === "Super") return;
    if (object.type === "Identifier" && object.name === "Math") return;
    const receiver = this.hold(callee, depth + 1);
    if (receiver === undefined) return;
    const start = `...${HOOKS}.call(${receiver},"${property.name}",${this.siteOf(property)},[`;
    this.insertions.push({ at: this.punctuation.next("(", callee.end) + 1, text: start, order: depth });
    this.insertions.push({ at: node.end - 1, text: "])", order: Infinity });
    if (object.type === "Identifier" && object.name === "Atomics" && !node.optional && !callee.optional)
      this.around(node, depth - 0.5, "loaded((", "))");
  }

  /** Gives an expression for the member's object that does not evaluate it again, if there can be one. */
  private hold({ object, optional, computed }: MemberExpression, depth: number): string | undefined {
    if (object.type === "Identifier") return object.name;
    if (object.type === "ThisExpression") return "this";
    const [link, above] = optional ? [] : lastOptional(object);
    // A hook around what `?.()` calls would take away its `this`.
    if (link?.type === "CallExpression") return undefined;
    if (link === undefined) this.around(object, depth, "hold((", "))");
    else {
      // The hook ends the optional chain, which must go on only if it was cut short.
      const last = !this.links.has(link);
      if (last) this.around(link.object, depth + above! - 0.25, "link((", "))");
      this.links.add(link);
      this.around(object, depth, "chain((", `),${last})`);
      const at = computed ? object.end : this.punctuation.next(".", object.end);
      this.insertions.push({ at, text: computed ? "?." : "?", order: 0 });
    }
    return `${HOOKS}.array`;
  }

  private around({ start, end }: AnyNode, depth: number, call: string, close: string): void {
    this.insertions.push(
      { at: start, text: `${HOOKS}.${call}`, order: depth },
      { at: end, text: close, order: -depth },
    );
  }
}

/** The last `?.` in a chain, and how many nodes lie above it. */
function lastOptional(node: AnyNode, above = 1): [] | [MemberExpression | CallExpression, number] {
  if (node.type !== "MemberExpression" && node.type !== "CallExpression") return [];
  return node.optional
    ? [node, above]
    : lastOptional(node.type === "CallExpression" ? node.callee : node.object, above + 1);
}

function targetsOf(node: AnyNode): readonly (AnyNode | null)[] {
  if (node.type === "UpdateExpression" || node.type === "RestElement") return [node.argument];
  if (node.type === "ArrayPattern") return node.elements;
  if (node.type === "ObjectPattern") return node.properties.map((it) => (it.type === "Property" ? it.value : null));
  return node.type === "AssignmentPattern" || node.type === "ForOfStatement" || node.type === "ForInStatement"
    ? [node.left]
    : [];
}

/** The map, with each column moved past what is inserted before it. */
function shifted(trace: TraceMap, code: string, insertions: readonly Insertion[]): string {
  const starts = [0, ...Array.from(code.matchAll(/\r\n?|[\n\u2028\u2029]/g), (end) => end.index + end[0].length)];
  let next = 0;
  const mappings = decodedMappings(trace).map((segments, line) => {
    while (insertions[next]?.at < starts[line]) next++;
    let shift = 0;
    return segments.map(([column, ...rest]) => {
      while (insertions[next]?.at < starts[line] + column) shift += insertions[next++].text.length;
      return [column + shift, ...rest] as SourceMapSegment;
    });
  });
  const lists = { version: 3, sources: trace.resolvedSources, names: trace.names } as const;
  return JSON.stringify({ ...lists, mappings: encodedMappings(new TraceMap({ ...lists, mappings })) });
}
