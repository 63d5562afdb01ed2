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

let firstImage = 0;

/** Fortran counts from 1, and so does its page. */
export function countImagesFrom(first: number): void {
  firstImage = first;
}

export function imageNumber(image: number): number {
  return image + firstImage;
}

export function imageTag(image: number): HTMLElement {
  const number = imageNumber(image);
  return tinted(element("span", { className: "tag", title: `image ${number}` }, String(number)), image);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export type State = "ready" | "running" | "done" | "failed";

export function showStatus(state: State, text: string): void {
  const status = byId("status");
  status.dataset.state = state;
  status.textContent = text;
}
