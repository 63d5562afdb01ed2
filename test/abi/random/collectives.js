// The collectives that the ABI has in place of those on plain data.

import { OPS, range, TYPES } from "../../conformance/kit/helpers.js";
import { alongTree, operator } from "../../conformance/kit/operators.js";
import { Section } from "./sections.js";

const joined = (parts) => parts.flatMap((part) => [...part]);

/** A pair (a, b) is the map x -> a x + b. Composition is associative, and does not commute. */
const compose = (left, right) => left.map((value, i) => Math.imul(right[i & ~1], value) + (i % 2) * right[i]);

/** Given the input of every image, each gives the operands that follow `into` and `data`, and the expected result. */
const COLLECTIVES = {
  all_gather: ({ inputs, data }) => [[data.bytes], joined(inputs)],
  collect: ({ inputs, image }) => [
    [4 * Math.min(image, inputs[0].length)],
    joined(inputs.map((all, k) => all.slice(0, k))),
  ],
  broadcast_into: ({ inputs, data, root }) => [[data.bytes, root], inputs[root]],

  reduce_into({ inputs, data, op }) {
    const combine = operator("u32", op);
    const result = alongTree(inputs, (left, right) => left.map((value, i) => combine(value, right[i])));
    return [[data.length, TYPES.indexOf("u32"), 1 + OPS.indexOf(op)], result];
  },

  /** From every second element. */
  all_to_all({ inputs, data, image }) {
    const count = Math.floor(data.length / 2 / inputs.length);
    return [[count, 4, 1, 2], inputs.flatMap((input) => range(count, (i) => input[2 * (image * count + i)]))];
  },
};

export function overBytes(plan, out) {
  const { dice } = plan;
  const team = dice.pick(plan.teams);
  const pairs = dice.below(dice.pick([3, 300]));
  const inputs = team.members.map(() => dice.values("u32", 2 * pairs));
  const [name, op, root] = [
    dice.pick([...Object.keys(COLLECTIVES), "reduce_with"]),
    dice.pick(OPS),
    dice.below(inputs.length),
  ];
  const rooted = dice.chance(0.5);
  plan.collective(team, `${name} of ${2 * pairs} u32`, ({ handle, image }) => {
    const data = Section.holding(out, inputs[image]);
    if (name === "reduce_with") {
      out.call(name, handle, data.address, pairs, 8, 1, 8, rooted ? root : -1);
      if (!rooted || root === image) plan.expect(data, alongTree(inputs, compose));
      return;
    }
    const [operands, expected] = COLLECTIVES[name]({ inputs, data, image, op, root });
    const into = Section.zeros(out, "u32", [expected.length]);
    out.call(name, handle, into.address, data.address, ...operands);
    plan.expect(into, expected);
  });
}
