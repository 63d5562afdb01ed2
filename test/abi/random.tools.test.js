import { expect, test } from "vitest";
import { range } from "../conformance/kit/helpers.js";
import { compilePrograms } from "./random/front-end.js";
import { overSockets, run, saveWat } from "./support.js";

const ROUNDS = Number(process.env.ABI_ROUNDS ?? 1);
const MIXES = [
  [6, { mix: "sections" }],
  [3, { mix: "allocation" }],
  [15, { mix: "compiled", delays: true }],
];

const PLACEMENTS = [
  [1, 1],
  [2, 1],
  [7, 1],
  [3, 2],
  [2, overSockets(2)],
  [3, overSockets(3)],
  [3, overSockets(2)],
];

test.each(PLACEMENTS.flatMap((placement) => range(ROUNDS, (round) => [...placement, round])))(
  "random programs, compiled, agree with the sequential model on -n %i --procs %s (%i)",
  async (images, processes, round) => {
    const mixes = MIXES.flatMap(([count, options]) => range(Math.ceil((2 * count) / images), () => options));
    if (images === 2) mixes.push({ mix: "sections", large: 0.6 });
    const first = 100_000 * round + 1000 * (10 * parseInt(processes) + images);
    const module = compilePrograms(
      images,
      mixes.map((options, k) => ({ seed: first + k, ...options })),
    );
    const { code, stderr, lines } = await run(saveWat(module.text()), images, processes);
    expect({ finished: module.judge(lines), code, stderr }).toEqual({ finished: images, code: 0, stderr: "" });
  },
);

test("the programs call every import that moves data or synchronises, and a wrong value is noticed", async () => {
  const module = compilePrograms(
    2,
    range(20, (seed) => ({ seed, mix: "compiled" })),
  );
  const calls = `allocate deallocate put get start_get put_section get_section accumulate atomic flush sync_team
    sync_images event_post event_wait wait_change lock try_lock unlock critical end_critical reduce reduce_with broadcast
    all_gather form_team free_team change_team end_team translate_image reduce_into broadcast_into collect all_to_all`;
  expect([...module.imports.keys()]).toEqual(expect.arrayContaining(calls.split(/\s+/)));

  const withoutPuts = module
    .text()
    .replace(/^\(call \$put_section .*$/gm, (call) => `(if (i32.const 0) (then ${call}))`)
    .replaceAll("(call $succeeded )", "");
  const { lines } = await run(saveWat(withoutPuts), 2);
  expect(() => module.judge(lines)).toThrow(/^image \d, seed \d+, .*: got /);
});
