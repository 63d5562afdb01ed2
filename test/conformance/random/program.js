import { fail } from "../kit/assert.js";
import { range } from "../kit/helpers.js";
import { atomic, audit, element, exclusive, fetchAndStore, load, loadIntoSection, store } from "./accesses.js";
import { overArrays, overSections, overValues } from "./collectives.js";
import { allocate, allocateLocal, closeScope, free, run, split } from "./lifetimes.js";
import { Plan } from "./plan.js";
import { freeTools, makeTools } from "./signals.js";
import { windowEpochs } from "./windows.js";

const ACTIONS = {
  store,
  fetchAndStore,
  load: (plan, scope) => load(plan, () => act(plan, scope, plan.dice.below(3))),
  loadIntoSection,
  element,
  atomic,
  exclusive,
  audit: (plan) => plan.arrays.length > 0 && audit(plan, plan.dice.pick(plan.arrays)),
  overArrays,
  overSections,
  overValues: (plan) => (plan.front.overValues ?? overValues)(plan),
  allocate,
  allocateLocal,
  free: (plan, scope) => free(plan, scope),
  split: (plan, scope) => plan.teams.length < 8 && split(plan, scope),
  run: (plan, scope) => scope.depth < 3 && run(plan, scope, (inner) => act(plan, inner, plan.dice.between(2, 10))),
  windowEpochs,
};

const SECTIONS = { store: 14, load: 7, loadIntoSection: 3, element: 3, audit: 1, allocate: 1 };
const ONE_TEAM = {
  ...SECTIONS,
  fetchAndStore: 2,
  atomic: 3,
  exclusive: 2,
  overArrays: 2,
  overSections: 2,
  overValues: 2,
  allocate: 2,
  allocateLocal: 1,
  free: 1,
};

/** How often each action is chosen. Survivors of a failure can leave a "recoverable" program at any point. */
export const MIXES = {
  sections: SECTIONS,
  allocation: { allocate: 6, allocateLocal: 4, free: 7, store: 4, split: 1, run: 2 },
  recoverable: ONE_TEAM,
  windows: { windowEpochs: 1, split: 1, store: 6, load: 3 },
  // All that the ABI has.
  compiled: { ...ONE_TEAM, split: 2, run: 2 },
  everything: { ...ONE_TEAM, split: 2, run: 2, windowEpochs: 1 },
};

function act(plan, scope, count) {
  for (let i = 0; i < count; i++) ACTIONS[plan.dice.pick(plan.options.choices)](plan, scope);
}

/**
 * Collective: writes the program that a seed stands for on a team of this size, runs it, and frees all that it made.
 * Options: `mix`; `delays`, for random pauses; `large`, the share of large arrays; `log`, which gets each step;
 * `front`, in place of the one in front-end.js.
 */
export function runRandomProgram(team, api, seed, { mix = "everything", ...options } = {}) {
  const choices = Object.entries(MIXES[mix]).flatMap(([action, weight]) => range(weight, () => action));
  const plan = new Plan(team, api, seed, { ...options, choices, recoverable: mix === "recoverable" });
  const scope = { teams: [plan.root], arrays: [], depth: 0 };
  const tools = makeTools(plan, plan.root);
  allocate(plan, scope);
  allocate(plan, scope);
  act(plan, scope, plan.dice.between(15, 60));
  closeScope(plan, scope, false);
  freeTools(plan, tools);
  try {
    plan.run();
  } catch (error) {
    if (!error.code?.includes("FAILED_IMAGE")) fail(`seed ${seed}, ${plan.current}: ${error.message}`);
    throw error;
  }
}
