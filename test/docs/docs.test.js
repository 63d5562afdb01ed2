import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { slug } from "github-slugger";
import { expect, test } from "vitest";
import { cli, ROOT } from "../job/support.js";
import { needsCompiler, PAGES, projectWith, readPage, runSessions } from "./pages.js";

/** The examples that no `console` block can run, and the tests that run them. */
const RUN_ELSEWHERE = {
  "docs/guide/browser.md": "test/browser/sites.tools.test.js",
  "docs/guide/serving.md server.mjs": "test/docs/server.tools.test.js",
  "docs/teaching/pictures.md table.ts": "test/browser/page.tools.test.js",
};

const runnable = PAGES.filter((page) => page.sessions.length > 0 && !needsCompiler(page));
test.each(runnable)("the examples of $path print what it shows", runSessions);

test("every script in the docs is a whole program that some test runs", () => {
  const idle = PAGES.filter(({ path }) => !(path in RUN_ELSEWHERE) && !path.includes("/internals/")).flatMap(
    ({ path, files, unnamed, blocks }) => {
      const isUsed = (name) => blocks.some(({ text }) => text !== files[name] && text.includes(name));
      const fragments = unnamed.filter(({ lang }) => lang === "ts" || lang === "js").map(({ text }) => text);
      return [...fragments, ...Object.keys(files).filter((name) => !isUsed(name))].map((what) => `${path} ${what}`);
    },
  );
  expect(idle.filter((example) => !(example in RUN_ELSEWHERE))).toEqual([]);
});

test("every link leads to a file, and to a heading that it has", () => {
  const anchorsOf = (file) =>
    PAGES.find(({ path }) => path === file).tokens.flatMap(({ type, text }) => (type === "heading" ? slug(text) : []));
  const dead = PAGES.flatMap(({ path, tokens }) => {
    const isDead = ({ href }) => {
      const [target, anchor] = href.split("#");
      const file = target === "" ? path : join(dirname(path), target);
      return !existsSync(join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
    };
    const local = tokens.filter(({ href }) => href !== undefined && !URL.canParse(href));
    return local.filter(isDead).map(({ href }) => `${path}: ${href}`);
  });
  expect(dead).toEqual([]);
});

test.each([
  ["a b\r\n\nété c d\nlast", "4 lines, 6 words\n"],
  [`${"word ".repeat(30_000)}\n`.repeat(3), "3 lines, 90000 words\n"],
])("the parallel reader takes every line once: %#", async (text, counts) => {
  const cwd = projectWith({ ...readPage("docs/guide/input-output.md").files, text });
  expect((await cli(["run", "-n", 5, "lines.ts", "text"], { cwd }).done).stdout).toBe(counts);
});
