// A checkpoint's note as JSON. JSON.stringify would turn what it cannot hold into something else, and say nothing.

import { show } from "../base/phrases.js";

/** Throws an error that names the first value which JSON.parse would not give back. */
export function noteToJson(note: unknown): string | undefined {
  const open = new Set<object>();
  const encode = (value: unknown, path: string): string => {
    const refuse = (what: string): never => {
      throw new Error(`the note is not JSON: ${path} is ${what}`);
    };
    if (Object.is(value, -0)) return "-0";
    const simple = value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
    if (simple) return JSON.stringify(value);
    if (typeof value !== "object") return refuse(show(value));
    if (open.has(value)) refuse("an object that contains it");
    // A plain object of any realm has at most one prototype.
    const plain = Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
    if (!plain && !Array.isArray(value)) refuse(`an instance of ${value.constructor?.name}`);
    open.add(value);
    const json = Array.isArray(value)
      ? `[${Array.from(value, (item, k) => encode(item, `${path}[${k}]`)).join()}]`
      : `{${Object.entries(value)
          // A property that is left out reads as undefined too.
          .filter(([, item]) => item !== undefined)
          .map(([key, item]) => `${JSON.stringify(key)}:${encode(item, `${path}.${key}`)}`)
          .join()}}`;
    open.delete(value);
    return json;
  };
  return note === undefined ? undefined : encode(note, "note");
}
