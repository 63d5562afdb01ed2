import { load, store } from "./storage.js";

const KEY = "coarray-theme-v1";

/** The page follows the system's theme until `button` is pressed, and then remembers the choice where it may. */
export function offerThemes(button: HTMLElement): void {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  button.onclick = () => {
    dataset.theme = (dataset.theme ?? (system.matches ? "dark" : "light")) === "dark" ? "light" : "dark";
    store(KEY, dataset.theme);
  };
  const chosen = load(KEY);
  if (chosen !== null) dataset.theme = chosen;
}
