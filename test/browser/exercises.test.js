// Reading a teacher's files, which needs no browser.

import { describe, expect, test } from "vitest";
import { readCourse } from "../../host/cli/exercises.ts";
import { folderWith } from "../job/support.js";

const FILE =
  "# Größe\n\nDo `it`.\n\n## Start\n\n```ts\nstart();\n```\n\n## Hint\n\nThink.\n\n## Solution\n\n```ts\nsolve();\n```\n\n## Check\n\nImages: 2, 3\n";
const read = (text) => readCourse(folderWith({ "1-a.md": text }))[0];

describe("an exercise", () => {
  test.each([
    [FILE, 8],
    [`\ufeff${FILE.replaceAll("\n", "\r\n")}`, 8],
    [FILE.replaceAll("\n", "\r"), 8],
    [FILE.replace(/^## (\w+)$/gm, (_, name) => `### ${name.toUpperCase()}: `).trim(), 8],
    [FILE.replaceAll("\n\n", "\n").replaceAll("```", "~~~").replace("Images: 2, 3", "images 2 and 3."), 5],
    [FILE.replaceAll("\n", "  \n").replaceAll(";  ", ";").replace("`.  ", "`.").replace("k.  ", "k."), 8],
    [FILE.replace("## Start\n", "## Start\n<!-- mine -->\n").replace("```ts\nstart();\n```", "    start();"), 8],
    [`<!-- coarray exercise 1 -->\n${FILE}`, 9],
  ])("reads alike however it was saved or typed: %#", (text, line) => {
    const { exercise, lines, flaws } = read(text);
    const parts = { title: "Größe", task: "<p>Do <code>it</code>.</p>\n", hint: "<p>Think.</p>\n", counts: [2, 3] };
    expect(exercise).toEqual({ id: "a", ...parts, start: "start();\n", solution: "solve();\n" });
    expect([lines.start, flaws]).toEqual([line, []]);
  });

  test("keeps markup as text", () => {
    const task = "Is a <script>b<img src=x> & [c](javascript:d) <code><b>e";
    expect(read(FILE.replace("Do `it`.", task)).exercise.task.match(/<[^>]*>/g)).toEqual(["<p>", "</p>"]);
    expect(read(FILE.replace("Do `it`.", "<!-- a --> kept <!-- b -->")).exercise.task).toContain("kept");
  });

  test.each([
    [FILE.replace("# Größe", ""), "1: it has no title"],
    [FILE.replace("## Solution", "## Soluton"), '15: "Soluton" is none of the headings'],
    [FILE.replace("```ts\nstart();\n```", "start();"), '5: it needs a heading "## Start", with one block of code'],
    [FILE.replace("start();\n```", "start();"), "7: this block of code is not closed by ```"],
    [FILE.replaceAll("```ts", "```").replace("start();\n```", "start();"), "7: this block of code is not closed"],
    [FILE.replace("## Solution", "##Solution"), '15: "##Solution" is not read as a heading'],
    [FILE.replace("2, 3", "0"), '23: "Check" takes a line such as'],
    [`${FILE}## Hint\n`, '24: it has two headings "Hint"'],
    [`<!-- coarray exercise 2 -->\n${FILE}`, "1: it has format 2"],
  ])("with a mistake is refused at its line: %#", (text, cause) => {
    expect(() => read(text)).toThrow(`1-a.md:${cause}`);
  });

  test.each([
    [FILE.replace("solve();\n```", "solve();"), "17: this block of code is not closed", "Think."],
    [FILE.replace("## Check", "##Check"), '21: "##Check" is not read as a heading', "Images: 2, 3"],
    [FILE.replace("## Check", "##\u00a0Check").replaceAll("\n", "\r\n"), "21: ", "Images: 2, 3"],
    [FILE.replace("## Start\n", "## Start\nRead this.\n"), '6: "Start" holds only its block of code', "Read this."],
    [FILE.replace("## Check", "**Check**"), '21: "Solution" holds only its block of code', "Images: 2, 3"],
    [`---\ntitle: Mine\n---\n${FILE}`, "1: an exercise has no front matter", "Do "],
  ])("with a flaw has it at its line, and opens with all its text: %#", (text, flaw, kept) => {
    const { exercise, flaws } = read(text);
    expect(flaws[0]).toContain(`1-a.md:${flaw}`);
    expect([exercise.title, exercise.task + exercise.hint]).toEqual(["Größe", expect.stringContaining(kept)]);
  });
});
