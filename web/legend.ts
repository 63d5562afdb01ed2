import type { Type } from "../host/base/elements.js";
import { HEAT, NOT_FINITE, OWNER_SHADES } from "./colors.js";
import { element } from "./dom.js";
import type { Drawing } from "./drawing.js";
import { exactText, fittedText } from "./numbers.js";
import type { Scale } from "./scale.js";

const ROOM = 9;

/** What the colours of a picture mean. */
export class Legend {
  readonly element = element("div", { className: "scale" });
  private shown = "";

  constructor(private readonly colors: Drawing["colors"]) {}

  show(scale: Scale, type: Type): void {
    const words = this.colors === "images" ? ["value k has image k's colour"] : endsOf(scale, type);
    const others = [...NOT_FINITE].filter(([value]) => scale.notFinite.has(value));
    const state = String([words, others]);
    if (state === this.shown) return;
    this.shown = state;
    const stops = this.colors === "heat" ? HEAT : OWNER_SHADES;
    const [low, high] = words.map((text) => element("span", {}, text));
    this.element.replaceChildren(
      ...(high ? [low, swatch("ramp", `linear-gradient(90deg, ${stops})`), high] : [low]),
      ...others.map(([value, color]) => element("span", {}, swatch("", color), String(value))),
    );
  }
}

/** The words at the two ends of the ramp, or those that take its place. */
function endsOf({ low, high, least, greatest }: Scale, type: Type): string[] {
  if (low > high) return ["no finite value"];
  if (low === high) return [`all ${exactText(low, type)}`];
  const [a, b] = [low, high].map((value) => fittedText(value, type, ROOM));
  const ends = a.replace("≈", "") === b.replace("≈", "") ? [low, high].map((value) => exactText(value, type)) : [a, b];
  return [(least < low ? "≤ " : "") + ends[0], (greatest > high ? "≥ " : "") + ends[1]];
}

function swatch(className: string, background: string): HTMLElement {
  const made = element("i", { className });
  made.style.background = background;
  return made;
}
