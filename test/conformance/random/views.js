// The model of a section: its shape, and the position in the whole array of each element, listed one by one.

import { range } from "../kit/helpers.js";

const product = (shape) => shape.reduce((a, b) => a * b, 1);

/** `axes` holds, for each axis of the result, the offsets that its indices add. */
function pickOut(view, base, axes) {
  let offsets = [base];
  for (const axis of axes) {
    const longer = [];
    for (const offset of offsets) for (const step of axis) longer.push(offset + step);
    offsets = longer;
  }
  return { shape: axes.map((axis) => axis.length), cells: view.cells ? offsets.map((i) => view.cells[i]) : offsets };
}

const pitches = (shape) => shape.map((_, axis) => product(shape.slice(axis + 1)));

function section(view, subscripts) {
  const axes = [];
  let base = 0;
  pitches(view.shape).forEach((pitch, axis) => {
    const subscript = subscripts[axis] ?? [0, view.shape[axis]];
    if (typeof subscript === "number") return void (base += subscript * pitch);
    const [start, stop, step = 1] = subscript;
    const offsets = [];
    for (let i = start; step > 0 ? i < stop : i > stop; i += step) offsets.push(i * pitch);
    axes.push(offsets);
  });
  return {
    ...pickOut(view, base, axes),
    text: `${view.text}.section(${JSON.stringify(subscripts).slice(1, -1)})`,
    of: (real) => view.of(real).section(...subscripts),
  };
}

function transpose(view, order) {
  const pitch = pitches(view.shape);
  const axes = (order.length > 0 ? order : range(view.shape.length).reverse()).map((axis) =>
    range(view.shape[axis], (i) => i * pitch[axis]),
  );
  return {
    ...pickOut(view, 0, axes),
    text: `${view.text}.transpose(${order})`,
    of: (real) => view.of(real).transpose(...order),
  };
}

const start = (shape) => ({ shape, cells: null, text: "", of: (real) => real });

export const wholeView = (shape) => ({ ...start(shape), cells: range(product(shape)) });

/** A range of `length` indices, with any step that fits. */
function rangeOf(dice, extent, length) {
  if (length === 0) return range(2).fill(dice.between(0, extent));
  const widest = length === 1 ? 3 : Math.floor((extent - 1) / (length - 1));
  const step = dice.chance(0.5) ? 1 : dice.between(1, widest);
  const low = dice.below(extent - (length - 1) * step);
  const high = low + (length - 1) * step;
  if (dice.chance(0.3)) return [high, low - 1, -step];
  return step === 1 ? [low, high + 1] : [low, high + 1, step];
}

export function randomView(dice, shape) {
  if (dice.chance(0.1)) return wholeView(shape);
  let view = start(shape);
  do {
    const subscripts = view.shape
      .slice(0, dice.chance(0.8) ? undefined : dice.below(view.shape.length + 1))
      .map((extent) => {
        if (extent === 0 || dice.chance(0.3)) return null;
        if (dice.chance(0.25)) return dice.below(extent);
        return rangeOf(dice, extent, dice.chance(0.02) ? 0 : dice.between(1, extent));
      });
    view = section(view, subscripts);
    if (dice.chance(0.3)) view = transpose(view, dice.chance(0.3) ? [] : dice.shuffled(range(view.shape.length)));
  } while (dice.chance(0.25));
  return view;
}

/** A random view of an array that has the wanted shape, axes of length 1 aside; or null if none is found. */
export function viewShaped(dice, shape, wanted) {
  if (shape.includes(0)) return null;
  const lengths = wanted.filter((length) => length !== 1);
  const homes = [];
  for (const k of range(lengths.length).sort((a, b) => lengths[b] - lengths[a])) {
    homes[k] = dice.pick(range(shape.length).filter((axis) => !homes.includes(axis) && shape[axis] >= lengths[k]));
    if (homes[k] === undefined) return null;
  }
  const subscripts = shape.map((extent, axis) =>
    homes.includes(axis) ? rangeOf(dice, extent, lengths[homes.indexOf(axis)]) : dice.below(extent),
  );
  return transpose(
    section(start(shape), subscripts),
    homes.map((home) => homes.filter((h) => h < home).length),
  );
}

/** The indices of the element at a row-major position. */
export function indicesOf(shape, position) {
  return pitches(shape).map((pitch, axis) => Math.floor(position / pitch) % shape[axis]);
}
