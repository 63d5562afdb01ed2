// An element's value as text. What is shown is the number itself, or says that it is rounded.

import type { Type } from "../host/base/elements.js";
import type { CellValue } from "./cells.js";

const MOST_ROUNDED_DIGITS = 6;

/** The shortest text that gives this element again. */
export function exactText(value: CellValue, type: Type): string {
  for (let digits = 1; type === "f32" && digits <= 9; digits++) {
    const short = Number(Number(value).toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}

/** In at most `room` characters: the value; or else "≈" and fewer digits; or else "…". */
export function fittedText(value: CellValue, type: Type, room: number): string {
  const exact = exactText(value, type);
  const near = Number(exact);
  const texts = [exact, exact.replace("Infinity", "∞")];
  if (String(near) === exact) texts.push(near.toExponential().replace("+", ""));
  for (let digits = MOST_ROUNDED_DIGITS; digits > 0; digits--) {
    const rounded = near.toExponential(digits - 1).replace("+", "");
    // The greatest numbers round to one that no float holds.
    if (Number.isFinite(Number(rounded))) texts.push(`≈${Number(rounded)}`);
    texts.push(`≈${rounded}`);
  }
  return texts.find(({ length }) => length <= room) ?? "…";
}
