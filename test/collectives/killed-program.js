// Runs seeded collectives while the processes but the first are killed, one after the other, at seeded times.

import { strict as assert } from "node:assert";
import { spawn } from "node:child_process";
import { init } from "coarray";
import { Dice } from "../conformance/random/dice.js";

const LONGEST = 150_000;
const LENGTHS = [1, 8, 200, 3000, 40_000, LONGEST];
const UNTOUCHED = -1;

function expectAll(array, value) {
  const wrong = array.findIndex((element) => element !== value);
  assert(wrong < 0, `element ${wrong} of ${array.length} is ${array[wrong]}, not ${value}`);
}

const world = await init();
const seed = Number(process.argv[2]);
const alone = world.split(world.image);
const coarray = world.allocate("f64", 2 * LONGEST);
const own = new Float64Array(LONGEST);
const pids = world.allGather(process.pid);

/** Every kind of operand, in every way that data moves. What returns must be right. */
function collective(team, dice, turn) {
  const { image, size } = team;
  const length = LENGTHS[dice.below(LENGTHS.length)];
  const root = dice.below(size);
  const kind = dice.below(3);
  const data = [own.subarray(0, length), coarray.local.subarray(0, length), coarray.section([0, 2 * length, 2])][kind];
  if (kind === 2) data.put(turn + image);
  else data.fill(turn + image);
  const read = () => (kind === 2 ? data.get() : data);
  const part = (value) => new Float64Array(length).fill(value);
  const sum = size * turn + (size * (size - 1)) / 2;
  [
    () => (team.sum(data), expectAll(read(), sum)),
    () => (team.sum(data, { root }), image === root && expectAll(read(), sum)),
    () => (team.broadcast(data, root), expectAll(read(), turn + root)),
    () => team.allGather(part(turn + image)).forEach((got, from) => expectAll(got, turn + from)),
    () => {
      const parts = Array.from({ length: size }, (_, to) => part(turn + image * size + to));
      team.allToAll(parts).forEach((got, from) => expectAll(got, turn + from * size + image));
    },
    () => assert.equal(team.sum(turn + image), sum),
    () => team.sync(),
  ][dice.below(7)]();
}

let team = world;
for (const victim of [...new Set(pids)].slice(1).reverse()) {
  const dice = new Dice(seed * 100 + team.size);
  const delay = (20 + dice.below(150)) / 1000;
  assert.throws(
    () => {
      for (let turn = 0; ; turn++) {
        collective(team, dice, turn);
        // All have entered the loop. The signal comes from outside, so that it strikes at any instruction.
        if (turn === 0 && world.image === pids.indexOf(victim))
          spawn("sh", ["-c", `sleep ${delay}; kill -9 ${victim}`]);
      }
    },
    { code: "FAILED_IMAGE" },
  );
  // Slower survivors are still in the collective. They must neither write here, nor take this for its data.
  coarray.local.fill(UNTOUCHED);
  for (let k = 0; k < 2; k++) expectAll(alone.allGather(own.fill(UNTOUCHED))[0], UNTOUCHED);
  team = team.split(0);
  expectAll(coarray.local, UNTOUCHED);
  assert.deepEqual(team.allGather(process.pid), pids.slice(0, pids.indexOf(victim)));
}
console.log(`image ${world.image} survived`);
