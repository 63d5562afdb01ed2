import { group } from "../kit/group.js";
import { runRandomProgram } from "../random/program.js";

export const { cases, test } = group("random programs");

function programs(name, count, options) {
  test(`${name} agree with the sequential model`, { max: options.large ? 3 : undefined }, (team, api, placement) => {
    const first = 1000 * (100 * placement.processes + team.size);
    const last = first + Math.ceil(count / team.size);
    for (let seed = first; seed < last; seed++) runRandomProgram(team, api, seed, options);
  });
}

programs("sections", 60, { mix: "sections" });
programs("large sections", 3, { mix: "sections", large: 0.6 });
programs("allocations", 20, { mix: "allocation" });
programs("windows", 20, { mix: "windows" });
programs("programs over all features", 60, { mix: "everything", delays: true });
