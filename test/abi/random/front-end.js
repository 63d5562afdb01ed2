// Compiles the conformance suite's random programs. Each image's steps are run once against stand-ins for the API's
// objects, which write calls of the imports; where a step would look at a result, the module compares it.

import { ARRAYS, range } from "../../conformance/kit/helpers.js";
import { Dice } from "../../conformance/random/dice.js";
import { runRandomProgram } from "../../conformance/random/program.js";
import { overBytes } from "./collectives.js";
import { load, ModuleWriter } from "./module-writer.js";
import { Section } from "./sections.js";
import { allocateLocal, held, Team } from "./teams.js";

/** The counterpart of the one in test/conformance/random/front-end.js. */
function frontEnd(out) {
  return {
    expect(actual, expected, text) {
      // The numbers of a new team, which `split` has checked.
      if (Array.isArray(actual)) return;
      const section = held.get(actual) ?? actual;
      const { address, type, length } = Object.assign(section, { checked: true });
      // Two values that only the running module knows: they differ if it prints one, which is then not 0.
      if (expected instanceof Section) return out.check(address, type, new ARRAYS[type](1), text, expected.address);
      const values = ARRAYS[type].from(typeof expected === "object" ? expected : [expected]);
      if (values.length !== length) throw new Error(`${text}: ${length} elements, not ${values.length}`);
      out.check(address, type, values, text);
    },

    split(parent, color, key, members) {
      const handle = load(out.keep(out.query("form_team", parent.handle, color, key, 0)));
      const team = new Team(out, handle, members);
      for (const [name, value] of Object.entries({
        this_image: team.image,
        num_images: team.size,
        team_number: color,
      })) {
        out.check(out.keep(out.query(name, handle)), "i32", Int32Array.of(value), name);
      }
      return team;
    },

    deref: (_, { type, shape, parts }, ref) =>
      new Section(out, { image: parts[0].owner, address: load(ref.address), type, shape }),
    plus: (_, values, amounts) => (values.accumulate("sum", amounts), values),
    pause: (ms) => out.emit("call $pause", Math.round(ms * 1e6)),
    receive: ({ channel }, sender) => channel.receive(sender),
    poll: (_, flag, count) => out.emit("call $await", flag().address, count),
    overValues: (plan) => overBytes(plan, out),
  };
}

/** `programs` lists a seed and the options of each. */
export function compilePrograms(images, programs) {
  const out = new ModuleWriter(new Dice(programs[0].seed));
  const api = { allocateLocal: (type, shape) => allocateLocal(out, type, shape) };
  for (const { seed, ...options } of programs) {
    for (const image of range(images)) {
      out.begin(image, `seed_${seed}`);
      runRandomProgram(new Team(out, 0, range(images)), api, seed, { ...options, front: frontEnd(out) });
    }
  }
  return out;
}
