// Actions that make and free arrays and teams. A scope is the whole program, or the body of one `run`.

import { ARRAYS, range, TYPES } from "../kit/helpers.js";
import { audit } from "./accesses.js";
import { Dice } from "./dice.js";
import { access, freeTools, makeTools } from "./signals.js";

function randomArray(plan) {
  const { dice } = plan;
  const rank = dice.pick([1, 1, 2, 2, 2, 3, 3, 4, 6]);
  const size = dice.chance(plan.options.large ?? 0.005) ? 90_000 : dice.pick([30, 100, 300]);
  const shape = range(rank, () => (dice.chance(0.01) ? 0 : dice.between(1, Math.ceil(1.4 * size ** (1 / rank)))));
  return { name: plan.name("a"), type: dice.pick(TYPES), shape, length: shape.reduce((a, b) => a * b), real: null };
}

const partOf = (array, owner, reach) => ({ owner, reach, accesses: [], values: new ARRAYS[array.type](array.length) });

/** Gives each part values of its own, so that an element from a wrong place shows. */
function scribble(plan, array) {
  for (const part of array.parts) {
    const values = plan.dice.values(array.type, array.length);
    part.values.set(values);
    plan.record(part.owner, part, null, "write");
    plan.on(part.owner, `fill ${array.name}`, () => array.real.local.set(values));
  }
}

export function allocate(plan, scope) {
  const { dice } = plan;
  const team = dice.pick(scope.teams);
  const array = { ...randomArray(plan), team, users: team.members };
  const fill = dice.chance(0.5) ? dice.value(array.type) : undefined;
  const via = new Dice(plan.seed + plan.names);
  array.parts = team.members.map((owner, index) =>
    partOf(array, owner, () => {
      if (owner === plan.me && via.chance(0.5)) return array.real;
      const other = via.pick(live(plan.formed, owner));
      return other && via.chance(0.3) ? array.real.on(other.members.indexOf(owner), other.real) : array.real.on(index);
    }),
  );
  if (fill !== undefined) for (const part of array.parts) part.values.fill(fill);
  plan.collective(team, `${array.name} = allocate(${array.type}, [${array.shape}])`, (real) => {
    array.real = plan.front.allocate(real, array.type, array.shape, { fill, name: array.name });
  });
  if (dice.chance(0.3)) {
    plan.collective(team, `the offset of ${array.name}`, (real) =>
      plan.expect(real.max(array.real.offset), array.real.offset),
    );
  }
  if (dice.chance(0.7)) scribble(plan, array);
  plan.arrays.push(array);
  scope.arrays.push(array);
}

/** The teams that exist on this image as the program runs, and have that member. */
const live = (teams, member) => [...teams].filter(({ members }) => members.includes(member));

export function allocateLocal(plan, scope) {
  const team = plan.dice.pick(plan.teams);
  const owner = plan.dice.pick(team.members);
  const array = { ...randomArray(plan), users: team.members };
  let ref;
  array.parts = [partOf(array, owner, () => array.real ?? plan.front.deref(plan.api, array, ref))];
  plan.on(owner, `${array.name} = allocateLocal(${array.type}, [${array.shape}])`, () => {
    array.real = plan.api.allocateLocal(array.type, array.shape);
  });
  scribble(plan, array);
  plan.collective(team, `broadcast the reference of ${array.name}`, (real) => {
    ref = real.broadcast(array.real?.ref, team.members.indexOf(owner));
  });
  plan.arrays.push(array);
  scope.arrays.push(array);
}

const remove = (list, item) => list.splice(list.indexOf(item), 1);

function forget(plan, scope, array) {
  audit(plan, array);
  remove(plan.arrays, array);
  remove(scope.arrays, array);
}

export function free(plan, scope, array = plan.dice.pick(scope.arrays)) {
  if (!array) return;
  forget(plan, scope, array);
  if (array.team) return plan.collective(array.team, `free ${array.name}`, () => array.real.free());
  const [part] = array.parts;
  access(plan, part.owner, part, null, "write");
  plan.on(part.owner, `free ${array.name}`, () => array.real.free());
}

export function split(plan, scope) {
  const { dice } = plan;
  const parent = dice.pick(scope.teams);
  const colours = dice.between(1, 3);
  const offers = parent.members.map((image) => ({ image, color: dice.below(colours), key: dice.below(3) }));
  const teams = [...new Set(offers.map(({ color }) => color))].map((color) => ({
    name: plan.name("team"),
    members: offers
      .filter((offer) => offer.color === color)
      .sort((a, b) => a.key - b.key)
      .map(({ image }) => image),
    tools: [],
  }));
  plan.collective(parent, `split into ${teams.map(({ name, members }) => `${name} [${members}]`)}`, (real) => {
    const { color, key } = offers[real.image];
    const team = teams.find(({ members }) => members.includes(plan.me));
    team.real = plan.front.split(real, color, key, team.members);
    plan.formed.add(team);
    // A split leaves failed images out without a word, and the model knows of no failures.
    if (real.failedImages().length > 0) real.sync();
    plan.expect([team.real.image, team.real.size], [team.members.indexOf(plan.me), team.members.length]);
  });
  plan.teams.push(...teams);
  scope.teams.push(...teams);
  for (const team of teams) if (dice.chance(0.5)) makeTools(plan, team);
}

/** Frees what the scope made. `run` itself frees the coarrays of its team. */
export function closeScope(plan, scope, byRun) {
  const [own, ...inner] = scope.teams;
  for (const array of plan.dice.shuffled(scope.arrays))
    (byRun && array.team === own ? forget : free)(plan, scope, array);
  for (const team of inner.reverse()) {
    for (const tools of team.tools) freeTools(plan, tools);
    remove(plan.teams, team);
    plan.collective(team, "free()", (real) => {
      plan.formed.delete(team);
      real.free();
    });
  }
}

/** Enters a team, and lets `write` add actions in a scope of its own. */
export function run(plan, scope, write) {
  const team = plan.dice.pick(scope.teams.slice(1));
  if (!team) return;
  const inner = { teams: [team], arrays: [], depth: scope.depth + 1 };
  const body = () => {
    plan.order(team.members);
    if (plan.dice.chance(0.5)) makeTools(plan, team);
    write(inner);
    closeScope(plan, inner, true);
    plan.order(team.members);
  };
  const { length } = team.tools;
  plan.around(team.members, `${team.name}.run()`, body, (steps) => team.real.run(steps));
  team.tools.length = length;
}
