// The kinds of operand, and how to see what each holds. Every kind counts 8 bytes for a number.
import { datatype, type Section } from "coarray";
import { type Row, world } from "../timing.ts";

/** A call at one length: its cases by name. */
export type Call = (length: number) => Record<string, () => Row>;
/** The sweep passes every kind through the same calls, so it names the type of one. */
export type Operand = Float64Array;

export const MOST = 2 ** 20;
export const me = world.image,
  other = 1 - me;

const record = datatype.struct({ id: "i32", mass: "f32" });
const near = world.allocate("f64", 2 * MOST),
  far = world.allocate("f64", MOST);
const nearRecords = world.allocate(record, MOST),
  farRecords = world.allocate(record, MOST);

function holding(section: Section<"f64">, values: Float64Array) {
  section.put(values);
  return section;
}

const KINDS = {
  typed: (values) => values.slice(),
  local: (values) => (near.local.set(values), near.local.subarray(0, values.length)),
  section: (values) => holding(near.section([0, values.length]), values),
  strided: (values) => holding(near.section([0, 2 * values.length, 2]), values),
  array: (values) => Array.from(values),
  records(values) {
    const records = nearRecords.section([0, values.length]);
    records.field("id").put(values);
    return records;
  },
  number: (values) => values[0],
  string: (values) => Array.from(values, (value) => String(value).padStart(8)).join(""),
  map: (values) => new Map(values.entries()),
  objects: (values) => Array.from(values, (id) => ({ id })),
} satisfies Record<string, (values: Float64Array) => unknown>;
export type Kind = keyof typeof KINDS;

export const ARRAYS: Kind[] = ["typed", "local", "section", "strided"];
export const PLAIN_DATA: Kind[] = ["number", "typed", "local", "array", "string", "map", "objects"];

export const ramp = (length: number, times = 1) => new Float64Array(length).map((_, k) => times * ((k % 251) + 1));
export const zeros = (length: number) => new Float64Array(length);
export const operand = (kind: Kind, values: Float64Array) => KINDS[kind](values) as Operand;

function numbersIn(value: unknown): ArrayLike<number> {
  if (typeof value === "number") return [value];
  if (typeof value === "string") return value.match(/.{8}/g)!.map(Number);
  if (value instanceof Float64Array) return value;
  if (value instanceof Map) return [...value.values()];
  if (Array.isArray(value)) return value.map((item) => item.id ?? item);
  const section = value as Section<"f64"> | typeof nearRecords;
  return section.type === "f64" ? section.get() : section.field("id").get();
}

export function holds(value: unknown, expected: Float64Array): boolean {
  const numbers = numbersIn(value);
  return numbers.length === expected.length && expected.every((each, k) => each === numbers[k]);
}

/** Collective. The other image's end of a transfer of this kind, which starts with these values on both images. */
export function remote(kind: Kind, values: Float64Array): Section<"f64"> {
  far.local.set(values);
  farRecords.section([0, values.length]).field("id").put(values);
  world.sync();
  return (kind === "records" ? farRecords : far).on(other).section([0, values.length]) as Section<"f64">;
}

/** A call with a case for each of these kinds. */
export function over(kinds: Kind[], prepare: (kind: Kind, length: number) => Row): Call {
  return (length) =>
    Object.fromEntries(
      kinds.filter((kind) => kind !== "number" || length === 1).map((kind) => [kind, () => prepare(kind, length)]),
    );
}

/** A call whose cases carry one number at most. Each gives a step, which says whether its result was right. */
export function steps(collective: boolean, cases: Record<string, () => (turn: number) => boolean>): Call {
  const rows = Object.entries(cases).map(([name, prepare]) => [name, () => stepping(collective, prepare())]);
  return (length) => (length === 1 ? Object.fromEntries(rows) : {});
}

function stepping(collective: boolean, step: (turn: number) => boolean): Row {
  let turn = 0,
    wrong = 0;
  return {
    collective,
    run(count) {
      for (let i = 0; i < count; i++) if (!step(turn++)) wrong++;
    },
    verify: () => wrong === 0,
  };
}

/** `Row.run` for one step. */
export const repeat = (step: (turn: number) => unknown) => (count: number) => {
  for (let i = 0; i < count; i++) step(i);
};
