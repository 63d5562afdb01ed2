// Compiled programs on two images, from one source under coarray and under its peers.
import { contest } from "../harness/contest.js";
import { figure, geometricMean, ratio, table } from "../harness/format.js";
import { budgetOf, PLACEMENTS } from "../harness/placements.js";
import { GROUPS } from "./operations.js";

const MESSAGE_SIZES = Array.from({ length: 6 }, (_, k) => 4 * 16 ** k);
const MPI_PROGRAMS = {
  "operations-mpi": GROUPS.operations,
  "patterns-mpi": GROUPS.patterns,
  "messages-mpi": ["latency", "bandwidth"].flatMap((row) => MESSAGE_SIZES.map((bytes) => `${row}/${bytes}`)),
};

/** `ours` and each of `peers` give a command line. A row's ratio is over the quickest peer. */
function compare(commands, rows, budget, ours, peers) {
  const contenders = Object.entries({ coarray: ours, ...peers });
  const best = contest(
    commands,
    Object.fromEntries(contenders.map(([name, command]) => [name, () => [...command(), budget, ...rows]])),
  );
  return rows.map((row) => {
    const times = contenders.map(([name]) => best[name][row]);
    const measured = times.slice(1).filter(Number.isFinite);
    return { row, times, over: measured.length === 0 ? NaN : times[0] / Math.min(...measured) };
  });
}

function tabulate(heading, peers, results) {
  const lines = results.map(({ row, times, over }) => [row, ...times.map(figure), ratio(over)]);
  const mean = ratio(geometricMean(results.map(({ over }) => over)));
  const last = ["**geometric mean**", "", ...peers.map(() => ""), mean];
  const columns = [heading, ...["coarray", ...peers].map((name) => `${name}, ns`), "ratio"];
  return { text: table(columns, [...lines, last]), bars: results.map(({ row, over }) => [row, over]) };
}

export const mpi = {
  about: "MPI programs from one source, under coarray and under Open MPI",
  title: "MPI on two ranks, against Open MPI",
  rows: Object.values(MPI_PROGRAMS).flat(),
  placed: true,
  run(commands, chosen, placement) {
    const results = Object.entries(MPI_PROGRAMS).flatMap(([program, all]) => {
      const rows = all.filter((row) => chosen.includes(row));
      if (rows.length === 0) return [];
      const peers = { "Open MPI": () => commands.mpi(program, placement) };
      return compare(
        commands,
        rows,
        budgetOf(commands, 300, placement),
        () => commands.guest(program, placement),
        peers,
      );
    });
    return tabulate(placement.name, ["Open MPI"], results);
  },
};

export const shmem = {
  about: "fine-grained OpenSHMEM from one source, under coarray and under Open MPI's OpenSHMEM",
  title: "Fine-grained OpenSHMEM, against Open MPI's",
  rows: "p g put128 get128 iget16 fetchadd lock pingpong barrier sum1".split(" "),
  run(commands, chosen) {
    const peers = { "Open MPI": () => commands.shmem("fine-shmem") };
    const ours = () => commands.guest("fine-shmem", PLACEMENTS.shared);
    return tabulate("call", Object.keys(peers), compare(commands, chosen, budgetOf(commands, 200), ours, peers));
  },
};

export const statements = {
  about: "fine-grained coarray statements, against the quicker of OpenCoarrays and gfortran 16's own library",
  title: "Fine-grained coarray statements, against the quicker peer",
  rows: "get put row block component lock event syncImages".split(" "),
  run(commands, chosen) {
    const peers = {
      OpenCoarrays: () => commands.fortran("statements"),
      "gfortran 16": () => commands.gfortran16("statements"),
    };
    const ours = () => commands.fortranGuest("statements");
    return tabulate("statement", Object.keys(peers), compare(commands, chosen, budgetOf(commands, 200), ours, peers));
  },
};
