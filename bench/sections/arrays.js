// Distributed arrays, `assign` and `fold`, against native loops and against the same done by hand.
import { contest } from "../harness/contest.js";
import { figure, ratio, table } from "../harness/format.js";

const SOCKETS = { processes: 2, transport: "websocket" };
const BY_HAND = { peer: "puts and syncs", theirs: (commands, placement) => commands.typescript("arrays", placement) };
const VECTORS = { sizes: [2 ** 12, 2 ** 22], peer: "gcc", theirs: (commands) => commands.mpi("vectors") };
const COMPARISONS = [
  { row: "stencil", sizes: [256, 2048], peer: "OpenCoarrays", theirs: (commands) => commands.fortran("stencil") },
  { row: "triad", ...VECTORS },
  { row: "dot", ...VECTORS },
  { row: "exchange", twin: "byHand", sizes: [256, 2048], ...BY_HAND },
  { row: "exchange", twin: "byHand", sizes: [256, 2048], ...BY_HAND, placement: SOCKETS, note: ", WebSockets" },
];

function compare(commands, { row, twin = row, sizes, peer, theirs: command, placement, note = "" }) {
  const args = (name) => [commands.options.quick ? "20" : "600", ...sizes.map((size) => `${name}/${size}`)];
  const { ours, theirs } = contest(commands, {
    ours: () => [...commands.typescript("arrays", placement), ...args(row)],
    theirs: () => [...command(commands, placement), ...args(twin)],
  });
  return sizes.map((size) => {
    const [own, other] = [ours[`${row}/${size}`], theirs[`${twin}/${size}`]];
    return [`${row}, ${size}${note}`, peer, figure(own / 1e3), figure(other / 1e3), ratio(own / other)];
  });
}

function growthInSave(commands) {
  const mebibytes = commands.options.quick ? 16 : 1024;
  const saving = (placement) => () => [
    ...commands.typescript("arrays", { ...placement, heap: "1100M" }),
    "0",
    `save/${mebibytes}`,
  ];
  const results = contest(
    commands,
    { threads: saving(), shared: saving({ processes: 2 }), sockets: saving(SOCKETS) },
    1,
  );
  const most = Math.max(...Object.values(results).map((result) => result[`save/${mebibytes}`]));
  return `A \`save\` of ${mebibytes} MiB grows a process by at most ${figure(most)} MiB, under each of the three placements.`;
}

export const arrays = {
  about: "distributed arrays, assign and fold, against Fortran, C and puts by hand",
  title: "Distributed arrays on two images",
  rows: ["stencil", "triad", "dot", "exchange", "save"],
  run(commands, chosen) {
    const lines = COMPARISONS.filter(({ row }) => chosen.includes(row)).flatMap((it) => compare(commands, it));
    const times = lines.length > 0 ? [table(["row, size", "peer", "coarray, µs", "peer, µs", "ratio"], lines)] : [];
    return { text: [...times, ...(chosen.includes("save") ? [growthInSave(commands)] : [])].join("\n\n") };
  },
};
