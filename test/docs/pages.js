// The pages of the manual, and the examples in them. docs/internals/testing.md has the conventions.

import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { expect } from "vitest";
import { CLI, folderWith, ROOT, start } from "../job/support.js";

const FILE_NAME = /^(?:\/\/|!|\/\*) ([\w.-]+\.\w+)(?: \*\/)?\n/;

export function readPage(path) {
  const tokens = [];
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, path), "utf8")), (token) => void tokens.push(token));
  const blocks = tokens.filter(({ type }) => type === "code").map(({ lang, text }) => ({ lang, text: `${text}\n` }));
  const named = blocks.filter(({ text }) => FILE_NAME.test(text));
  return {
    path,
    tokens,
    blocks,
    files: Object.fromEntries(named.map(({ text }) => [FILE_NAME.exec(text)[1], text])),
    unnamed: blocks.filter((block) => !named.includes(block)),
    sessions: blocks.filter(({ lang }) => lang === "console").map(({ text }) => text),
  };
}

const inDocs = readdirSync(join(ROOT, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"));
export const PAGES = ["README.md", "CONTRIBUTING.md", ...inDocs.map((name) => `docs/${name}`)].map(readPage);

export const needsCompiler = ({ path }) => path.startsWith("docs/compiled/");

/** A project with these files, the package and its examples. */
export function projectWith(files) {
  const cwd = folderWith(files);
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/coarray"));
  symlinkSync(join(ROOT, "examples"), join(cwd, "examples"));
  return cwd;
}

/** Types a page's commands into a shell, in order. Each must succeed, and print what the page shows. */
export async function runSessions({ files, sessions }) {
  const cwd = projectWith(files);
  // The real npx takes longer to start than an example takes to run.
  const prelude = `set -eo pipefail; npx() { shift; "${process.execPath}" "${CLI}" "$@"; };`;
  for (const step of sessions.flatMap((session) => session.split(/^\$ /m).slice(1))) {
    const [, command, stdout] = /^(.*)\n([^]*)/.exec(step);
    const outcome = await start("bash", ["-c", `${prelude} ${command}`], { cwd }).done;
    expect({ command, ...outcome }).toEqual({ command, code: 0, stdout, stderr: "" });
  }
}
