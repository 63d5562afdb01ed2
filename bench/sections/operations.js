// Single operations and everyday patterns against Open MPI, in each placement; and the operations from a C guest.
import { contest } from "../harness/contest.js";
import { figure, geometricMean, ratio, table } from "../harness/format.js";
import { budgetOf, PLACEMENTS } from "../harness/placements.js";

export const GROUPS = {
  operations: "put8 get8 put1m strided4096 acc4096 fetchadd scatter1000 burst1000 barrier sum1 sum1m".split(" "),
  patterns: "get1m pingpong halo lock sum8 broadcast1m allgather1 alltoall64k message".split(" "),
};
const WITH_SOURCE = ["put1m", "strided4096", "acc4096", "scatter1000"];
// Fortran has no accumulate, and OpenCoarrays aborts on one.
export const PORTABLE = GROUPS.operations.filter((row) => row !== "acc4096" && row !== "scatter1000");

/** One group's table, and the ratios of its rows to Open MPI. */
function compare(commands, group, chosen, placement, guest) {
  const budget = budgetOf(commands, 600, placement);
  const plain = guest ? [] : chosen.filter((row) => WITH_SOURCE.includes(row)).map((row) => `${row}.plain`);
  const program = () => (guest ? commands.guest(`${group}-shmem`) : commands.typescript(group, placement));
  const portable = placement.processes === 1 && !guest ? chosen.filter((row) => PORTABLE.includes(row)) : [];
  const { ours, mpi, caf } = contest(commands, {
    ours: () => [...program(), budget, ...chosen, ...plain],
    mpi: () => [...commands.mpi(`${group}-mpi`, placement), budget, ...chosen],
    ...(portable.length > 0 && { caf: () => [...commands.fortran(group), budget, ...portable] }),
  });

  const twin = (row) => row.split(".")[0],
    label = (row) => row.replace(".plain", ", Float64Array");
  const over = (peer, row) => ours[row] / peer?.[twin(row)];
  const line = (row) => [
    label(row),
    figure(ours[row]),
    figure(mpi[twin(row)]),
    ratio(over(mpi, row)),
    figure(caf?.[twin(row)]),
    ratio(over(caf, row)),
  ];
  const mean = geometricMean(chosen.map((row) => over(mpi, row)));
  const overCaf = geometricMean(portable.map((row) => over(caf, row)));
  const last = ["**geometric mean**", "", "", ratio(mean), "", ratio(overCaf)];
  const columns = [group.slice(0, -1), "coarray, ns", "Open MPI, ns", "ratio"];
  if (caf) columns.push("OpenCoarrays, ns", "ratio");
  const text = table(columns, [...chosen.map(line), last, ...plain.map(line)]);
  return { group, text, mean, ratios: chosen.map((row) => [row, over(mpi, row)]) };
}

function against({ about, title, placement, guest = false }) {
  const groups = guest ? ["operations"] : Object.keys(GROUPS);
  function run(commands, chosen) {
    const results = groups.flatMap((group) => {
      const rows = GROUPS[group].filter((row) => chosen.includes(row));
      return rows.length === 0 ? [] : [compare(commands, group, rows, placement, guest)];
    });
    return {
      text: results.map(({ text }) => text).join("\n\n"),
      bars: results.flatMap(({ group, ratios, mean }) => [...ratios, [`${group}, geometric mean`, mean]]),
      summary: guest ? undefined : summarise(placement, results),
    };
  }
  return { about, title, rows: groups.flatMap((group) => GROUPS[group]), run };
}

function summarise({ name, peer }, results) {
  const means = Object.keys(GROUPS).map((group) => ratio(results.find((result) => result.group === group)?.mean));
  const ratios = results.flatMap(({ ratios }) => ratios);
  // A row that was not measured makes this NaN, which equals none.
  const most = Math.max(...ratios.map(([, value]) => value));
  const worst = ratios.find(([, value]) => value === most);
  return [name, peer, ...means, worst ? `${worst[0]}, ${ratio(most)}` : ratio(NaN)];
}

/** Takes each placement's `summary`. */
export const summaryTable = (lines) =>
  table(["placement", "Open MPI on", "operations, geometric mean", "patterns, geometric mean", "worst row"], lines);

export const shared = against({
  about: "operations and patterns between threads, against Open MPI and OpenCoarrays",
  title: "Threads, against Open MPI on shared memory",
  placement: PLACEMENTS.shared,
});

export const procs = against({
  about: "the same between two processes, against Open MPI on shared memory",
  title: "Two processes, against Open MPI on shared memory",
  placement: PLACEMENTS.procs,
});

export const tcp = against({
  about: "the same over WebSockets, against Open MPI over TCP",
  title: "Two processes over WebSockets, against Open MPI over TCP",
  placement: PLACEMENTS.tcp,
});

export const guest = against({
  about: "operations from OpenSHMEM C in one process, against Open MPI",
  title: "OpenSHMEM C on shared memory, against Open MPI",
  placement: PLACEMENTS.shared,
  guest: true,
});
