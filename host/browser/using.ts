// A page has no esbuild, so this lowers `using` far enough for the hook of `watchDisposal` to see the error.

import { parse } from "sucrase/dist/esm/parser/index.js";
import { formatTokenType } from "sucrase/dist/esm/parser/tokenizer/types.js";
import { DISPOSE, USING } from "../job/modules.js";
import type { Edit } from "./edits.js";
import { LOADED } from "./messages.js";

/** A bracket that is open. `kind` is present once a block has a declaration. */
type Bracket = { start: number; isBlock: boolean; kind?: "" | "Async" };

/**
 * Gives each block that has a declaration a `DisposableStack` and a `try`. The top level can have no `try`: that of the
 * main module leaves its stack with the image, which disposes of it after an error. Other top levels, and the heads of
 * loops, are left to the engine.
 */
export function lowerUsing(code: string, isMain: boolean): Edit[] {
  if (!USING.test(code)) return [];
  let tokens: ReturnType<typeof parse>["tokens"];
  try {
    ({ tokens } = parse(code, false, false, false));
  } catch {
    return []; // The engine will say what is wrong with it.
  }
  const types = tokens.map(({ type }) => formatTokenType(type));
  const isWord = (k: number, word: string): boolean => code.slice(tokens[k]?.start, tokens[k]?.end) === word;
  const edits: Edit[] = [];
  const insert = (at: number, text: string): number => edits.push([at, at, text]);
  const open: Bracket[] = [{ start: tokens[0].start, isBlock: isMain }];

  tokens.forEach(({ start, end }, k) => {
    const block = open.at(-1)!;
    if (["{", "${", "("].includes(types[k])) open.push({ start: end, isBlock: types[k] === "{" });
    else if (["}", ")", "eof"].includes(types[k]) && open.pop()!.kind !== undefined) {
      const stack = `new ${block.kind}DisposableStack()`;
      const dispose = `${block.kind && "await "}${DISPOSE}(${LOADED}.dispose${block.kind},_c$stack`;
      if (types[k] === "eof") {
        insert(block.start, `const _c$stack=${LOADED}.stack=${stack};`);
        insert(tokens[k - 1].end, `;${dispose})`);
      } else {
        insert(block.start, `const _c$stack=${stack};let _c$error,_c$threw;try{`);
        insert(start, `}catch(e){_c$error=e;_c$threw=true}finally{${dispose},_c$error,_c$threw)}`);
      }
    } else if (block.isBlock && isWord(k, "using") && tokens[k + 2]?.rhsEndIndex && types[k + 1] === "name") {
      const isAsync = isWord(k - 1, "await");
      block.kind = isAsync ? "Async" : (block.kind ?? "");
      edits.push([tokens[isAsync ? k - 1 : k].start, end, "const"]);
      for (let next = k; next === k || (types[next] === "," && tokens[next + 2]?.rhsEndIndex);) {
        const equals = tokens[next + 2];
        next = equals.rhsEndIndex!;
        // On a stack of its own, a resource is disposed of synchronously, even if it could be otherwise.
        insert(equals.end, isAsync ? "_c$stack.use(" : "_c$stack.use(new DisposableStack()).use(");
        insert(tokens[next - 1].end, ")");
      }
    }
  });
  return edits;
}
