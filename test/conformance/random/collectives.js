// Actions that a whole team takes.

import { opsOf, range, TYPES } from "../kit/helpers.js";
import { alongTree, operator } from "../kit/operators.js";
import { read, write } from "./accesses.js";
import { access } from "./signals.js";
import { randomView } from "./views.js";

function reduceAll(type, op, inputs) {
  const combine = operator(type, op);
  return alongTree(inputs, (a, b) => a.map((value, i) => combine(value, b[i])));
}

/** Reduces or broadcasts arrays in ordinary memory. */
export function overArrays(plan) {
  const { dice } = plan;
  const team = dice.pick(plan.teams);
  const type = dice.pick(TYPES);
  const length = dice.chance(0.02) ? dice.below(30_000) : dice.below(dice.pick([4, 40, 400]));
  const inputs = team.members.map(() => dice.values(type, length));
  const root = dice.chance(0.5) ? dice.below(inputs.length) : undefined;
  const op = root !== undefined && dice.chance(0.5) ? undefined : dice.pick(opsOf(type));
  plan.collective(team, `${op ?? "broadcast"} of ${length} ${type}, root ${root}`, (real) => {
    const mine = inputs[real.image].slice();
    if (!op) return plan.expect(real.broadcast(mine, root), inputs[root]);
    real.reduce(mine, op, { root });
    if (root === undefined || root === real.image) plan.expect(mine, reduceAll(type, op, inputs));
  });
}

/** Reduces or broadcasts a section of a coarray in place. */
export function overSections(plan) {
  const { dice } = plan;
  const array = dice.pick(plan.arrays.filter(({ team }) => team));
  if (!array) return;
  const team = dice.pick(plan.teams.filter(({ members }) => members.every((image) => array.users.includes(image))));
  const view = randomView(dice, array.shape);
  const spots = team.members.map((image) => ({
    type: array.type,
    cells: view.cells,
    part: array.parts.find(({ owner }) => owner === image),
  }));
  const records = spots.map(({ part }) => access(plan, part.owner, part, view.cells, "write"));
  const op = dice.chance(0.3) ? undefined : dice.pick(opsOf(array.type));
  const root = dice.below(spots.length);
  const result = op ? reduceAll(array.type, op, spots.map(read)) : read(spots[root]);
  for (const spot of spots) write(spot, result);
  plan.collective(team, `${op ?? `broadcast from ${root}`} of ${array.name}${view.text}`, (real) =>
    op ? real.reduce(view.of(array.real), op) : real.broadcast(view.of(array.real), root),
  );
  // An image may still be writing its result when another has returned.
  for (const record of records) record();
}

/** Collectives of scalars and plain data. */
export function overValues(plan) {
  const { dice } = plan;
  const team = dice.pick(plan.teams);
  const n = team.members.length;
  const numbers = [...dice.values("f64", n)];
  const counts = range(n, () => dice.below(1000));
  const [op, root] = [dice.pick(opsOf("f64")), dice.below(n)];
  const parcel = (from, to) => ({ from, to, load: new Uint8Array((counts[from] * (to + 1)) % 700).fill(from) });
  const calls = {
    reduce: (real, me) => [real.reduce(numbers[me], op), alongTree(numbers, operator("f64", op))],
    scan: (real, me) => [real.scan(counts[me], "sum"), counts.slice(0, me + 1).reduce((a, b) => a + b)],
    concatenate: (real, me) => [real.reduce([counts[me]], (a, b) => a.concat(b)), counts],
    broadcast: (real, me) => [real.broadcast(parcel(me, 0), root), parcel(root, 0)],
    allGather: (real, me) => [real.allGather(parcel(me, 1)), range(n, (from) => parcel(from, 1))],
    allToAll: (real, me) => [real.allToAll(range(n, (to) => parcel(me, to))), range(n, (from) => parcel(from, me))],
  };
  const name = dice.pick(Object.keys(calls));
  plan.collective(team, name, (real) => plan.expect(...calls[name](real, real.image)));
}
