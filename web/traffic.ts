import { imageName, naming } from "../transport/memory/image-names.js";
import { element, imageTag } from "./dom.js";

const MOST_SHOWN = 32;
const UNITS = ["", "K", "M", "G", "T"];

/** The bytes that have moved from each image to each other. */
export class TrafficMatrix {
  private cells: HTMLTableCellElement[] = [];
  private shown: number[] = [];

  constructor(private readonly parent: HTMLElement) {}

  reset(images: number): void {
    const all = [...Array(images > MOST_SHOWN ? 0 : images).keys()];
    this.cells = all.flatMap(() => all.map(() => element("td")));
    this.shown = this.cells.map(() => 0);
    const heading = (image: number, scope: string): HTMLElement => element("th", { scope }, imageTag(image));
    const table = element(
      "table",
      { ariaLabel: `Bytes from each ${naming.noun} to each other` },
      element(
        "tr",
        {},
        element("th", {}, element("span", { className: "unseen" }, "From")),
        ...all.map((to) => heading(to, "col")),
      ),
      ...all.map((from) => element("tr", {}, heading(from, "row"), ...all.map((to) => this.cells[from * images + to]))),
    );
    // The style sheet makes room for this many rows and columns.
    document.body.style.setProperty("--images", String(all.length));
    this.parent.replaceChildren(images > MOST_SHOWN ? `Shown for up to ${MOST_SHOWN} ${naming.noun}s.` : table);
  }

  draw(traffic: Float64Array): void {
    const images = Math.sqrt(traffic.length),
      most = traffic.reduce((a, b) => Math.max(a, b), 1);
    this.cells.forEach((cell, k) => {
      if (traffic[k] === 0) return;
      cell.style.setProperty("--share", (0.15 + (0.85 * traffic[k]) / most).toFixed(1));
      if (traffic[k] === this.shown[k]) return;
      cell.textContent = abbreviate((this.shown[k] = traffic[k]));
      const [from, to] = [Math.floor(k / images), k % images].map((image) => imageName(image));
      cell.title = `${traffic[k].toLocaleString("en")} bytes from ${from} to ${to}`;
    });
  }
}

function abbreviate(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log10(bytes) / 3));
  const value = bytes / 1000 ** power;
  return `${value.toFixed(power > 0 && value < 10 ? 1 : 0)}${UNITS[power]}`;
}
