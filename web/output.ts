import { imageName, naming } from "../transport/memory/image-names.js";
import { byId, capitalized, element, imageTag } from "./dom.js";

const MOST_LINES = 2000;
const LONGEST_LINE = 4000;
const WIDEST_ROW = 84;

/** What in a report leads to a line of the program. The group of `mentions` is that line. */
export interface Links {
  readonly mentions: RegExp;
  goTo(line: number): void;
}

/** The images' lines, and the job's reports. It keeps only the latest, and touches the page once for each frame. */
export class Output {
  private readonly log = byId("output");
  private readonly filter = byId<HTMLSelectElement>("filter");
  private waiting: [image: number, text: string][] = [];
  private dropped = 0;

  constructor() {
    this.filter.onchange = () => this.log.querySelectorAll<HTMLElement>(".line").forEach((line) => this.sift(line));
  }

  reset(images: readonly number[]): void {
    this.waiting = [];
    this.dropped = 0;
    this.log.replaceChildren();
    this.filter.replaceChildren(
      new Option(`All ${naming.noun}s`, ""),
      ...images.map((k) => new Option(capitalized(imageName(k)), `${k}`)),
    );
  }

  line(image: number, text: string): void {
    if (this.waiting.length === 0) requestAnimationFrame(() => this.flush());
    this.waiting.push([image, text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text]);
    // A hidden tab gets no frames.
    if (this.waiting.length === 2 * MOST_LINES) this.dropped += this.waiting.splice(0, MOST_LINES).length;
  }

  /** Takes away the lines that `report` is about to repeat. */
  withdraw(report: string): void {
    this.flush();
    const repeated = new Set(report.split("\n"));
    for (const line of this.log.querySelectorAll(".line"))
      if (repeated.has(line.lastChild!.textContent!)) line.remove();
  }

  report(text: string, links?: Links, kind: "error" | "warning" = "error"): void {
    this.flush();
    // An indented line is a row of a table or of a stack. It keeps its columns, unless a deadlock's are too wide.
    const rows = text.split(/^/m);
    const isWide = text.startsWith("deadlock") && rows.some((row) => /^\s/.test(row) && row.length > WIDEST_ROW);
    const classOf = (row: string): string => (/^\s/.test(row) ? (isWide ? "wrapped" : "unbroken") : "");
    const lines = rows.map((row) => element("span", { className: classOf(row) }, ...linked(row, links)));
    const report = element("div", { className: `report ${kind}`, tabIndex: 0 }, ...lines);
    this.log.append(report);
    this.log.scrollTop += report.getBoundingClientRect().top - this.log.getBoundingClientRect().top - 6;
  }

  flush(): void {
    const { log } = this;
    if (this.waiting.length === 0) return;
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
    this.dropped += this.waiting.splice(0, Math.max(0, this.waiting.length - MOST_LINES)).length;
    for (const [image, text] of this.waiting.splice(0)) {
      const line = element("div", { className: "line" }, imageTag(image), element("span", {}, text));
      line.dataset.image = String(image);
      log.append(this.sift(line));
    }
    log.querySelector(".note")?.remove();
    for (; log.childElementCount > MOST_LINES; this.dropped++) log.firstElementChild!.remove();
    const note = `${this.dropped} earlier lines are not shown`;
    if (this.dropped > 0) log.prepend(element("div", { className: "note" }, note));
    if (following) log.scrollTop = log.scrollHeight;
  }

  private sift(line: HTMLElement): HTMLElement {
    line.hidden = this.filter.value !== "" && this.filter.value !== line.dataset.image;
    return line;
  }
}

function linked(text: string, links?: Links): (Node | string)[] {
  const parts: (Node | string)[] = [];
  let at = 0;
  for (const { 0: mention, 1: line, index } of links ? text.matchAll(links.mentions) : []) {
    parts.push(text.slice(at, index), element("button", { onclick: () => links!.goTo(Number(line)) }, mention));
    at = index + mention.length;
  }
  return [...parts, text.slice(at)];
}
