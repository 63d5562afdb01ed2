// Every call that communicates, by size and by kind of operand. The cases are in typescript/sweep/.
import { contest } from "../harness/contest.js";
import { byteCount, figure, ratio, table } from "../harness/format.js";
import { budgetOf } from "../harness/placements.js";

const SIZES = Array.from({ length: 6 }, (_, k) => 8 * 16 ** k);
const CLIFF = 2;

/** The calls of a family move the same bytes with the same ordering. */
const FAMILIES = [
  ["put", "accumulate"],
  ["scatter", "scatterSum"],
  ["get", "getNew", "startGet", "getAccumulate"],
  ["gather", "startGather"],
  ["at"],
  ["setThenAt"],
  ["atomic"],
  ["notify", "channel", "channelInto", "event"],
  ["sync"],
  ["locks"],
  ["windowLock"],
  ["windowLockAll"],
  ["windowFence"],
  ["windowPost"],
  ["sum", "sumToRoot", "max", "reduceWith", "scalars"],
  ["broadcast"],
  ["allGather", "allToAll", "allGatherInto", "allToAllInto"],
  ["lifetime"],
];
/** Every other case has its numbers side by side. */
const LAYOUTS = { strided: "strided", map: "objects", objects: "objects" };

/** `times` has nanoseconds by CALL/BYTES/CASE. A time is marked if it is twice the least of its family and layout. */
export function sweepTable(heading, times, bytes) {
  const cells = Object.entries(times).map(([name, time]) => {
    const [call, size, operand] = name.split("/");
    const kin = [FAMILIES.findIndex((family) => family.includes(call)), LAYOUTS[operand], size].join();
    return { label: `${call}, ${operand}`, column: 1 + bytes.indexOf(Number(size)), kin, time };
  });
  const lines = new Map(cells.map(({ label }) => [label, [label]]));
  for (const { label, column, kin, time } of cells) {
    const over = time / Math.min(...cells.filter((cell) => cell.kin === kin).map((cell) => cell.time));
    lines.get(label)[column] = over < CLIFF ? figure(time) : `**${figure(time)}** ×${Math.floor(over)}`;
  }
  return table([heading, ...bytes.map(byteCount)], [...lines.values()]);
}

/** The call of c/sweep-mpi.c that is the twin of each. */
const TWINS = {
  ...Object.fromEntries(
    "put accumulate scatter scatterSum get getAccumulate gather channel sum sumToRoot max broadcast allGather allToAll"
      .split(" ")
      .map((call) => [call, call]),
  ),
  getNew: "get",
  startGet: "get",
  startGather: "gather",
  notify: "channel",
  channelInto: "channel",
  allGatherInto: "allGather",
  allToAllInto: "allToAll",
};
const TWIN_LAYOUTS = { typed: "packed", local: "packed", section: "packed", strided: "strided" };

function twinOf(name) {
  const [call, size, operand] = name.split("/");
  return TWINS[call] && TWIN_LAYOUTS[operand] && `${TWINS[call]}/${size}/${TWIN_LAYOUTS[operand]}`;
}

/** Our time over the twin's, for the cases that have one. A ratio above `CLIFF` is marked. */
function twinTable(heading, times, twins, bytes) {
  const lines = new Map();
  for (const name of Object.keys(times).filter(twinOf)) {
    const [call, size, operand] = name.split("/");
    const [label, over] = [`${call}, ${operand}`, times[name] / twins[twinOf(name)]];
    if (!lines.has(label)) lines.set(label, [label]);
    lines.get(label)[1 + bytes.indexOf(Number(size))] = over > CLIFF ? `**${ratio(over)}**` : ratio(over);
  }
  return table([heading, ...bytes.map(byteCount)], [...lines.values()]);
}

export const sweep = {
  about: "every call that communicates, from 8 bytes to 8 MiB, for each kind of operand",
  title: "Every call, by size and operand",
  rows: FAMILIES.flat(),
  placed: true,
  run(commands, chosen, placement) {
    const bytes = commands.options.bytes ?? SIZES,
      budget = budgetOf(commands, 40, placement);
    // A job for each call, so that V8 compiles it for the calls that one program might make.
    const job = (call) => [
      ...commands.typescript("sweep", placement),
      budget,
      ...bytes.map((size) => `${call}/${size}`),
    ];
    const jobs = Object.fromEntries(chosen.map((call) => [call, () => job(call)]));
    const best = contest(commands, jobs, Math.ceil(commands.options.rounds / 3));
    const times = Object.assign({}, ...Object.values(best));
    delete times.wall;
    const tables = [sweepTable(`${placement.name}, ns`, times, bytes)];
    const twins = [...new Set(Object.keys(times).map(twinOf).filter(Boolean))];
    if (twins.length > 0) {
      const peer = { mpi: () => [...commands.mpi("sweep-mpi", placement), budget, ...twins] };
      const { mpi } = contest(commands, peer, Math.ceil(commands.options.rounds / 3));
      tables.push(twinTable("over Open MPI", times, mpi, bytes));
    }
    return { text: tables.join("\n\n") };
  },
};
