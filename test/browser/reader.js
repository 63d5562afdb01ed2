// The playground's reader, in any browser: all is done by scripts in the page.

import { expect } from "vitest";
import { ending } from "./harness.js";

export function readerOf(page) {
  const reader = {
    texts: (selector) =>
      page.evaluate((all) => [...document.querySelectorAll(all)].map((e) => e.textContent), selector),
    text: async (selector) => (await reader.texts(selector)).join("\n"),
    until: (selector) => expect.poll(() => reader.text(selector), { timeout: 120_000 }),
    click: (selector) => page.evaluate((one) => document.querySelector(one).click(), selector),
    marked: () => reader.texts(".cm-line:has(.cm-lintRange-error)"),
    controls: () =>
      page.evaluate(() => [+document.querySelector("#images").value, document.querySelector("#check").checked]),

    /** Loads the page anew, without the language service, which takes seconds to start. */
    async open(url) {
      await page.goto("about:blank");
      await page.goto(url);
      await page.evaluate(() => {
        globalThis.Worker = class extends Worker {
          constructor(url, options) {
            super(url === "language.js" ? "absent.js" : url, options);
          }
        };
      });
      await page.waitForSelector("#file:not(:empty)", { timeout: 120_000 });
    },
    /** Gives a field a value, as typing or choosing does. */
    set: (selector, value) =>
      page.evaluate(
        ([selector, value]) => {
          const field = document.querySelector(selector);
          field[field.type === "checkbox" ? "checked" : "value"] = value;
          for (const type of ["input", "change"]) field.dispatchEvent(new Event(type));
        },
        [selector, value],
      ),
    /** Replaces the program, or its first `length` characters. */
    write: (insert, length) =>
      page.evaluate(
        ({ insert, length }) => {
          const { view } = document.querySelector(".cm-content").cmTile.root;
          view.dispatch({ changes: { from: 0, to: length ?? view.state.doc.length, insert } });
        },
        { insert, length },
      ),
    async run(source, button = "#run") {
      if (source !== undefined) await reader.write(source);
      await reader.click(button);
      return ending(page);
    },
    check: (source) => reader.run(source, "#verify"),
  };
  return reader;
}
