// Reads a folder of exercises. docs/teaching/exercises.md has the format.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Marked, type Token, type Tokens } from "marked";
import { MOST_PAGE_IMAGES, type Exercise } from "../browser/site-settings.js";
import { isFile } from "../node/resolve.js";

const FORMAT = "1";
const DEFAULT_COUNTS = [1, 2, 3, 4];
const PARTS = ["start", "hint", "solution", "check"];
/** A line that was meant as the heading of a part, whether or not Markdown takes it for one. */
const PART_HEADING = new RegExp(`^[^\\S\\n]*#+[^\\S\\n]*(${PARTS.join("|")})[^\\w\\n]*$`, "im");
const FRONT_MATTER = /^(---|\+\+\+)[ \t]*\n[\w-]+ *[:=][^]*?\n(\1|\.\.\.)[ \t]*$/my;

export interface ExerciseFile {
  readonly path: string;
  readonly exercise: Exercise;
  /** Where the code of each program begins in the file. */
  readonly lines: { readonly start: number; readonly solution: number };
  /** Mistakes with which the exercise still opens, each with its place. An export refuses them. */
  readonly flaws: readonly string[];
}

type MarkdownBlock = Token & { readonly line: number };

const isComment = (text: string): boolean => text.replace(/<!--[^]*?-->/g, "").trim() === "";
const asText = (text: string): string => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const linesIn = (text: string): number => text.split("\n").length - 1;

/** Markup stays text, and the page loads nothing from elsewhere. */
const markdown = new Marked({
  renderer: {
    html: ({ text }) => (text.includes("<") && isComment(text) ? "" : asText(text)),
    text: (token) => ("escaped" in token && token.escaped ? asText(token.text) : false),
    image: ({ text }) => asText(text),
    link({ href, tokens }) {
      const text = this.parser.parseInline(tokens);
      return /^(https?:|mailto:)/i.test(href) ? `<a href="${asText(href)}" target="_blank">${text}</a>` : text;
    },
  },
});

/** In the order of their files' names. */
export function readCourse(folder: string): ExerciseFile[] {
  const names = markdownFiles(folder);
  if (names.length === 0) throw new Error(`${folder} has no exercises, which are files whose names end in .md`);
  const paths = new Map<string, string>();
  return names.map((name) => {
    // Students' answers are kept by this, and must outlast a change of order.
    const id = name.replace(/\.md$/i, "").replace(/^\d+[-_. ]+(?=.)/, "");
    const path = join(folder, name);
    if (paths.has(id))
      throw new Error(`${paths.get(id)} and ${path} need names that differ in more than their numbers`);
    paths.set(id, path);
    return new ExerciseParser(path).parse(id, readText(path));
  });
}

/** Whether the folder is a teacher's, even if its exercises have mistakes. */
export function holdsExercises(folder: string): boolean {
  return markdownFiles(folder).some((name) => {
    const text = readFileSync(join(folder, name), "utf8");
    return /^#+\s*start\W*$/im.test(text) && /^#+\s*solution\W*$/im.test(text);
  });
}

function markdownFiles(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => /^(?!\.|readme\.).*\.md$/i.test(name) && isFile(join(folder, name)))
    .sort(new Intl.Collator("en", { numeric: true }).compare);
}

function readText(path: string): string {
  const bytes = readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${path}: it is not UTF-8; save it again with that encoding`, { cause });
  }
}

class ExerciseParser {
  private readonly flaws: string[] = [];
  private readonly task: MarkdownBlock[] = [];
  private readonly parts = new Map<string, { readonly line: number; readonly blocks: MarkdownBlock[] }>();
  private title: string | undefined;
  private lastLine = 1;

  constructor(private readonly path: string) {}

  parse(id: string, text: string): ExerciseFile {
    const format = /^\s*<!--\s*coarray exercise (\S+)\s*-->/.exec(text)?.[1] ?? FORMAT;
    if (format !== FORMAT) this.fail(1, `it has format ${format}, and this version of coarray reads format ${FORMAT}`);
    this.divide(this.blocksOf(text.replace(/\r\n?/g, "\n")));
    const title = this.title ?? this.fail(1, 'it has no title: begin it with a line such as "# Hello"');
    const [start, solution] = [this.program("Start"), this.program("Solution")];
    const exercise: Exercise = {
      id,
      title,
      task: markdown.parser([...this.task, ...start.prose]),
      hint: markdown.parser([...(this.parts.get("hint")?.blocks ?? []), ...solution.prose]),
      start: start.code,
      solution: solution.code,
      counts: this.counts(),
    };
    return { path: this.path, exercise, lines: { start: start.line, solution: solution.line }, flaws: this.flaws };
  }

  private blocksOf(whole: string): MarkdownBlock[] {
    FRONT_MATTER.lastIndex = 0;
    const text = whole.replace(FRONT_MATTER, (matter) => {
      this.flaw(1, 'an exercise has no front matter: remove it, and begin with a title such as "# Hello"');
      return "\n".repeat(linesIn(matter));
    });
    this.lastLine = 1 + linesIn(text.trimEnd());
    let [offset, line] = [0, 1];
    return markdown.lexer(text).map((token) => {
      const start = Math.max(offset, text.indexOf(token.raw.trimEnd(), offset));
      const block = { ...token, line: line + linesIn(text.slice(offset, start)) };
      offset = start + token.raw.trimEnd().length;
      line = block.line + linesIn(token.raw.trimEnd());
      return block;
    });
  }

  private divide(blocks: readonly MarkdownBlock[]): void {
    let current = this.task;
    for (const block of blocks) {
      const { line } = block;
      const heading: string = block.type === "heading" ? block.text.trim() : "";
      const part = heading.toLowerCase().replace(/\s*:$/, "");
      if (PARTS.includes(part)) {
        if (this.parts.has(part)) this.fail(line, `it has two headings "${heading}"`);
        this.parts.set(part, { line, blocks: (current = []) });
      } else if (heading && current !== this.task) {
        this.fail(
          line,
          `"${heading}" is none of the headings Start, Hint, Solution and Check, and comes after the task`,
        );
      } else if (heading && this.title === undefined) {
        this.title = heading.replaceAll("`", "");
      } else {
        this.inspect(block);
        current.push(block);
      }
    }
  }

  /** Finds the slips of typing by which a block swallows the heading of a part. */
  private inspect({ type, raw, line }: MarkdownBlock): void {
    const [, fence] = (type === "code" && /^ {0,3}(`{3,}|~{3,})/.exec(raw)) || [];
    const lost = PART_HEADING.exec(raw);
    if (fence !== undefined) {
      const fences = raw.match(new RegExp(`^ {0,3}${fence}.*`, "gm"))!;
      const isClosed = fences.length === 2 && new RegExp(`^ *${fence}+\\s*$`).test(fences[1]);
      if (!isClosed || (lost && fence.length === 3)) this.flaw(line, `this block of code is not closed by ${fence}`);
    } else if (lost && !isComment(raw)) {
      const advice = `write "## ${lost[1]}", with an ordinary space, and an empty line before it`;
      this.flaw(line + linesIn(raw.slice(0, lost.index)), `"${lost[0].trim()}" is not read as a heading: ${advice}`);
    }
  }

  /** The one block of code under a heading, and the text that should not be there. */
  private program(name: string): { code: string; line: number; prose: MarkdownBlock[] } {
    const { line, blocks } = this.parts.get(name.toLowerCase()) ?? { line: this.lastLine, blocks: [] };
    const [code, second] = blocks.filter((block): block is MarkdownBlock & Tokens.Code => block.type === "code");
    if (code === undefined || second !== undefined) {
      this.fail(second?.line ?? line, `it needs a heading "## ${name}", with one block of code below it`);
    }
    const prose = blocks.filter((block) => !["code", "hr", "def"].includes(block.type) && !isComment(block.raw));
    if (prose.length > 0 && !PART_HEADING.test(prose[0].raw)) {
      this.flaw(prose[0].line, `"${name}" holds only its block of code: move this text to the task or the hint`);
    }
    return { code: `${code.text}\n`, line: code.line + (code.codeBlockStyle === "indented" ? 0 : 1), prose };
  }

  private counts(): number[] {
    const check = this.parts.get("check");
    if (check === undefined) return DEFAULT_COUNTS;
    const blocks = check.blocks.filter(({ raw }) => !isComment(raw));
    const text = blocks.map(({ raw }) => raw).join("\n");
    const list = /^\s*(?:[-*]\s+)?images\s*:?\s*(\d+(?:(?:[\s,;]|and)+\d+)*)[\s,.]*$/i.exec(text)?.[1];
    const counts = list?.match(/\d+/g)!.map(Number);
    if (counts?.every((count) => count >= 1 && count <= MOST_PAGE_IMAGES)) return [...new Set(counts)];
    const rule = `"Check" takes a line such as "Images: 2, 3, 4", with numbers from 1 to ${MOST_PAGE_IMAGES}`;
    return this.fail((blocks[0] ?? check).line, rule);
  }

  private flaw(line: number, text: string): void {
    this.flaws.push(`${this.path}:${line}: ${text}`);
  }

  /** The flaws so far come first, since one of them is often the cause. */
  private fail(line: number, text: string): never {
    this.flaw(line, text);
    throw new Error(this.flaws.join("\n"));
  }
}
