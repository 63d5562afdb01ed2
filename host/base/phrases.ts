// How messages spell values, sizes and lists of images.

import { naming } from "../../transport/memory/image-names.js";
import { Handle } from "./handle.js";

/** A value as an error message quotes it. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}...` : value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) {
    const items = value.slice(0, 16).map((item: unknown) => (Array.isArray(item) ? "[...]" : show(item)));
    return `[${items.join(", ")}${value.length > 16 ? ", ..." : ""}]`;
  }
  if (value instanceof Handle) return value.describe();
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return kind === "Object" ? "an object" : `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
}

export function showBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} bytes`;
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 4);
  return `${bytes} bytes (${Number((bytes / 1024 ** power).toFixed(1))} ${"KMGT"[power - 1]}iB)`;
}

/** As in "image 3" and "images 0, 2, 4-7". */
export function nameImages(images: readonly number[], { noun, first } = naming): string {
  return nameNumbers(
    images.map((image) => image + first),
    noun,
  );
}

/** As in "process 3" and "processes 0, 2, 4-7". */
export function nameNumbers(numbers: readonly number[], noun: string, plural = `${noun}s`): string {
  const runs: string[] = [];
  for (let from = 0, to = 0; from < numbers.length; from = to = to + 1) {
    while (numbers[to + 1] === numbers[to] + 1) to++;
    runs.push(to - from >= 2 ? `${numbers[from]}-${numbers[to]}` : numbers.slice(from, to + 1).join(", "));
  }
  return `${numbers.length === 1 ? noun : plural} ${runs.join(", ")}`;
}
