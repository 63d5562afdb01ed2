// Runs cases on one image. Outcomes travel as lines of output, which survive the end of the image or the job.

import { onFailure } from "./assert.js";

export const MARK = "@conformance ";
const FAILURES_SHOWN = 3;

export function appliesTo(testCase, placement) {
  const { images, subteams } = placement;
  const [smallest, largest] = subteams ? [Math.floor(images / 2), Math.ceil(images / 2)] : [images, images];
  if (smallest < (testCase.min ?? 1) || largest > (testCase.max ?? Infinity)) return false;
  if ((testCase.world && subteams) || (testCase.node && !globalThis.process?.versions?.node)) return false;
  return testCase.when?.(placement) ?? true;
}

/** How an image sends notes to whoever started the job. */
export function teller({ image }) {
  return (note) => console.log(MARK + JSON.stringify({ ...note, image }));
}

/**
 * A third of a suite's CPU time goes to V8, which compiles the runtime's calls anew into each case on each image.
 * Without inlining, hot code is still optimised, at far less cost.
 */
export function withoutInlining() {
  if (globalThis.Deno || globalThis.Bun) return;
  globalThis.process?.getBuiltinModule?.("v8").setFlagsFromString("--no-turbo-inlining");
}

/** The argument is what the driver sent. Notes name a case by its index in `addresses`. */
export async function runOnImage(api, { addresses, placement }) {
  const cases = await Promise.all(addresses.map(async ([file, k]) => (await import(`../cases/${file}.js`)).cases[k]));
  const world = await api.init();
  // Small jobs keep V8's defaults, so every case also runs as a user's program would be compiled. The cases that count
  // allocations need that, and run on up to three threads.
  if (placement.images > (placement.processes === 1 ? 3 : 2) && cases.length > 1) withoutInlining();
  const say = teller(world);
  // Two siblings, each numbered against the world's order, show any mix-up of team and world numbers.
  const team = placement.subteams ? world.split(world.image % 2, { key: world.size - world.image }) : world;

  for (const [index, { body, ownJob }] of cases.entries()) {
    let failures = 0;
    onFailure((failure) => failures++ < FAILURES_SHOWN && say({ index, failure }));
    await body(team, api, placement);
    if (!ownJob) world.sync();
    if (ownJob || world.image === 0) say({ index, finished: true });
  }
}
