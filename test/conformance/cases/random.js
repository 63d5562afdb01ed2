import { group } from "../kit/group.js";
import { runRandomProgram } from "../random/program.js";
import { sparseFrontEnd } from "../random/sparse.js";

export const { cases, test, job } = group("random programs");

function programs(name, count, options) {
  test(`${name} agree with the sequential model`, { max: options.large ? 3 : 7 }, (team, api, placement) => {
    const first = 1000 * (100 * placement.processes + team.size);
    const last = first + Math.ceil(count / team.size);
    for (let seed = first; seed < last; seed++) runRandomProgram(team, api, seed, options);
  });
}

programs("sections", 30, { mix: "sections" });
programs("large sections", 1, { mix: "sections", large: 0.6 });
programs("allocations", 10, { mix: "allocation" });
programs("windows", 15, { mix: "windows" });
programs("programs over all features", 30, { mix: "everything", delays: true });

job("over a sparse block of 3 GiB agree with the model", { images: 2, heap: "3200M", node: true }, (team, api) => {
  const front = sparseFrontEnd(team, api);
  const count = Number(process.env.SPARSE_PROGRAMS ?? 12);
  for (let seed = 0; seed < count; seed++) runRandomProgram(team, api, seed, { mix: "recoverable", large: 0, front });
});
