// Renders the pages of docs/ that the playground shows beside its editor.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { slug } from "github-slugger";
import { Marked } from "marked";

/** Each page's name, and its folder. */
const PAGES = {
  api: "reference",
  pictures: "teaching",
  arrays: "guide",
  "memory-model": "reference",
  datatypes: "reference",
  windows: "reference",
  failures: "guide",
  debugging: "guide",
};

/** HTML, with a `section` for each heading. A link to any other page becomes its text. */
export function renderReference(docs) {
  const render = (page) => {
    const renderer = {
      heading({ tokens, depth, text }) {
        const id = `docs-${page}${depth === 1 ? "" : `-${slug(text)}`}`;
        // The page has the first three levels.
        return `</section><section id="${id}"><h${depth + 3}>${this.parser.parseInline(tokens)}</h${depth + 3}>`;
      },
      link({ href, tokens }) {
        if (href.startsWith("https:")) return false;
        const [, target = page, anchor] = /^(?:(?:[^#]*\/)?([^#]+?)(?:\.md)?)?(?:#(.*))?$/.exec(href);
        const text = this.parser.parseInline(tokens);
        return target in PAGES ? `<a href="#docs-${target}${anchor ? `-${anchor}` : ""}">${text}</a>` : text;
      },
    };
    return new Marked({ renderer }).parse(readFileSync(join(docs, PAGES[page], `${page}.md`), "utf8"));
  };
  return `${Object.keys(PAGES).map(render).join("").replace("</section>", "")}</section>`;
}
