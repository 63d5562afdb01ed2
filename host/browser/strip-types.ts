// TypeScript without its types, for a page. Sucrase erases tokens and reports nothing, so this file mends or refuses
// the code whose meaning that would change.

import { transform } from "sucrase";
import { parse } from "sucrase/dist/esm/parser/index.js";
import { formatTokenType } from "sucrase/dist/esm/parser/tokenizer/types.js";

const NAMESPACE = "a page cannot run a namespace that holds code: use an object, or bundle the program";
/** Sucrase maps every computed member of an enum back to its name. TypeScript does not do so for a string. */
const REVERSE_MAPPING = /; ([\w$]+)\[\1\[("[\w$]+")\] = ([\w$]+)\] = \2;/g;

/** Lines stay where they were. An error has the offset of its cause as `pos`. */
export function stripTypes(text: string) {
  const file = new ParsedFile(text);
  file.refuseNamespaces();
  file.refuseRepeatedEnums();
  const { code, sourceMap } = transform(file.withStatementsEnded(), {
    transforms: ["typescript"],
    disableESTransforms: true,
    sourceMapOptions: { compiledFilename: "program.js" },
    filePath: "program.ts",
  });
  return { code: code.replace(REVERSE_MAPPING, '; typeof($1[$2] = $3) === "string" || ($1[$3] = $2);'), sourceMap };
}

class ParsedFile {
  private readonly tokens: ReturnType<typeof parse>["tokens"];
  private readonly scopes: ReturnType<typeof parse>["scopes"];

  constructor(private readonly text: string) {
    ({ tokens: this.tokens, scopes: this.scopes } = parse(text, false, true, false));
  }

  /** A namespace that is declared, or holds only types, loses nothing when it is erased. */
  refuseNamespaces(): void {
    const { tokens, text } = this;
    for (let k = 0; k < tokens.length; k++) {
      if (!tokens[k].isType || !["namespace", "module", "global"].includes(this.word(k))) continue;
      let open = k + 1;
      while (["name", "string", "."].includes(this.kind(open))) open++;
      const isDeclared = this.word(k - 1) === "declare";
      if (this.kind(open) !== "{" || (open === k + 1 && !isDeclared)) continue;
      const close = this.closing(open);
      if (isDeclared) k = close;
      else if (new ParsedFile(text.slice(tokens[open].end, tokens[close].start)).hasCode()) this.refuse(k, NAMESPACE);
    }
  }

  /** Sucrase makes one variable of all the enums of one name in a function, and hides their members from each other. */
  refuseRepeatedEnums(): void {
    const seen = new Set<string>();
    this.tokens.forEach(({ isType }, k) => {
      if (isType || this.kind(k) !== "enum" || this.kind(k + 2) !== "{") return;
      const scope = this.scopes.findIndex(
        (it) => it.isFunctionScope && it.startTokenIndex <= k && k < it.endTokenIndex,
      );
      const name = this.word(k + 1);
      if (seen.has(`${scope} ${name}`))
        this.refuse(k, `a page cannot run two enums named ${name}: rename or join them`);
      seen.add(`${scope} ${name}`);
    });
  }

  /** Where a line ends in a type and has no semicolon, erasing the type would join the next statement to this one. */
  withStatementsEnded(): string {
    const { tokens, text } = this;
    let [ended, from, first] = ["", 0, 0];
    tokens.forEach(({ isType, end }, k) => {
      if (!isType) first = k + 1;
      if (!isType || tokens[k + 1].isType || !text.slice(end, tokens[k + 1].start).includes("\n")) return;
      const isCast = ["as", "satisfies"].includes(this.word(first));
      const isDeclaration = /^(type|interface|declare|namespace|module|function|export|import)$/.test(this.word(first));
      const joins = isCast ? /^[([`]/ : /^[([`+\-/]/;
      if (!(isCast || isDeclaration) || !joins.test(this.word(k + 1))) return;
      // A declaration takes the first semicolon with it.
      ended += `${text.slice(from, end)};;`;
      from = end;
    });
    return ended + text.slice(from);
  }

  private hasCode(): boolean {
    return this.tokens.some(({ isType }, k) => !isType && ![";", "eof"].includes(this.kind(k)));
  }

  private closing(open: number): number {
    for (let k = open, depth = 0; k < this.tokens.length; k++) {
      if (["{", "${"].includes(this.kind(k))) depth++;
      else if (this.kind(k) === "}" && --depth === 0) return k;
    }
    return this.tokens.length - 1;
  }

  private word(k: number): string {
    return k in this.tokens ? this.text.slice(this.tokens[k].start, this.tokens[k].end) : "";
  }

  private kind(k: number): string {
    return k in this.tokens ? formatTokenType(this.tokens[k].type) : "";
  }

  private refuse(k: number, message: string): never {
    throw Object.assign(new SyntaxError(message), { pos: this.tokens[k].start });
  }
}
