// Time against size for five calls, beside Open MPI. Ours are cases of typescript/sweep.ts.
import { contest } from "../harness/contest.js";
import { byteCount, ratio, table } from "../harness/format.js";
import { budgetOf } from "../harness/placements.js";

const SIZES = Array.from({ length: 11 }, (_, k) => 8 * 4 ** k);
const OPERANDS = { put: "section", get: "local", channel: "typed", sum: "section", broadcast: "local" };

export const sizes = {
  about: "put, get, channel, sum and broadcast from 8 bytes to 8 MiB, against Open MPI",
  title: "Our time over Open MPI's, by size",
  rows: Object.keys(OPERANDS),
  placed: true,
  run(commands, chosen, placement) {
    const bytes = commands.options.bytes ?? SIZES,
      budget = budgetOf(commands, 100, placement);
    // A call's first sizes pay for V8's compiling, so the sizes go up and then down again.
    const sizes = [...bytes, ...bytes.toReversed()];
    const names = (suffix) => chosen.flatMap((call) => sizes.map((size) => `${call}/${size}${suffix(call)}`));
    const { ours, mpi } = contest(commands, {
      ours: () => [...commands.typescript("sweep", placement), budget, ...names((call) => `/${OPERANDS[call]}`)],
      mpi: () => [...commands.mpi("patterns-mpi", placement), budget, ...names(() => "")],
    });
    const curves = chosen.map((call) => ({
      call,
      placement: placement.name,
      points: bytes.map((size) => ({
        size,
        ours: ours[`${call}/${size}/${OPERANDS[call]}`],
        peer: mpi[`${call}/${size}`],
      })),
    }));
    const lines = curves.map(({ call, points }) => [call, ...points.map(({ ours, peer }) => ratio(ours / peer))]);
    return { text: table([placement.name, ...bytes.map(byteCount)], lines), curves };
  },
};
