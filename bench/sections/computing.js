// Computing on whole arrays, against NumPy, BLAS, Global Arrays, MPI, and plainer ways to the same result.
import { join } from "node:path";
import { root } from "../harness/commands.js";
import { contest } from "../harness/contest.js";
import { figure, geometricMean, ratio, table } from "../harness/format.js";

const ONE = { images: 1, heap: "1G" };
const TWO = { images: 2, heap: "1G" };
const PYTHON = process.env.COARRAY_PYTHON ?? "/usr/bin/python3";
/** Debian has several BLAS libraries under one name, and the reference one in this folder. */
const REFERENCE_BLAS = `/usr/lib/${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu/blas/libblas.a`;
const GLOBAL_ARRAYS = [
  "-lga-openmpi",
  "-larmci-openmpi",
  REFERENCE_BLAS,
  "-lscalapack-openmpi",
  "-llapack",
  "-lgfortran",
  "-lm",
];

const NUMPY = {
  peer: "NumPy",
  shapes: ["1000x10", "100x100", "1000000x10", "10000x1000"],
  theirs: () => [PYTHON, join(root, "bench/python/computing.py")],
};
const GA = {
  peer: "Global Arrays",
  placement: TWO,
  theirs: (commands) => commands.mpi("global-arrays", TWO, GLOBAL_ARRAYS),
};
const plainer = (row, peer, shapes, placement = ONE) => ({ row, twin: `${row}Loop`, peer, shapes, placement });

const COMPARISONS = [
  ...["centre", "sumDown", "sumAlong", "argmin", "distances"].map((row) => ({ row, ...NUMPY })),
  ...["exp", "power", "captured"].map((row) => plainer(row, "a plain loop", [1e4, 1e7])),
  { row: "matmul", shapes: [512], peer: "gfortran", theirs: (commands) => commands.fortran("matmul", ONE) },
  { row: "matmul", shapes: [512], peer: "OpenBLAS", theirs: (commands) => commands.mpi("blas", ONE, ["-lopenblas"]) },
  { row: "globalMatmul", shapes: [100, 1024], ...GA },
  { row: "globalTranspose", shapes: [100, 3000], ...GA },
  {
    row: "route",
    shapes: [1e4, 2.5e6],
    peer: "MPI_Alltoallv",
    placement: TWO,
    theirs: (commands) => commands.mpi("route", TWO),
  },
  plainer("generate", "a loop over local", [100, 3000]),
  plainer("gather", "getting all, and a loop", ["500000x4000000"], TWO),
  plainer("scatter", "a private copy, and sum", ["500000x4000000"], TWO),
  plainer("globalAt", "local[k]", [1e4], TWO),
];

function compare(commands, { row, twin = row, shapes: all, peer, placement = ONE, theirs: command }) {
  const { quick } = commands.options;
  const shapes = quick ? all.slice(0, 1) : all;
  const args = (name) => [quick ? "20" : "600", ...shapes.map((shape) => `${name}/${shape}`)];
  const own = () => commands.typescript("computing", placement);
  // OpenBLAS would take every core, and an image has one.
  const { ours, theirs } = contest(commands, {
    ours: () => [...own(), ...args(row)],
    theirs: () => [
      ...(peer === "OpenBLAS" ? ["env", "OPENBLAS_NUM_THREADS=1"] : []),
      ...(command ?? own)(commands),
      ...args(twin),
    ],
  });
  return shapes.map((shape) => ({
    name: `${row}, ${shape}`,
    peer,
    own: ours[`${row}/${shape}`],
    other: theirs[`${twin}/${shape}`],
  }));
}

export const computing = {
  about: "broadcasts, folds, matmul, global assign and route, against NumPy, BLAS, Global Arrays and MPI",
  title: "Computing on whole arrays",
  rows: [...new Set(COMPARISONS.map(({ row }) => row))],
  run(commands, chosen) {
    const results = COMPARISONS.filter(({ row }) => chosen.includes(row)).flatMap((it) => compare(commands, it));
    const lines = results.map(({ name, peer, own, other }) => [
      name,
      peer,
      figure(own / 1e3),
      figure(other / 1e3),
      ratio(own / other),
    ]);
    const ratios = results.filter(({ peer }) => peer === NUMPY.peer).map(({ own, other }) => own / other);
    if (ratios.length > 0) lines.push(["geometric mean", NUMPY.peer, "", "", ratio(geometricMean(ratios))]);
    return { text: table(["row, shape", "peer", "coarray, µs", "peer, µs", "ratio"], lines) };
  },
};
