// The links to the three groups of programs, and to those of the group that is open.

import { byId, element } from "./dom.js";
import { editsOf } from "./drafts.js";
import type { PlaygroundProgram } from "./program.js";

let shown = "";

export function showMenu(current: PlaygroundProgram, group: readonly PlaygroundProgram[]): void {
  const kind = current.kind === "shared" ? "draft" : current.kind;
  const links = group.map((program) => ({ ...program, passed: editsOf(program).passed, source: "", exercise: "" }));
  // Most calls come from typing, and change nothing here.
  const state = JSON.stringify([current.route, links]);
  if (state === shown) return;
  shown = state;
  for (const link of byId("groups").querySelectorAll("a")) link.ariaCurrent = String(link.dataset.kind === kind);
  byId("own").hidden = kind !== "draft";
  const list = byId("demos");
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(
    ...links.map(({ route, label, passed }) =>
      element(
        "a",
        { href: `#${route}`, ariaCurrent: route === current.route ? "page" : null },
        element("span", { className: "label" }, label),
        passed ? element("span", { className: "passed", role: "img", ariaLabel: "passed" }, " ✓") : "",
      ),
    ),
  );
  const open = list.querySelector<HTMLElement>("[aria-current]");
  if (hadFocus) open?.focus({ preventScroll: true });
  if (open !== null) list.scrollLeft = open.offsetLeft - list.offsetLeft - (list.clientWidth - open.clientWidth) / 2;
}
