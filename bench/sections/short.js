// Short exchanges against Open MPI where neither side is at its best: in a new job, and with more images than cores.
import { contest } from "../harness/contest.js";
import { figure, geometricMean, ratio, table } from "../harness/format.js";
import { PLACEMENTS } from "../harness/placements.js";

const ROWS = ["barrier", "sum", "column", "ring"];
const COUNT = 2000;

/** `settings` are [label, placement, untimed calls]. Each row has a job of its own. */
function against(about, title, settings) {
  function run(commands, chosen) {
    const lines = settings.flatMap(([label, placement, untimed]) => {
      const counts = (commands.options.quick ? [0, 20] : [untimed, COUNT]).map(String);
      const times = chosen.map((row) => {
        const { ours, mpi } = contest(commands, {
          ours: () => [...commands.typescript("short", placement), ...counts, row],
          mpi: () => [...commands.mpi("short-mpi", placement), ...counts, row],
        });
        return [row, ours[row], mpi[row]];
      });
      return [
        ...times.map(([row, ours, mpi]) => [`${label}: ${row}`, figure(ours), figure(mpi), ratio(ours / mpi)]),
        [`**${label}: geometric mean**`, "", "", ratio(geometricMean(times.map(([, ours, mpi]) => ours / mpi)))],
      ];
    });
    return { text: table(["call", "coarray, ns", "Open MPI, ns", "ratio"], lines) };
  }
  return { about, title, rows: ROWS, run };
}

export const cold = against(
  "the first 2,000 calls of a new job, against Open MPI's",
  "The first 2,000 calls of a new job",
  [PLACEMENTS.shared, PLACEMENTS.procs].map((placement) => [placement.name, placement, 0]),
);

export const crowd = against(
  "8 and 16 images on this machine's cores, against an oversubscribed Open MPI",
  "More images than cores",
  [8, 16].map((images) => [`${images} images`, { images }, 10 * COUNT]),
);
