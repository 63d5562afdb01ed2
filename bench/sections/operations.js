// Single operations against Open MPI: on shared memory, over TCP, and from a C guest.
import { contest } from "../harness/contest.js";
import { figure, geometricMean, ratio, table } from "../harness/format.js";

const ALL = [
  "put8",
  "get8",
  "put1m",
  "strided4096",
  "acc4096",
  "fetchadd",
  "scatter1000",
  "burst1000",
  "barrier",
  "sum1",
  "sum1m",
];
const WITH_SOURCE = ["put1m", "strided4096", "acc4096", "scatter1000"];
// Fortran has no accumulate, and OpenCoarrays aborts on one.
export const PORTABLE = ALL.filter((row) => row !== "acc4096" && row !== "scatter1000");

function against({ about, title, rows, guest = false, fortran = false, processes = 1 }) {
  function run(commands, chosen) {
    // A round trip takes so long that V8 needs more time to see enough of them.
    const budget = commands.options.quick ? "20" : processes > 1 ? "600" : "150",
      placement = { processes };
    const plain = guest ? [] : chosen.filter((row) => WITH_SOURCE.includes(row)).map((row) => `${row}.plain`);
    const program = () => (guest ? commands.guest("operations-shmem") : commands.typescript("operations", placement));
    const portable = chosen.filter((row) => PORTABLE.includes(row));
    const { ours, mpi, caf } = contest(commands, {
      ours: () => [...program(), budget, ...chosen, ...plain],
      mpi: () => [...commands.mpi("operations-mpi", placement), budget, ...chosen],
      ...(fortran && { caf: () => [...commands.fortran("operations"), budget, ...portable] }),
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
    const overMpi = geometricMean(chosen.map((row) => over(mpi, row)));
    const overCaf = geometricMean(portable.map((row) => over(caf, row)));
    const summary = ["**geometric mean**", "", "", ratio(overMpi), "", ratio(overCaf)];
    const columns = ["operation", "coarray, ns", "Open MPI, ns", "ratio"];
    if (fortran) columns.push("OpenCoarrays, ns", "ratio");
    return {
      text: table(columns, [...chosen.map(line), summary, ...plain.map(line)]),
      bars: [...chosen.map((row) => [row, over(mpi, row)]), ["geometric mean", overMpi]],
    };
  }
  return { about, title, rows, run };
}

export const shared = against({
  about: "operations in one process, against Open MPI and OpenCoarrays",
  title: "Shared memory, against Open MPI",
  rows: ALL,
  fortran: true,
});

export const tcp = against({
  about: "operations between two processes, against Open MPI over TCP",
  title: "Two processes, against Open MPI over TCP",
  rows: ALL,
  processes: 2,
});

export const guest = against({
  about: "operations from OpenSHMEM C in one process, against Open MPI",
  title: "OpenSHMEM C on shared memory, against Open MPI",
  rows: ALL,
  guest: true,
});
