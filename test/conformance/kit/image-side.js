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

/** `order` is `{ indices, placement }`, as the driver sent it. */
export async function runOnImage(api, cases, order) {
  const { indices, placement } = order;
  const world = await api.init();
  const say = teller(world);
  // Two siblings, each numbered against the world's order, show any mix-up of team and world numbers.
  const team = placement.subteams ? world.split(world.image % 2, { key: world.size - world.image }) : world;

  for (const index of indices) {
    const { body, ownJob } = cases[index];
    let failures = 0;
    onFailure((failure) => failures++ < FAILURES_SHOWN && say({ index, failure }));
    await body(team, api, placement);
    if (!ownJob) world.sync();
    if (ownJob || world.image === 0) say({ index, finished: true });
  }
}
