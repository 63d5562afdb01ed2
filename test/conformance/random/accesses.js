// Actions that read and write coarrays and local allocations.
//
// An array of the model has a `type`, a `shape`, the `users` that can reach it, and `parts`, each with its `owner`,
// its `values`, and `reach()`, which gives the real section.

import { ARRAYS, isBig, isFloat, opsOf, range, TYPES } from "../kit/helpers.js";
import { operator } from "../kit/operators.js";
import { access, awaitPosts, mayPost, toolsFor } from "./signals.js";
import { indicesOf, randomView, viewShaped } from "./views.js";

function spotIn(array, part, view) {
  return {
    array,
    part,
    view,
    type: array.type,
    cells: view.cells,
    text: `${array.name}@${part.owner}${view.text}`,
    real: () => view.of(part.reach()),
  };
}

/** A random section, and an image that can reach it. */
function randomSpot(plan, suits = () => true) {
  const { dice } = plan;
  const array = dice.pick(plan.arrays.filter(suits));
  if (!array) return {};
  return { image: dice.pick(array.users), spot: spotIn(array, dice.pick(array.parts), randomView(dice, array.shape)) };
}

/** Takes `[spot, kind, cells?]` for each thing that one call touches. */
function touch(plan, image, ...uses) {
  const records = uses.map(([spot, kind, cells = spot.cells]) => access(plan, image, spot.part, cells, kind));
  for (const record of records) record();
}

export function read({ type, part, cells }) {
  const values = new ARRAYS[type](cells.length);
  cells.forEach((cell, i) => (values[i] = part.values[cell]));
  return values;
}

export function write({ type, part, cells }, given, op) {
  const values = ARRAYS[type].from(given);
  const combine = op ? operator(type, op) : (_, value) => value;
  cells.forEach((cell, i) => (part.values[cell] = combine(part.values[cell], values[i])));
}

/** Float sums and products depend on their order, so they count as writes. */
export const kindOf = (type, op) => (!op || (isFloat(type) && (op === "sum" || op === "prod")) ? "write" : op);

/** A section of that shape, anywhere that the image can reach: often in the same part, so that the two overlap. */
function partnerOf(plan, image, spot, shape) {
  const { dice } = plan;
  const kin = plan.arrays.filter((array) => isBig(array.type) === isBig(spot.type) && array.users.includes(image));
  const array = dice.chance(0.4) ? spot.array : dice.pick(kin);
  const view = viewShaped(dice, array.shape, shape);
  return view && spotIn(array, array === spot.array && dice.chance(0.6) ? spot.part : dice.pick(array.parts), view);
}

function randomSource(plan, image, spot, shape, length) {
  const { dice } = plan;
  const from = dice.chance(0.5) && partnerOf(plan, image, spot, shape);
  if (from) return { uses: [[from, "read"]], values: read(from), text: from.text, real: from.real };
  const type = dice.chance(0.6) ? spot.type : dice.pick(TYPES.filter((other) => isBig(other) === isBig(spot.type)));
  const values = dice.values(type, length);
  const form = length === 0 ? "typed" : dice.pick(["typed", "typed", "plain", "scalar"]);
  if (form === "scalar") values.fill(values[0]);
  const real = () => (form === "scalar" ? values[0] : form === "plain" ? [...values] : values);
  return { uses: [], values, text: `${form} ${type}`, real };
}

const randomPositions = (dice, length) =>
  range(length && dice.below(Math.min(2 * length, 5000)), () => dice.below(length));

/** put, accumulate or scatter, now and then with notify. */
export function store(plan) {
  const { dice } = plan;
  const { image, spot } = randomSpot(plan);
  if (!spot) return;
  const op = dice.chance(0.4) ? dice.pick(opsOf(spot.type)) : undefined;
  const positions = dice.chance(0.25) ? randomPositions(dice, spot.cells.length) : null;
  const cells = positions?.map((position) => spot.cells[position]) ?? spot.cells;
  const source = randomSource(plan, image, spot, positions ? [cells.length] : spot.view.shape, cells.length);
  touch(plan, image, ...source.uses, [spot, kindOf(spot.type, op), cells]);
  write({ ...spot, cells }, source.values, op);

  const { owner } = spot.part;
  const tools = toolsFor(plan, image, owner);
  const notifies = dice.chance(0.2) && mayPost(plan, tools, image, owner);
  const call = positions ? "scatter" : op ? "accumulate" : "put";
  plan.on(image, `${spot.text}.${call}(${op ?? ""} ${source.text}${notifies ? ", notify" : ""})`, () => {
    const options = notifies ? { notify: tools.real.event } : undefined;
    if (positions) spot.real().scatter(positions, source.real(), { op, ...options });
    else if (op) spot.real().accumulate(op, source.real(), options);
    else spot.real().put(source.real(), options);
  });
  if (notifies) awaitPosts(plan, tools, [image], owner);
}

/** getAccumulate. What it fetches depends on the order of updates, so it commutes with none. */
export function fetchAndStore(plan) {
  const { dice } = plan;
  const { image, spot } = randomSpot(plan);
  if (!spot) return;
  const op = dice.pick([...opsOf(spot.type), "replace", "keep"]);
  const source = randomSource(plan, image, spot, spot.view.shape, spot.cells.length);
  touch(plan, image, ...source.uses, [spot, "write"]);
  const expected = read(spot);
  if (op !== "keep") write(spot, source.values, op === "replace" ? undefined : op);
  plan.on(image, `${spot.text}.getAccumulate(${op} ${source.text})`, () =>
    plan.expect(spot.real().getAccumulate(op, op === "keep" ? null : source.real()), expected),
  );
}

/** get or gather, blocking or started. A started one is awaited after whatever `meanwhile` adds. */
export function load(plan, meanwhile) {
  const { dice } = plan;
  const { image, spot } = randomSpot(plan);
  if (!spot) return;
  const positions = dice.chance(0.25) ? randomPositions(dice, spot.cells.length) : null;
  const cells = positions?.map((position) => spot.cells[position]) ?? spot.cells;
  touch(plan, image, [spot, "read", cells]);
  const expected = read({ ...spot, cells });
  const into = dice.chance(0.5) ? [new ARRAYS[spot.type](cells.length)] : [];
  const operands = positions ? [Uint32Array.from(positions), ...into] : into;
  if (dice.chance(0.7)) {
    const call = positions ? "gather" : "get";
    return plan.on(image, `${spot.text}.${call}()`, () => plan.expect(spot.real()[call](...operands), expected));
  }
  const call = positions ? "startGather" : "startGet";
  let pending;
  plan.on(image, `${spot.text}.${call}()`, () => (pending = spot.real()[call](...operands)));
  meanwhile();
  plan.on(image, `wait for ${spot.text}.${call}()`, () => plan.expect(pending.wait(), expected));
}

export function loadIntoSection(plan) {
  const { image, spot } = randomSpot(plan);
  const into = spot && partnerOf(plan, image, spot, spot.view.shape);
  if (into?.type !== spot?.type || !into) return;
  touch(plan, image, [spot, "read"], [into, "write"]);
  write(into, read(spot));
  plan.on(image, `${spot.text}.get(${into.text})`, () => spot.real().get(into.real()));
}

/** at, set, or the same through `local`. */
export function element(plan) {
  const { dice } = plan;
  const { image, spot } = randomSpot(plan);
  if (!spot?.cells.length) return;
  const position = dice.below(spot.cells.length);
  const [indices, cell] = [indicesOf(spot.view.shape, position), spot.cells[position]];
  const direct = image === spot.part.owner && dice.chance(0.5);
  const value = dice.chance(0.5) ? dice.value(spot.type) : undefined;
  touch(plan, image, [spot, value === undefined ? "read" : "write", [cell]]);
  if (value !== undefined) spot.part.values[cell] = value;
  const expected = spot.part.values[cell];
  plan.on(image, `${spot.text}: ${value === undefined ? "at" : "set"}(${indices})${direct ? " in local" : ""}`, () => {
    if (value === undefined) plan.expect(direct ? spot.array.real.local[cell] : spot.real().at(...indices), expected);
    else if (direct) plan.front.storeLocal(spot.array.real, cell, value);
    else spot.real().set(...indices, value);
  });
}

const ATOMIC_OPS = { add: "sum", and: "and", or: "or", xor: "xor" };

/** One image checks the old value, or several update at once. */
export function atomic(plan) {
  const { dice } = plan;
  const { image, spot } = randomSpot(plan, ({ type }) => /32|64/.test(type));
  if (!spot?.cells.length) return;
  const position = dice.below(spot.cells.length);
  const indices = indicesOf(spot.view.shape, position);
  const one = { ...spot, cells: [spot.cells[position]] };
  const name = isFloat(spot.type) ? "add" : dice.pick([...Object.keys(ATOMIC_OPS), "exchange", "compareExchange"]);
  const op = ATOMIC_OPS[name];
  const together = op && dice.chance(0.5);
  for (const updater of together ? dice.some(spot.array.users) : [image]) {
    touch(plan, updater, [one, together ? kindOf(spot.type, op) : "write"]);
    const [[old], [value, guess]] = [read(one), dice.values(spot.type, 2)];
    const operands = name === "compareExchange" ? [dice.chance(0.5) ? old : guess, value] : [value];
    if (operands.length === 1 || operands[0] === old) write(one, [value], op);
    plan.on(updater, `${spot.text}.atomic(${indices}).${name}(${operands})`, () => {
      const element = spot.real().atomic(...indices);
      const seen = element[name](...operands);
      if (!together) plan.expect(seen, old);
    });
  }
}

/** Several images add to a section by get and put, in any order, under a lock or in `critical`. */
export function exclusive(plan) {
  const { dice } = plan;
  const { spot } = randomSpot(plan, ({ type }) => !isFloat(type));
  if (!spot) return;
  const images = dice.some(spot.array.users);
  const tools = toolsFor(plan, ...images);
  const home = dice.chance(0.25) ? "critical" : dice.below(tools.team.members.length);
  for (const image of images) {
    const amounts = dice.values(spot.type, spot.cells.length);
    touch(plan, image, [spot, `${tools.lock} ${home}`]);
    write(spot, amounts, "sum");
    const update = () => spot.real().put(plan.front.plus(spot.type, spot.real().get(), amounts));
    plan.on(image, `add to ${spot.text} under ${tools.lock} ${home}`, () => {
      if (home === "critical") return tools.team.real.critical(update);
      let held = true;
      try {
        try {
          tools.real.lock.acquire(home);
        } catch (error) {
          held = error.code === "UNLOCKED_FAILED_IMAGE";
          throw error;
        }
        update();
      } finally {
        if (held) tools.real.lock.release(home);
      }
    });
  }
}

/** Each owner compares its whole part with the model. */
export function audit(plan, array) {
  for (const part of array.parts) {
    access(plan, part.owner, part, null, "read")();
    const expected = part.owner === plan.me && part.values.slice();
    plan.on(part.owner, `all of ${array.name}`, () => plan.expect(array.real.local, expected));
  }
}
