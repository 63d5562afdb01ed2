import { readFileSync } from "node:fs";

/** Build systems put long command lines in a file, and pass `@file`. */
export const expandResponseFiles = (args: readonly string[]): string[] => args.flatMap(expand);

function expand(arg: string): string[] {
  if (!arg.startsWith("@")) return [arg];
  const words = readFileSync(arg.slice(1), "utf8").match(/(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^\s\\"'])+/g) ?? [];
  const unquote = (word: string): string =>
    word.replace(/\\(.)|"((?:\\.|[^"\\])*)"|'([^']*)'/g, (_, escaped?: string, double?: string, single?: string) =>
      String(escaped ?? single ?? double?.replace(/\\(.)/g, "$1")),
    );
  return words.map(unquote).flatMap(expand);
}
