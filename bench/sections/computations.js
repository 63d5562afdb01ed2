// Whole computations in Fortran on one image, from the same source under `coarray fc` and native `gfortran -O2`.
import { join } from "node:path";
import { root } from "../harness/commands.js";
import { contest } from "../harness/contest.js";
import { figure, geometricMean, ratio, table } from "../harness/format.js";

const SOURCES = ["timing", "computations"].map((name) => join(root, "bench", "fortran", `${name}.f90`));

export const computations = {
  about: "whole computations in Fortran on one image, under coarray fc and native gfortran",
  title: "Fortran on one image, against gfortran -O2",
  rows: ["sparse", "relaxation", "particle", "transcendental", "sorting", "matmul", "formatted"],
  run(commands, rows) {
    const args = [commands.options.quick ? "20" : "400", ...rows];
    commands.execute(["gfortran", "-O2", "-fcoarray=single", ...SOURCES, "-o", "computations-native"]);
    const { ours, theirs } = contest(commands, {
      ours: () => [...commands.fortranGuest("computations", { images: 1 }), ...args],
      theirs: () => ["./computations-native", ...args],
    });
    const bars = rows.map((row) => [row, ours[row] / theirs[row]]);
    const lines = bars.map(([row, over]) => [row, figure(ours[row] / 1e6), figure(theirs[row] / 1e6), ratio(over)]);
    const mean = ["**geometric mean**", "", "", ratio(geometricMean(bars.map(([, over]) => over)))];
    return { text: table(["computation", "coarray fc, ms", "gfortran, ms", "ratio"], [...lines, mean]), bars };
  },
};
