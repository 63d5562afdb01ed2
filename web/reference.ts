// The manual, beside the editor. The build makes it from docs/.

import { byId } from "./dom.js";
import { search, type ReferenceSection } from "./search.js";
import { fetchFresh } from "./site.js";

export function showReference(open: boolean): void {
  byId("reference").hidden = !open;
  byId("show-reference").ariaExpanded = String(open);
}

export function offerReference(): void {
  const [card, text] = [byId("reference"), byId("reference-text")];
  const query = byId<HTMLInputElement>("search");
  let sections: (ReferenceSection & { readonly element: HTMLElement })[] = [];
  const sift = (): void => {
    const found = search(sections, query.value);
    for (const section of sections) section.element.hidden = !found.includes(section);
    text.append(...found.map(({ element }) => element));
    text.scrollTop = 0;
  };
  const fill = async (): Promise<void> => {
    text.innerHTML = await (await fetchFresh("reference.html")).text();
    for (const block of text.querySelectorAll<HTMLElement>("pre, table")) block.tabIndex = 0;
    sections = Array.from(text.querySelectorAll("section"), (element) => ({
      element,
      heading: element.firstElementChild!.textContent,
      text: Array.from(element.children, (child) => child.textContent).join(" "),
    }));
    sift();
  };
  query.oninput = sift;
  byId("show-reference").onclick = () => {
    showReference(card.hidden === true);
    if (card.hidden) return;
    card.scrollIntoView({ block: "nearest" });
    if (sections.length === 0) fill().catch((error: Error) => (text.textContent = error.message));
  };
  // The address's fragment names the program, so these links must leave it alone.
  text.onclick = (event) => {
    const target = (event.target as Element).closest("a")?.getAttribute("href");
    if (!target?.startsWith("#")) return;
    event.preventDefault();
    query.value = "";
    sift();
    text.scrollTop = byId(target.slice(1)).offsetTop - text.offsetTop;
  };
}
