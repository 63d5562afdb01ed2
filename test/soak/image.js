// The program of every soak job. Its one argument is an order, as jobs.js writes them.

import * as api from "coarray";
import { onFailure } from "../conformance/kit/assert.js";
import { teller } from "../conformance/kit/image-side.js";
import { runRandomProgram } from "../conformance/random/program.js";

const MIXES = ["everything", "sections", "everything", "allocation", "everything", "windows", "everything"];

const order = JSON.parse(process.argv[2]);
const world = await api.init();
const tell = teller(world);
const log = order.verbose ? (step) => console.log(`image ${world.image}: ${step}`) : undefined;
onFailure((failure) => tell({ failure }));

/** Says which processes the team has, and runs one program. */
function round(team, seed, mix = MIXES[seed % MIXES.length]) {
  const pids = [...new Set(team.allGather(process.pid))];
  if (team.image === 0) tell({ pids, seed });
  runRandomProgram(team, api, seed, { mix, delays: seed % 3 === 0, log });
}

/** Goes on through failures until the team is down to the survivors that the order expects, and has worked again. */
function survive() {
  let team = world;
  for (let seed = order.first, calm = 0; calm < 2; seed++) {
    try {
      round(team, seed, "recoverable");
    } catch (error) {
      if (!error.code?.includes("FAILED_IMAGE")) throw error;
      if (calm > 0) tell({ failure: `seed ${seed}: a failure after the last fault: ${error.message}` });
    }
    const next = team.split(0);
    // A fault may strike during the split, which leaves the image out and throws nothing. The job must still notice it.
    team.failedImages();
    calm = team.size <= order.survivors ? calm + 1 : 0;
    team = next;
  }
  team.sync();
}

if (order.survivors) {
  survive();
} else {
  const end = Date.now() + 1000 * (order.seconds ?? Infinity);
  for (let k = 0; k < (order.programs ?? Infinity) && world.broadcast(Date.now() < end, 0); k++)
    round(world, order.first + k);
}
tell({ finished: true });
