// Checks of the arguments that many calls share. Programs are not type-checked, so anything can arrive.

import { imageName, imageNumber } from "../../transport/memory/image-names.js";
import { fail, reentrant } from "./call.js";
import { Handle } from "./handle.js";
import { show } from "./phrases.js";

/** A timer that is longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function checkInteger(value: unknown, what: string, least = -Infinity): number {
  if (!Number.isSafeInteger(value)) fail("INVALID_ARGUMENT", `${what} must be an integer, not ${show(value)}`);
  if ((value as number) < least) fail("INVALID_ARGUMENT", `${what} must be at least ${least}, not ${show(value)}`);
  return value as number;
}

export function checkImage(image: unknown, size: number, team: string): number {
  if (typeof image === "number" && image >>> 0 === image && image < size) return image;
  const given = typeof image === "number" ? imageName(image) : `image ${show(image)}`;
  const cause = `there is no ${given}: ${team} has images ${imageNumber(0)} to ${imageNumber(size - 1)}`;
  return fail("INVALID_IMAGE", cause, typeof image === "number" ? image : undefined);
}

/** Returns a copy. Refuses unknown keys too: a misspelt option that is ignored would give a wrong answer. */
export function checkOptions<Options extends object>(
  options: Options | undefined,
  known: readonly (keyof Options & string)[],
): Partial<Options> {
  const copy: Partial<Options> = {};
  if (options !== undefined) readOptions(options, known, () => known.forEach((key) => (copy[key] = options[key])));
  return copy;
}

/** Checks the options of a hot call, whose `read` names each option itself. */
export function readOptions<Options, V>(options: Options, known: readonly string[], read: (options: Options) => V): V {
  if (typeof options !== "object" || options === null || Array.isArray(options) || options instanceof Handle) {
    fail("INVALID_ARGUMENT", `the options must be an object, not ${show(options)}`);
  }
  return reentrant(() => {
    for (const key in options) if (key !== known[0] && !known.includes(key)) failOption(key, known);
    return read(options);
  });
}

function failOption(key: string, known: readonly string[]): never {
  return fail("INVALID_ARGUMENT", `there is no option ${show(key)}; there are: ${known.join(", ")}`);
}

/** A copy, so that what is checked is what is used: a proxy or a getter may answer differently each time. */
export function listOf(items: ArrayLike<unknown>, length?: number): unknown[] {
  return reentrant(() => {
    const list = new Array<unknown>(length ?? items.length);
    for (let k = 0; k < list.length; k++) list[k] = items[k];
    return list;
  });
}

/** For an optional argument: the first choice is the default. */
export function checkChoice<Choice>(value: Choice | undefined, what: string, choices: readonly Choice[]): Choice {
  if (value === undefined) return choices[0];
  if (choices.includes(value)) return value;
  return fail("INVALID_ARGUMENT", `${what} must be ${choices.map(show).join(" or ")}, not ${show(value)}`);
}

export function checkBoolean(value: unknown, what: string): boolean {
  return typeof value === "boolean"
    ? value
    : fail("INVALID_ARGUMENT", `${what} must be true or false, not ${show(value)}`);
}

export function checkFunction(value: unknown): (...values: unknown[]) => unknown {
  if (typeof value !== "function") fail("INVALID_ARGUMENT", `expected a function, not ${show(value)}`);
  return value as () => unknown;
}

export function checkName(name: unknown): string | undefined {
  if (name === undefined || typeof name === "string") return name;
  return fail("INVALID_ARGUMENT", `the name must be a string, not ${show(name)}`);
}

/** What a body returns, unless it is a promise. */
export type NotAsync<V> = V extends PromiseLike<unknown> ? never : V;

const ASYNC_BODY = "the body must not be async: the block would end at its first await";

export function isAsync(fn: unknown): boolean {
  return Object.prototype.toString.call(fn) === "[object AsyncFunction]";
}

export function checkBody(body: unknown): void {
  if (typeof body !== "function") fail("INVALID_ARGUMENT", `the body must be a function, not ${show(body)}`);
  if (isAsync(body)) fail("INVALID_ARGUMENT", ASYNC_BODY);
}

export function checkBodyResult<V>(result: V): V {
  const isPromise = typeof (result as { then?: unknown } | null | undefined)?.then === "function";
  return isPromise ? fail("INVALID_ARGUMENT", ASYNC_BODY) : result;
}
