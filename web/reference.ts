// The manual, beside the editor. The build makes it from docs/.

import { byId } from "./dom.js";
import { fetchFresh } from "./site.js";

export function offerReference(): void {
  const [button, card, text] = ["show-reference", "reference", "reference-text"].map((id) => byId(id));
  const search = byId<HTMLInputElement>("search");
  const sift = (): void => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const section of text.querySelectorAll("section")) {
      section.hidden = !words.every((word) => section.textContent.toLowerCase().includes(word));
    }
    text.scrollTop = 0;
  };
  const fill = async (): Promise<void> => {
    text.innerHTML = await (await fetchFresh("reference.html")).text();
    for (const block of text.querySelectorAll<HTMLElement>("pre, table")) block.tabIndex = 0;
    sift();
  };
  search.oninput = sift;
  button.onclick = () => {
    card.hidden = !card.hidden;
    button.ariaExpanded = String(!card.hidden);
    if (card.hidden) return;
    card.scrollIntoView({ block: "nearest" });
    if (text.childElementCount === 0) fill().catch((error: Error) => (text.textContent = error.message));
  };
  // The address's fragment names the program, so these links must leave it alone.
  text.onclick = (event) => {
    const target = (event.target as Element).closest("a")?.getAttribute("href");
    if (!target?.startsWith("#")) return;
    event.preventDefault();
    search.value = "";
    sift();
    text.scrollTop = byId(target.slice(1)).offsetTop - text.offsetTop;
  };
}
