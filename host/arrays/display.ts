// How an array of any kind shows itself: its type, its shape and its first values.

import { CoarrayError } from "../base/errors.js";

/** The part of the public API that sections and distributed arrays share. */
export interface Displayed {
  readonly type: unknown;
  readonly shape: readonly number[];
  readonly length: number;
  describe(): string;
  gather(positions: number[]): unknown;
}

const MOST_NUMBERS = 16;
const MOST_ITEMS = 4;
const LONGEST_ITEM = 100;

/** As in `u: f64 [2, 3] = 1, 2, 3, 4, 5, 6`. */
export function displayArray(array: Displayed): string {
  const { type, shape, values, more, unread } = preview(array);
  const texts = [...(values ?? []).map(displayItem), ...(more === undefined ? [] : [`... ${more} more`])];
  const contents = unread !== undefined ? `, not read: ${unread}` : texts.length > 0 ? ` = ${texts.join(", ")}` : "";
  return `${array.describe()}: ${type} [${shape.join(", ")}]${contents}`;
}

/** Two arrays that show all their values compare by them. Any other has its `identity` too. */
export function summariseArray(array: Displayed, identity: () => object): object {
  const shown = preview(array);
  return shown.more === undefined && shown.unread === undefined ? shown : { ...shown, ...identity() };
}

interface Preview {
  readonly type: string;
  readonly shape: readonly number[];
  readonly values?: unknown[];
  /** How many values are left out. */
  readonly more?: number;
  /** The code of the error that keeps the values from being read. */
  readonly unread?: string;
}

function preview(array: Displayed): Preview {
  const { shape, length } = array;
  const isNamed = typeof array.type === "string";
  const type = isNamed ? array.type : (array.type as Displayed).describe();
  const count = Math.min(length, isNamed ? MOST_NUMBERS : MOST_ITEMS);
  try {
    const values = Array.from(array.gather([...Array(count).keys()]) as ArrayLike<unknown>);
    return count < length ? { type, shape, values, more: length - count } : { type, shape, values };
  } catch (error) {
    if (!(error instanceof CoarrayError)) throw error;
    return { type, shape, unread: error.code };
  }
}

function displayItem(item: unknown): string {
  const text = displayValue(item);
  return text.length > LONGEST_ITEM ? `${text.slice(0, LONGEST_ITEM)}...` : text;
}

function displayValue(value: unknown): string {
  if (typeof value !== "object") return typeof value === "bigint" ? `${value}n` : String(value);
  if (Array.isArray(value)) return `[${value.slice(0, LONGEST_ITEM).map(displayValue).join(", ")}]`;
  const fields = Object.entries(value!).map(([name, field]) => `${name}: ${displayValue(field)}`);
  return `{ ${fields.join(", ")} }`;
}
