// Reads a folder of exercises. docs/teaching.md has the format.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Marked, type Token, type Tokens } from "marked";
import { MOST_PAGE_IMAGES, type Exercise } from "../browser/site-settings.js";
import { isFile } from "../node/resolve.js";

const FORMAT = "1";
const PARTS = ["start", "hint", "solution", "check"];
const DEFAULT_COUNTS = [1, 2, 3, 4];

const isComment = (text: string): boolean => /^\s*<!--[^]*-->\s*$/.test(text);
const asText = (text: string): string => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** Markup stays text, and the page loads nothing from elsewhere. */
const markdown = new Marked({
  renderer: {
    html: ({ text }) => (isComment(text) ? "" : asText(text)),
    text: (token) => ("escaped" in token && token.escaped ? asText(token.text) : false),
    image: ({ text }) => asText(text),
    link({ href, tokens }) {
      const text = this.parser.parseInline(tokens);
      return /^(https?:|mailto:)/i.test(href) ? `<a href="${asText(href)}" target="_blank">${text}</a>` : text;
    },
  },
});

/** In the order of their files' names. */
export function readCourse(folder: string): Exercise[] {
  const names = readdirSync(folder)
    .filter((name) => /^(?!\.|readme\.).*\.md$/i.test(name) && isFile(join(folder, name)))
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  if (names.length === 0) throw new Error(`${folder} has no exercises, which are files whose names end in .md`);
  const files = new Map<string, string>();
  return names.map((name) => {
    // Students' answers are kept by this, and must outlast a change of order.
    const id = name.replace(/\.md$/i, "").replace(/^\d+[-_. ]+(?=.)/, "");
    const path = join(folder, name);
    if (files.has(id))
      throw new Error(`${files.get(id)} and ${path} need names that differ in more than their numbers`);
    files.set(id, path);
    try {
      return { id, ...parseExercise(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path))) };
    } catch (cause) {
      throw new Error(`${path}: ${(cause as Error).message}`, { cause });
    }
  });
}

function parseExercise(text: string): Omit<Exercise, "id"> {
  const format = /^\s*<!--\s*coarray exercise (\S+)\s*-->/.exec(text)?.[1] ?? FORMAT;
  if (format !== FORMAT) throw new Error(`it has format ${format}, and this version of coarray reads format ${FORMAT}`);
  const task: Token[] = [];
  const parts = new Map<string, Token[]>();
  let title: string | undefined;
  let current = task;
  for (const token of markdown.lexer(text)) {
    const heading: string = token.type === "heading" ? token.text.trim() : "";
    const part = heading.toLowerCase().replace(/\s*:$/, "");
    if (PARTS.includes(part)) {
      if (parts.has(part)) throw new Error(`it has two headings "${heading}"`);
      parts.set(part, (current = []));
    } else if (heading && current !== task) {
      throw new Error(`"${heading}" is none of the headings Start, Hint, Solution and Check, and comes after the task`);
    } else if (heading && title === undefined) title = heading.replaceAll("`", "");
    else current.push(token);
  }
  if (title === undefined) throw new Error('it has no title: begin it with a line such as "# Hello"');
  const program = (part: string): string => {
    const blocks = parts.get(part.toLowerCase())?.filter((token): token is Tokens.Code => token.type === "code");
    if (blocks?.length !== 1) throw new Error(`it needs a heading "## ${part}", with one block of code below it`);
    return `${blocks[0].text}\n`;
  };
  return {
    title,
    task: markdown.parser(task),
    hint: markdown.parser(parts.get("hint") ?? []),
    start: program("Start"),
    solution: program("Solution"),
    counts: parts.has("check") ? countsIn(parts.get("check")!) : DEFAULT_COUNTS,
  };
}

function countsIn(check: readonly Token[]): number[] {
  const text = check.flatMap(({ raw }) => (isComment(raw) ? [] : raw)).join("");
  const list = /^\s*(?:[-*]\s+)?images\s*:?\s*(\d+(?:(?:[\s,;]|and)+\d+)*)[\s,.]*$/i.exec(text)?.[1];
  const counts = list?.match(/\d+/g)!.map(Number);
  if (counts?.every((count) => count >= 1 && count <= MOST_PAGE_IMAGES)) return [...new Set(counts)];
  throw new Error(`"Check" takes a line such as "Images: 2, 3, 4", with numbers from 1 to ${MOST_PAGE_IMAGES}`);
}
