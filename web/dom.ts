import { imageName, imageNumber } from "../transport/memory/image-names.js";
import { imageColor } from "./colors.js";

export function byId<E extends HTMLElement = HTMLElement>(id: string): E {
  return document.getElementById(id) as E;
}

/** Strings become text nodes, so nothing that a program prints is ever read as markup. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Gives the style sheet the colour of `image`, as `--image`. */
export function tinted<E extends HTMLElement>(target: E, image: number): E {
  target.style.setProperty("--image", imageColor(image));
  return target;
}

/** From `from` up to `to`, of `count` rows or columns. */
type CellRange = readonly [from: number, to: number, count: number];

/** Lays `target` over these cells of its parent. */
export function placed<E extends HTMLElement>(target: E, down: CellRange, across: CellRange): E {
  const percents = ([from, to, count]: CellRange): string[] => [from, to - from].map((n) => `${(100 * n) / count}%`);
  const [[top, height], [left, width]] = [percents(down), percents(across)];
  Object.assign(target.style, { top, height, left, width });
  return target;
}

export function capitalized(text: string): string {
  return text[0].toUpperCase() + text.slice(1);
}

export function imageTag(image: number): HTMLElement {
  return tinted(element("span", { className: "tag", title: imageName(image) }, String(imageNumber(image))), image);
}

export type RunState = "ready" | "running" | "done" | "failed";

export function showStatus(state: RunState, text: string): void {
  const status = byId("status");
  status.dataset.state = state;
  status.textContent = text;
}
