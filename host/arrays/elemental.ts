// The arguments of `assign` and `fold`, checked and made into what host/compute takes.

import { sameNumbers, stridesAs } from "../../transport/copy/conform.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, isBigInt, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { checkChoice, checkFunction } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { product, rowMajorStrides, squeeze, TYPE_NAMES, typeOfArray } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { assign } from "../compute/assign.js";
import { Evaluation } from "../compute/evaluation.js";
import { emptyFold, fold as foldAlong, foldAll } from "../compute/fold.js";
import { FOLD_OPS, isPositional, type FoldOp } from "../compute/reducers.js";
import { Walk, type Input } from "../compute/walk.js";
import { checkItemType } from "../datatypes/basic.js";
import { beginGlobal, self } from "../rma/image.js";
import { addressInPlace, observeInPlace } from "../rma/in-place.js";
import { Access } from "../rma/observer.js";
import { get, put } from "../rma/transfer.js";
import { ArrayTarget } from "./array-target.js";
import { broadcastTo, commonShape } from "./broadcast.js";
import { Items } from "./items.js";
import type { Formula, Operand } from "./types.js";

type Axes = readonly number[];

/** By type code: the greatest position that the type holds exactly. */
const GREATEST = [2 ** 7 - 1, 2 ** 8 - 1, 2 ** 15 - 1, 2 ** 16 - 1, 2 ** 31 - 1, 2 ** 32 - 1, 0, 0, 2 ** 24, 2 ** 53];

export function assignTo(into: Items, f: unknown, given: readonly unknown[]): void {
  begin("assign to", into);
  checkHere(into, "the target");
  const operands = given.map(checkOperand);
  const shape = loopShape(into, operands);
  checkFunction(f);
  for (const operand of operands) if (typeof operand !== "number") checkFit(operand.extents, into.extents);
  if (into.length === 0) return;
  const evaluation = new Evaluation(f as Formula, operands.length, "assign");
  const inputs = operands.map((operand) => inputOf(operand, shape));
  writeThrough(into, shape, (target) => assign(evaluation, shape, target, inputs));
}

export function foldInto(into: Items, op: unknown, f: unknown, given: readonly unknown[]): void {
  begin("fold into", into);
  checkHere(into, "the target");
  const operator = checkChoice(op ?? null, "the operator", FOLD_OPS) as FoldOp;
  checkFunction(f);
  const operands = given.map(checkOperand);
  let shape: Axes = [];
  for (const operand of operands) if (typeof operand !== "number") shape = commonShape(shape, operand.extents);
  if (broadcastTo(shape, into.extents, into.strides) === null) {
    const advice = "axes align at the end, and a reduced one is missing or has length 1";
    fail("SHAPE_MISMATCH", `shape ${show(shape)} does not reduce to shape ${show(into.extents)}: ${advice}`);
  }
  if (into.length === 0) return;
  const count = product(shape) / into.length;
  if (isPositional(operator)) checkPositions(operator, count, into.code);
  if (count === 0) return assignTo(into, (value: number) => value, [emptyFold(operator)]);
  const evaluation = new Evaluation(f as Formula, operands.length, "fold");
  const inputs = operands.map((operand) => inputOf(operand, shape));
  writeThrough(into, shape, (target) => foldAlong(operator, evaluation, shape, target, inputs));
}

/**
 * The sum, the least or the greatest of `f`'s values, over operands on this image that have equally many elements.
 * It is compiled as `assign` is, and has the same bits where it is not.
 */
export function fold(op: "sum" | "min" | "max", f: Formula, ...operands: Operand[]): number {
  beginGlobal("fold");
  checkChoice<unknown>(op ?? null, "the operator", ["sum", "min", "max"]);
  const checked = (operands as unknown[]).map(checkOperand);
  const first = checked.find((operand) => typeof operand !== "number");
  if (first === undefined) fail("INVALID_ARGUMENT", "at least one operand must be a section or a typed array");
  for (const operand of checked) {
    if (typeof operand === "number" || pairsOff(operand.extents, first.extents)) continue;
    fail("SHAPE_MISMATCH", `operands of shapes ${show(first.extents)} and ${show(operand.extents)} do not pair off`);
  }
  checkFunction(f);
  if (first.length === 0) return emptyFold(op);
  const shape = loopShape(first, checked);
  const evaluation = new Evaluation(f, checked.length, "fold");
  return foldAll(
    op,
    evaluation,
    shape,
    checked.map((operand) => inputOf(operand, shape)),
  );
}

/** A typed array becomes a section with one axis. */
export function checkOperand(operand: unknown, k: number): Items | number {
  if (typeof operand === "number") return operand;
  const items = operand instanceof Items ? operand : itemsOf(operand as TypedArray, k);
  checkHere(items, k);
  return items;
}

function itemsOf(array: TypedArray, k: number): Items {
  const type = typeOfArray(array);
  if (type === undefined) {
    const kinds = "a section on this image, a typed array or a number";
    fail("INVALID_ARGUMENT", `operand ${k} must be ${kinds}, not ${show(array)}`);
  }
  return new Items(new ArrayTarget(array), checkItemType(TYPE_NAMES[type]), 0, [array.length], [SIZE[type]]);
}

/** `which` is an operand's index, or words. */
export function checkHere(items: Items, which: number | string): void {
  const { target } = items;
  checkNumbers(items, which);
  if (target.image === self.image) return target.check();
  fail("INVALID_ARGUMENT", `${nameOf(which)} lies in ${target.describe()}, on another image: get it first`);
}

export function checkNumbers({ item }: Pick<Items, "item">, which: number | string): void {
  if (item.plain && !isBigInt(item.unit)) return;
  const advice = item.plain ? "whose elements are bigints and not numbers" : "so take one field at a time";
  fail("INVALID_ARGUMENT", `${nameOf(which)} holds ${item.describe()}, ${advice}`);
}

function nameOf(which: number | string): string {
  return typeof which === "number" ? `operand ${which}` : which;
}

/** An operand of `assign` broadcasts to its target, or pairs off with it. */
export function checkFit(operand: Axes, target: Axes): void {
  if (sameNumbers(operand, target) || broadcastTo(target, operand, operand) !== null || pairsOff(operand, target))
    return;
  fail(
    "SHAPE_MISMATCH",
    `an operand of shape ${show(operand)} does not fit shape ${show(target)}, nor broadcast to it`,
  );
}

/** As in `put`: elements pair off in row-major order, and one axis conforms with any shape. */
function pairsOff(a: Axes, b: Axes): boolean {
  return product(a) === product(b) && (a.length < 2 || b.length < 2 || sameNumbers(squeeze(a), squeeze(b)));
}

function checkPositions(op: FoldOp, count: number, type: TypeCode): void {
  if (count === 0) fail("SHAPE_MISMATCH", `the reduced axes are empty, so there is no ${op}`);
  if (count - 1 > GREATEST[type])
    fail("INVALID_ARGUMENT", `positions up to ${count - 1} do not fit ${TYPE_NAMES[type]}`);
}

/** One axis has strides for any shape, so an operand that has more sets the axes of the loops. */
function loopShape(model: Items, operands: readonly (Items | number)[]): Axes {
  if (model.extents.length !== 1) return model.extents;
  for (const operand of operands) {
    if (typeof operand !== "number" && operand.extents.length > 1 && operand.length === model.length)
      return operand.extents;
  }
  return model.extents;
}

/** Null if the items neither broadcast to `shape`, nor have strides for it. */
function stridesOf(items: Items, shape: Axes): Axes | null {
  return broadcastTo(shape, items.extents, items.strides) ?? stridesAs(items.layout, shape);
}

/** The elements where they lie, with these strides. Null if only a transfer can reach them. */
function walkInPlace(items: Items, strides: Axes, access: Access): Walk | null {
  const { target, layout, code, start } = items;
  const base = addressInPlace(target, layout);
  if (base >= 0) {
    observeInPlace(target, layout, access);
    return new Walk(code, base + start, strides, null, target);
  }
  const { buffer } = items;
  if (!buffer?.array) return null;
  self.observer?.local?.(buffer, access);
  const { array } = buffer;
  if (array.buffer === self.memory.buffer) return new Walk(code, array.byteOffset + start, strides, null, target);
  return new Walk(code, start, strides, array, target);
}

/** A row-major copy of `items`, yet to be filled, as a walk along `shape` and as a buffer. */
function standIn({ code, extents, length }: Items, shape: Axes): [Walk, LocalBuffer] {
  const array = new ARRAY[code](length);
  const strides =
    broadcastTo(shape, extents, rowMajorStrides(extents, SIZE[code])) ?? rowMajorStrides(shape, SIZE[code]);
  return [new Walk(code, 0, strides, array), LocalBuffer.whole(array, code)];
}

/** For reading an operand that fits `shape`, which has at least one element. */
export function inputOf(operand: Items | number, shape: Axes): Input {
  if (typeof operand === "number") return operand;
  const strides = stridesOf(operand, shape);
  const inPlace = strides && walkInPlace(operand, strides, Access.Read);
  if (inPlace !== null) return inPlace;
  const [walk, copy] = standIn(operand, shape);
  get(operand.target, operand.layout, copy);
  return walk;
}

/** Has `write` change the elements of `items`, as a walk along `shape`. */
export function writeThrough(items: Items, shape: Axes, write: (target: Walk) => void): void {
  const inPlace = walkInPlace(items, stridesOf(items, shape)!, Access.Write);
  if (inPlace !== null) return write(inPlace);
  const [walk, copy] = standIn(items, shape);
  get(items.target, items.layout, copy);
  write(walk);
  put(items.target, items.layout, copy, null, null);
}
